package session

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func seedScripts(f *testing.F) {
	var all []byte
	for _, message := range [][]byte{
		hello{1, 2, true, false}.append(nil), (&welcome{revision: 2, stay: 1}).append(nil), ack{revision: 1}.append(nil),
		{kindUnheard}, {1, 2, 3}, appendGoodbye(nil, drive.Goodbye{Reason: drive.Kicked, Text: "bye"}),
	} {
		for op := range byte(6) {
			all = testenv.Step(all, op, message...)
		}
		f.Add(bytes.Clone(all))
	}
}

// FuzzGate sends junk, and sealed junk from a client that holds a real token.
func FuzzGate(f *testing.F) {
	seedScripts(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		b := newBench(t, GateConfig{Rand: rand.NewChaCha8([32]byte{})})
		c := b.join("198.51.100.1:1")
		ticket := c.welcome.ticket
		for op, body := range testenv.Steps(input) {
			switch op % 6 {
			case 0:
				c.exchange(bytes.Clone(body))
			case 1:
				c.say(body)
			case 2:
				c.seal(secure.Kind(op/6%7), body)
			case 3:
				c = b.resume(ticket, netip.AddrPortFrom(c.addr.Addr(), uint16(op)).String()).say(body)
			case 4:
				b.now.Add(int64(op) * int64(30*time.Millisecond))
				b.gate.Advance()
			case 5:
				b.room.Step()
				if op > 128 {
					_ = b.core.host.Transfer(b.core.ids[len(b.core.ids)-1], "")
				}
			}
		}
		for range 2 {
			b.now.Add(int64(time.Hour))
			b.gate.Advance()
			b.room.Step()
		}
		if g := b.gate; b.room.Err() != nil || len(g.conns)+len(g.sessions)+len(g.byOrigin)+len(b.room.seats)+b.room.members != 0 {
			t.Errorf("an hour later: %v, %+v", b.room.Err(), g.Stats())
		}
	})
}

// rogue is a server that completes handshakes, and then says anything.
type rogue struct {
	t        testing.TB
	open     map[PathID]bool
	latest   PathID
	outgoing [][]byte
}

func (r *rogue) Fetch() {}

func (r *rogue) Dial(id PathID, _ token.Endpoint) bool {
	r.open[id], r.latest, r.outgoing = true, id, nil
	return true
}

func (r *rogue) Write(id PathID, packet []byte) {
	if !r.open[id] {
		r.t.Errorf("a write to closed path %d", id)
	}
	r.outgoing = append(r.outgoing, bytes.Clone(packet))
}

func (r *rogue) Hangup(id PathID) {
	if !r.open[id] {
		r.t.Errorf("a second hangup of path %d", id)
	}
	delete(r.open, id)
}

// FuzzDialer sends junk, and sealed junk from a server that holds the real key.
func FuzzDialer(f *testing.F) {
	seedScripts(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		b, server := newBench(t, GateConfig{}), &rogue{t: t, open: map[PathID]bool{}}
		d := NewDialer(DialerConfig{Now: b.clock, Network: server, Resume: input[:len(input)/8]})
		d.Advance()
		d.Granted(b.minter.Mint(token.Claims{}))
		from := Remote{Socket: b, Addr: netip.MustParseAddrPort("198.51.100.1:1")}
		d.Ready(server.latest)
		for i := range min(2, 2*len(server.outgoing)) {
			b.gate.Receive(0, from, server.outgoing[i])
			d.Receive(0, server.latest, b.take(from.Addr)[0])
		}
		sealer := b.gate.byRemote[from].sealer
		for op, body := range testenv.Steps(input) {
			switch op % 6 {
			case 0:
				d.Receive(b.clock(), server.latest, bytes.Clone(body))
			case 1:
				d.Receive(b.clock(), 1, sealer.Seal(nil, secure.Payload, body))
			case 2:
				d.Receive(b.clock(), 1, sealer.Seal(nil, secure.Kind(op/6%7), body))
			case 3:
				d.Ready(server.latest)
				d.Send(body)
				d.Failed(PathID(op/6), nil)
			case 4:
				b.now.Add(int64(op) * int64(30*time.Millisecond))
				d.Advance()
			case 5:
				parseResumeToken(append([]byte(resumeMagic), body...))
				d.ResumeToken()
			}
		}
		d.Close()
		var kinds []drive.Kind
		closes := 0
		for ev, ok := d.Poll(); ok; ev, ok = d.Poll() {
			if kinds = append(kinds, ev.Kind); ev.Kind == drive.Closed {
				closes++
			}
		}
		if closes != 1 || kinds[len(kinds)-1] != drive.Closed || len(kinds) > 1 && kinds[0] != drive.Opened || len(server.open) != 0 {
			t.Errorf("events %v, and paths %v still open", kinds, server.open)
		}
	})
}
