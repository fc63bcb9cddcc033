package route

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
)

var testKeys = frame.Derive("code")

// wire is a perfect network of nodes, the first of which listens.
type wire struct {
	now    time.Duration
	ends   []*end
	flight []flying
	log    []flying
}

type flying struct {
	from, to Addr
	data     []byte
}

type end struct {
	*Node
	wire   *wire
	addr   Addr
	events []drive.Event
}

func (e *end) Redial(Addr) {}

func (e *end) Transmit(to Addr, datagram []byte) {
	e.wire.flight = append(e.wire.flight, flying{e.addr, to, slices.Clone(datagram)})
}

func (e *end) Deliver(ev drive.Event) {
	ev.Payload = slices.Clone(ev.Payload)
	e.events = append(e.events, ev)
}

func (w *wire) add(change func(*Config)) *end {
	i := len(w.ends)
	e := &end{wire: w, addr: Addr{IP: netip.MustParseAddrPort(fmt.Sprintf("192.0.2.%d:7777", i+1))}}
	cfg := Config{Keys: testKeys, Seed: [32]byte{byte(i)}, Founder: i == 0, Listen: i == 0, Local: []netip.AddrPort{e.addr.IP}}
	if change != nil {
		change(&cfg)
	}
	e.Node, w.ends = New(w.now, cfg, e), append(w.ends, e)
	if i > 0 {
		e.Start(w.now, [][]Addr{{w.ends[0].addr}})
	}
	return e
}

func (w *wire) run(d time.Duration) {
	for until := w.now + d; w.now < until; w.now += 10 * time.Millisecond {
		arriving := w.flight
		w.flight, w.log = nil, append(w.log, arriving...)
		for _, e := range w.ends {
			for _, f := range arriving {
				if f.to == e.addr {
					e.Receive(w.now, f.from, f.data)
				}
			}
			e.Advance(w.now)
		}
	}
}

func (e *end) count(kind drive.Kind) (n int) {
	for _, ev := range e.events {
		if ev.Kind == kind {
			n++
		}
	}
	return n
}

func Example() {
	var w wire
	listener, dialer := w.add(nil), w.add(nil)
	w.run(time.Second)
	dialer.Send(w.now, listener.Self(), []byte("hello"))
	w.run(time.Second)
	fmt.Printf("%s, %s\n", listener.events[1].Payload, listener.Peer(dialer.Self()).Path)
	// Output: hello, direct
}

// The relay knows the room's name. That must not be enough.
func TestTheRoomWithoutTheSecretOpensNothing(t *testing.T) {
	for name, spoil := range map[string]func(*Config){
		"neither key":      func(c *Config) { c.Keys = frame.Keys{Room: c.Keys.Room} },
		"no handshake key": func(c *Config) { c.Keys.Handshake[0]++ },
	} {
		var w wire
		w.add(nil)
		for range 4 {
			w.add(func(c *Config) { spoil(c); c.Keys.Handshake[1] = c.Seed[0] })
		}
		w.run(11 * time.Second)
		for i, e := range w.ends {
			if e.count(drive.Opened) != 0 || i > 0 && !errors.Is(e.events[0].Goodbye, drive.NoAnswer) {
				t.Errorf("%s: node %d got %v", name, i, e.events)
			}
		}
	}
}

func TestAnIDThatItsKeyDoesNotGiveIsRefused(t *testing.T) {
	for _, id := range []drive.ID{1, 1<<64 - 1} { // as the one who offers, and who answers
		var w wire
		honest := w.add(nil)
		w.add(nil).self = id
		if w.run(3 * time.Second); len(honest.events) != 0 {
			t.Errorf("ID %d: %v", id, honest.events)
		}
	}
}

func TestARecordingOpensNoSessionAndMovesNone(t *testing.T) {
	var w wire
	a, b := w.add(nil), w.add(nil)
	w.run(time.Second)
	b.Send(w.now, a.Self(), []byte("once"))
	w.run(time.Second)
	recording, elsewhere := slices.Clone(w.log), Addr{IP: netip.MustParseAddrPort("192.0.2.99:1")}
	for _, f := range recording {
		w.flight = append(w.flight, f, flying{elsewhere, f.to, f.data})
	}
	w.run(6 * time.Second)
	if a.count(drive.Opened) != 1 || a.count(drive.Packet) != 1 || len(a.peers) != 1 || a.peers[0].active.addr != b.addr.IP {
		t.Fatal(a.events, a.peers)
	}

	// Nor does a fresh packet that was raced in from another address.
	b.Send(w.now, a.Self(), []byte("raced"))
	w.flight[len(w.flight)-1].from = elsewhere
	w.run(3 * time.Second)
	if a.peers[0].active.addr != b.addr.IP || a.Stats().PathChanges != 1 {
		t.Fatal(a.peers[0].active.addr, a.Stats())
	}
}

