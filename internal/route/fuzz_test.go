package route

import (
	"bytes"
	"io"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/flynn/noise"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/testenv"
)

// rememberedDH is the real curve, with its results kept. Every run of a fuzzer has the
// same keys, and would otherwise spend nearly all its time on them.
type rememberedDH struct {
	noise.DHFunc
	results map[string][]byte
}

func rememberKeys(f *testing.F) {
	was := suite
	suite = noise.NewCipherSuite(rememberedDH{noise.DH25519, map[string][]byte{}}, noise.CipherChaChaPoly, noise.HashSHA256)
	f.Cleanup(func() { suite = was })
}

func (r rememberedDH) GenerateKeypair(random io.Reader) (key noise.DHKey, err error) {
	key.Private = make([]byte, r.DHLen())
	if _, err = io.ReadFull(random, key.Private); err == nil {
		key.Public, err = r.DH(key.Private, basePoint[:])
	}
	return key, err
}

var basePoint = [32]byte{9}

func (r rememberedDH) DH(private, public []byte) (result []byte, err error) {
	name := string(private) + string(public)
	if result = r.results[name]; result == nil {
		if result, err = r.DHFunc.DH(private, public); len(r.results) < 1<<12 {
			r.results[name] = result
		}
	}
	return bytes.Clone(result), err
}

// skip lets up to 16 seconds pass in one stride, to reach the timeouts.
func (w *wire) skip(amount byte) {
	w.now += time.Duration(amount) * time.Duration(amount) * 250 * time.Microsecond
	w.run(10 * time.Millisecond)
}

func (e *end) checkBounds(t *testing.T) {
	if len(e.peers) != len(e.byID) || len(e.peers) != len(e.byConn) || e.Stats().LargestDatagram > frame.MaxDatagram {
		t.Fatalf("%d peers, %d by id, %d by connection, %+v", len(e.peers), len(e.byID), len(e.byConn), e.Stats())
	}
	for _, p := range e.peers {
		if len(p.direct) > maxDirect || len(p.who.Data) > MaxData {
			t.Fatalf("%d paths, and %d bytes of data", len(p.direct), len(p.who.Data))
		}
	}
	open := map[drive.ID]bool{}
	for _, ev := range e.events {
		if ev.From != 0 && open[ev.From] == (ev.Kind == drive.Opened) {
			t.Fatalf("events out of order: %v", e.events)
		}
		open[ev.From] = ev.Kind != drive.Closed
	}
}

// FuzzReceive plays the network and the relay, which see every datagram and lack the
// keys. Changing a real datagram gets past the nonces, cookies and tags.
func FuzzReceive(f *testing.F) {
	const wait, skip, invent, alter = 0, 1, 2, 3
	rememberKeys(f)
	w, _, _ := pair()
	for i, sent := range w.log[:min(len(w.log), 16)] {
		before := testenv.Step(nil, wait|byte(min(i+1, 12))<<2)
		f.Add(testenv.Step(slices.Clone(before), invent|byte(i%2)<<2, sent.data...))
		f.Add(testenv.Step(testenv.Step(before, alter, make([]byte, 1+len(sent.data))...), skip, byte(16*i)))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		w := &wire{}
		a, b := w.add(nil), w.add(nil)
		for op, body := range testenv.Steps(script) {
			// Scripts grow, and all that they can reach takes a few handshakes' worth of datagrams.
			if len(w.log)+len(w.flight) > 48 {
				break
			}
			switch n := int(op >> 2); {
			case op&3 == wait:
				w.run(time.Duration(n%16) * 10 * time.Millisecond)
			case op&3 == invent:
				from := [...]Addr{a.addr, b.addr, {IP: netip.MustParseAddrPort("192.0.2.9:9")}, {Conn: 1}}[n/2%4]
				w.ends[1-n%2].Receive(w.now, from, body)
			case len(body) == 0:
			case op&3 == skip:
				w.skip(body[0])
			case len(w.log)+len(w.flight) > 0:
				// The first byte changes the length, and the rest flip bits.
				seen := slices.Concat(w.log, w.flight)
				sent := seen[len(seen)-1-n%len(seen)]
				data := make([]byte, max(len(sent.data)+int(int8(body[0])), 0))
				copy(data, sent.data)
				for i, flip := range body[1:min(len(body), 1+len(data))] {
					data[i] ^= flip
				}
				w.flight = slices.Insert(w.flight, 0, flying{sent.from, sent.to, data})
			}
		}
		w.run(40 * time.Millisecond)
		for _, e := range w.ends {
			if e.checkBounds(t); e.count(drive.Packet) != 0 || e.count(drive.Opened) > 1+e.count(drive.Closed) {
				t.Fatalf("datagrams without the keys made the events %v", e.events)
			}
		}
	})
}

// FuzzPeer plays a peer that has the keys, and so can put anything in its introduction
// and in its sealed messages.
func FuzzPeer(f *testing.F) {
	const direct, relayed, moved, skip = 0, 1, 2, 3
	rememberKeys(f)
	_, a, _ := pair()
	intro := a.introduction(a.peers[0])[saltSize:]
	for i, message := range [][]byte{
		{controlProbe, 1, 0, 0, 0, 0}, {controlEcho, 0, 0, 0, 0, 0, 9}, {controlGoodbye, 200, 0xFF}, {controlFarewell}, {1, 2, 3},
		frame.AppendAddr([]byte{controlAddresses, 50, 1}, netip.MustParseAddrPort("192.0.2.9:9")),
	} {
		f.Add(intro[:i%2*len(intro)], testenv.Step(testenv.Step(nil, byte(i%3), message...), skip, byte(40*i)))
	}
	f.Fuzz(func(t *testing.T, intro, script []byte) {
		w := &wire{}
		hostile, victim := w.add(nil), w.add(nil)
		if hostile.self > victim.self {
			hostile, victim = victim, hostile
		}
		if len(intro) > 0 {
			for len(hostile.peers) == 0 {
				w.run(10 * time.Millisecond)
			}
			p := hostile.peers[0]
			p.intro, w.flight = slices.Concat(hostile.salt[:], intro[:min(len(intro), 800)]), nil
			_, p.sent, _ = hostile.writeOffer(p)
			hostile.forward(p.slot, p.sent)
			hostile.drainHub()
		}
		w.run(100 * time.Millisecond)
		for op, body := range testenv.Steps(script) {
			if len(hostile.peers) == 0 || hostile.peers[0].keys == nil || len(body) == 0 {
				break
			}
			p, body := hostile.peers[0], body[:min(len(body), drive.MaxPayload)]
			switch op & 3 {
			case direct:
				hostile.sendControl(p, via{ip: victim.addr.IP}, body)
			case relayed:
				hostile.sendControl(p, via{slot: p.slot}, body)
				hostile.drainHub()
			case moved:
				from := netip.AddrPortFrom(hostile.addr.IP.Addr(), uint16(op))
				victim.Receive(w.now, Addr{IP: from}, p.keys.seal(nil, p.farConn, body))
			case skip:
				w.skip(body[0])
			}
			w.run(10 * time.Millisecond)
		}
		w.run(20 * time.Millisecond)
		victim.checkBounds(t)
	})
}
