package sim

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/netsim"
)

// pipe is one direction of a link, on the schedule. Each packet has a label of
// type L, such as its addresses, which takes none of the link's capacity: the
// link carries a label's number in place of the packet's first bytes.
type pipe[L any] struct {
	clock   *schedule
	link    *netsim.Link
	deliver func(label L, packet []byte)
	timer   timer

	labels  []labelled[L] // by number; its length is a power of two
	next    uint32
	scratch []byte
}

type labelled[L any] struct {
	label    L
	number   uint32
	head     [numberBytes]byte
	size     int
	underWay bool
}

const numberBytes = 4

// newPipe returns a pipe whose deliver may change a packet, but not keep it.
func newPipe[L any](clock *schedule, link *netsim.Link, deliver func(L, []byte)) *pipe[L] {
	p := &pipe[L]{clock: clock, link: link, deliver: deliver, labels: make([]labelled[L], 64)}
	p.timer.run = p.arrive
	return p
}

func (p *pipe[L]) slot(number uint32) *labelled[L] {
	return &p.labels[int(number&uint32(len(p.labels)-1))]
}

func (p *pipe[L]) send(label L, packet []byte) {
	p.scratch = append(binary.LittleEndian.AppendUint32(p.scratch[:0], p.next), packet[min(len(packet), numberBytes):]...)
	if !p.link.Push(p.clock.now, p.scratch) {
		return
	}
	if p.slot(p.next).underWay {
		p.grow()
	}
	entry := p.slot(p.next)
	*entry = labelled[L]{label: label, number: p.next, size: len(packet), underWay: true}
	copy(entry.head[:], packet)
	p.next++
	p.arm()
}

func (p *pipe[L]) grow() {
	old := p.labels
	p.labels = make([]labelled[L], 2*len(old))
	for _, entry := range old {
		*p.slot(entry.number) = entry
	}
}

func (p *pipe[L]) arm() {
	if due, ok := p.link.Next(); ok {
		p.clock.hasten(&p.timer, due)
	}
}

func (p *pipe[L]) arrive() {
	if packet, _, ok := p.link.Pop(p.clock.now); ok {
		number := binary.LittleEndian.Uint32(packet)
		// Only a very late duplicate can have lost its label.
		if entry := p.slot(number); entry.number == number {
			entry.underWay = false
			copy(packet, entry.head[:])
			p.deliver(entry.label, packet[:entry.size])
		}
	}
	p.arm()
}
