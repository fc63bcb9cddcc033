package route

import (
	"encoding/binary"
	"net/netip"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

var bystander = Addr{IP: netip.MustParseAddrPort("192.0.2.99:9")}

func (w *wire) bytesTo(host netip.Addr) (total int) {
	for _, f := range w.log {
		if f.to.IP.Addr() == host {
			total += len(f.data)
		}
	}
	return total
}

// A peer knows the node's clock from its probes, and can guess a path's number.
func TestAPeerCannotAimTheGameAtABystander(t *testing.T) {
	var w wire
	a := w.add(nil)
	b := w.add(func(c *Config) { c.Local = append(c.Local, bystander.IP) })
	w.run(time.Second)
	index := a.peers[0].pathTo(bystander.IP).index
	for range 600 {
		for _, guess := range [][]byte{nil, make([]byte, 8)} {
			echo := binary.BigEndian.AppendUint32([]byte{controlEcho, index}, uint32(w.now/time.Microsecond))
			b.sendControl(b.peers[0], via{ip: a.addr.IP}, append(append(echo, guess...), a.version))
		}
		a.Send(w.now, b.Self(), make([]byte, 1000))
		w.run(10 * time.Millisecond)
	}
	if got := w.bytesTo(bystander.IP.Addr()); got > 1000 {
		t.Errorf("the bystander got %d bytes", got)
	}
}

func TestAPeerCannotMultiplyItsBytesAtABystander(t *testing.T) {
	for name, message := range map[string]func(round int) []byte{
		"address lists": func(round int) []byte {
			list := []byte{controlAddresses, byte(2 + round), 1 + maxLocal}
			for i := range 1 + maxLocal {
				list = frame.AppendAddr(list, netip.AddrPortFrom(bystander.IP.Addr(), uint16(1+i)))
			}
			return list
		},
		"echoes with an old version": func(int) []byte { return []byte{controlEcho, 0, 0, 0, 0, 0, 200} },
	} {
		w, a, b := pair()
		sent := 0
		for round := range 100 {
			b.sendControl(b.peers[0], via{ip: a.addr.IP}, message(round))
			forged := &w.flight[len(w.flight)-1]
			forged.from, sent = bystander, sent+len(forged.data)
			w.run(10 * time.Millisecond)
		}
		if got := w.bytesTo(bystander.IP.Addr()); got > sent/2 {
			t.Errorf("%s: %d bytes sent made %d at the bystander", name, sent, got)
		}
	}
}

// Whoever carries an answer can spoil a copy, and get that there first.
func TestASpoiltAnswerDoesNotSpoilTheHandshake(t *testing.T) {
	for size := answerHead; size < answerHead+100; size += 9 {
		var w wire
		w.add(nil)
		a, b := w.add(nil), w.add(nil)
		for range 30 {
			for _, e := range w.ends {
				for _, p := range e.peers {
					if p.stage == offering {
						spoilt := binary.BigEndian.AppendUint32([]byte{frame.KindAnswer}, p.conn)
						e.fromMember(p.slot, append(spoilt, make([]byte, size-answerHead)...))
					}
				}
			}
			w.run(10 * time.Millisecond)
		}
		if w.run(time.Second); len(a.Peers()) != 2 || len(b.Peers()) != 2 {
			t.Fatalf("after answers of %d bytes the nodes have %d and %d peers", size, len(a.Peers()), len(b.Peers()))
		}
	}
}