func TestRelayOnlyPutsNoAddressInItsHandshake(t *testing.T) {
	var w wire
	w.add(nil)
	shy, other := w.add(func(c *Config) { c.RelayOnly = true }), w.add(nil)
	w.run(time.Second)
	shy.SetLocal(w.now, []netip.AddrPort{netip.MustParseAddrPort("192.0.2.50:1")})
	w.run(3 * time.Second)
	if got := shy.appendAddresses(nil, shy.byID[other.Self()]); len(got) != 2 || len(other.byID[shy.Self()].direct) != 0 {
		t.Fatalf("% x", got)
	}
}

func TestAPeerCannotAimProbesAtLocalServices(t *testing.T) {
	var w wire
	a := w.add(nil)
	w.add(func(c *Config) {
		for _, s := range []string{"127.0.0.1:53", "[::1]:53", "224.0.0.1:53", "255.255.255.255:53", "169.254.1.1:53", "0.0.0.0:53"} {
			c.Local = append(c.Local, netip.MustParseAddrPort(s))
		}
	})
	w.run(time.Second)
	if a.count(drive.Opened) != 1 || slices.ContainsFunc(w.log, func(f flying) bool { return f.to.IP.Port() == 53 }) {
		t.Fatal(a.peers[0].direct)
	}
}

func TestStarJoinsGuestsToTheFounderAlone(t *testing.T) {
	var w wire
	star := func(c *Config) { c.Star, c.Data = true, []byte{c.Seed[0]} }
	host, first, second, stray := w.add(star), w.add(star), w.add(star), w.add(nil)
	w.run(11 * time.Second)
	if host.count(drive.Opened) != 2 || len(first.events) != 1 || len(second.events) != 1 || first.events[0].From != host.Self() {
		t.Fatal(host.events, first.events, second.events)
	}
	if who := host.byID[second.Self()].who; who.Player != second.Player() || !slices.Equal(who.Data, []byte{2}) {
		t.Error(who)
	}
	if !errors.Is(stray.events[0].Goodbye, drive.VersionMismatch) {
		t.Error(stray.events)
	}

	host.Dismiss(w.now, first.Self(), drive.Goodbye{Reason: drive.Kicked, Text: "x" + strings.Repeat("é", 300)})
	w.run(3 * time.Second)
	if why := first.events[1].Goodbye; why.Reason != drive.Kicked || why.Text != "x"+strings.Repeat("é", 199) || len(host.events) != 2 {
		t.Error(why, host.events)
	}
}

func TestCountersAndClocksWrap(t *testing.T) {
	w := wire{now: 1<<32*time.Microsecond - 2*time.Second}
	a, b := w.add(nil), w.add(nil)
	w.run(time.Second)
	a.peers[0].keys.next, b.peers[0].keys.seen.Newest = 1<<counterBits-100, 1<<counterBits-101
	a.version, b.peers[0].addresses = 255, 255
	moved := netip.MustParseAddrPort("192.0.2.50:1")
	a.SetLocal(w.now, []netip.AddrPort{moved})
	for range 300 {
		a.Send(w.now, b.Self(), []byte{1})
		w.run(10 * time.Millisecond)
	}
	w.run(time.Second)
	if b.count(drive.Packet) != 300 || a.Stats().PathChanges != 1 || b.peers[0].pathTo(moved) == nil {
		t.Fatal(b.count(drive.Packet), a.Stats(), b.peers[0].direct)
	}
}

func TestCountersExpandAcrossTheirWrap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for expected := uint64(1<<counterBits - 5000); expected < 1<<counterBits+5000; expected++ {
		counter := expected + random.Uint64N(4000) - 1000
		if got := expand(counter%(1<<counterBits), expected); got != counter {
			t.Fatalf("expanded %d to %d", counter, got)
		}
	}
}

func pair() (w *wire, a, b *end) {
	w = &wire{}
	a, b = w.add(nil), w.add(nil)
	w.run(200 * time.Millisecond)
	return w, a, b
}
