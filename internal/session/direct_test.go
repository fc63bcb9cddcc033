package session

import (
	"bytes"
	"errors"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// bench is a gate whose clients are bare netcode connections, which can say
// things that a Dialer never would.
type bench struct {
	t      testing.TB
	gate   *Gate
	room   *Room
	core   *idleCore
	minter token.Minter
	now    atomic.Int64
	log    bytes.Buffer

	mu   sync.Mutex
	sent map[netip.AddrPort][][]byte
}

type idleCore struct {
	host    drive.Host
	ids     []drive.ID
	advance func()
}

func (c *idleCore) Settings() drive.RoomSettings {
	return drive.RoomSettings{TickInterval: 10 * time.Millisecond, ResumeWindow: time.Minute}
}
func (c *idleCore) Start(_ time.Duration, h drive.Host)     { c.host = h }
func (c *idleCore) Spent(time.Duration)                     {}
func (c *idleCore) Tick() uint64                            { return 42 }
func (c *idleCore) Done() bool                              { return false }
func (c *idleCore) Stop(time.Duration, drive.Goodbye) error { return nil }

func (c *idleCore) Handle(ev drive.Event) {
	if ev.Kind == drive.Opened {
		c.ids = append(c.ids, ev.From)
	}
}

func (c *idleCore) Advance(now time.Duration) time.Duration {
	if c.advance != nil {
		c.advance()
	}
	return now + time.Second
}

func newBench(t testing.TB, cfg GateConfig) *bench {
	b := &bench{t: t, core: new(idleCore), sent: map[netip.AddrPort][][]byte{}}
	b.minter = token.Minter{Key: token.Key{1}, Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "192.0.2.1:7777"}}}
	cfg.Now, cfg.Keys, cfg.Log = b.clock, token.Keys{b.minter.Key}, slog.New(slog.NewTextHandler(&b.log, nil))
	cfg.Launch = func(*Room) func() { return nil }
	b.gate = NewGate(cfg)
	b.room, _ = b.gate.AddRoom("", b.core)
	return b
}

func (b *bench) clock() time.Duration { return time.Duration(b.now.Load()) }
func (b *bench) Transport() string    { return "bench" }
func (b *bench) Hangup(Remote)        {}

func (b *bench) WriteTo(packet []byte, to Remote) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent[to.Addr] = append(b.sent[to.Addr], bytes.Clone(packet))
}

func (b *bench) take(addr netip.AddrPort) [][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	packets := b.sent[addr]
	delete(b.sent, addr)
	return packets
}

func (b *bench) mint() *secure.Token {
	grant, err := b.minter.Mint(token.Claims{})
	if err != nil {
		b.t.Fatal(err)
	}
	t, _ := secure.ParseToken(grant.Endpoints[0].Token)
	return t
}

type bare struct {
	*secure.Client
	bench   *bench
	addr    netip.AddrPort
	welcome welcome
	goodbye drive.Goodbye
}

// connect goes as far into the handshake as the gate lets it.
func (b *bench) connect(t *secure.Token, addr string) *bare {
	c := &bare{Client: secure.NewClient(t), bench: b, addr: netip.MustParseAddrPort(addr)}
	c.exchange(c.Prompt(nil))
	if c.Stage() == secure.Responding {
		c.exchange(c.Prompt(nil))
	}
	return c
}

func (c *bare) say(payload []byte) *bare { return c.seal(secure.Payload, payload) }

func (c *bare) seal(kind secure.Kind, body []byte) *bare {
	if c.Sealer != nil { // with no challenge it has no key
		c.exchange(c.Seal(nil, kind, body))
	}
	return c
}

func (c *bare) exchange(packet []byte) {
	c.bench.gate.Receive(c.bench.clock(), Remote{Socket: c.bench, Addr: c.addr}, packet)
	for _, reply := range c.bench.take(Remote{Addr: c.addr}.unmapped().Addr) {
		switch p, err := c.Receive(reply); {
		case err != nil || p.Kind != secure.Payload:
		case p.Body[0] == kindWelcome:
			c.welcome, _ = parseWelcome(p.Body)
		case p.Body[0] == kindGoodbye:
			c.goodbye, _ = parseGoodbye(p.Body)
		}
	}
}

func (b *bench) join(addr string) *bare {
	return b.connect(b.mint(), addr).say(hello{process: 1, move: 1, fresh: true}.append(nil))
}

func (b *bench) resume(ticket secure.Ticket, addr string) *bare {
	return b.connect(ticket.Token(token.DefaultProtocolID, b.gate.cfg.Rand), addr)
}

func TestAMappedAddressIsItsIPv4Form(t *testing.T) {
	b := newBench(t, GateConfig{})
	c := b.connect(b.mint(), "[::ffff:198.51.100.1]:1")
	c.addr = netip.MustParseAddrPort("198.51.100.1:1")
	if c.say(hello{process: 1, move: 1}.append(nil)).welcome.revision == 0 {
		t.Errorf("no welcome: %+v", b.gate.Stats())
	}
}

func TestALateHelloDoesNotMoveTheSessionBack(t *testing.T) {
	b := newBench(t, GateConfig{})
	old := b.join("198.51.100.1:1")
	slow, fast := b.resume(old.welcome.ticket, "198.51.100.2:1"), b.resume(old.welcome.ticket, "198.51.100.3:1")
	fast.say(hello{process: 1, move: 3}.append(nil))
	slow.say(hello{process: 1, move: 2}.append(nil))
	old.say([]byte{1})
	if s := b.gate.sessions[0]; s.conn.remote.Addr != fast.addr || b.gate.Stats().Connections != 1 {
		t.Errorf("the session is at %v", s.conn.remote.Addr)
	}
}

func TestOnlyAResumeReplacesALiveAddress(t *testing.T) {
	b := newBench(t, GateConfig{})
	first := b.join("198.51.100.1:1")
	if b.connect(b.mint(), "198.51.100.1:1").Stage() != secure.Requesting {
		t.Error("another token took the address")
	}
	if b.resume(first.welcome.ticket, "198.51.100.1:1").say(hello{process: 2, move: 1, fresh: true}.append(nil)).welcome.revision == 0 {
		t.Error("the session could not be resumed from its own address")
	}
}

func TestATicketOpensOnlyItsOwnSession(t *testing.T) {
	b := newBench(t, GateConfig{})
	victim, thief := b.join("198.51.100.1:1"), b.join("198.51.100.2:1")
	if b.resume(secure.Ticket{Handle: victim.welcome.ticket.Handle, Key: thief.welcome.ticket.Key}, "198.51.100.2:2").Stage() != secure.Requesting {
		t.Error("one session's key worked for another's handle")
	}
	b.minter.Key = thief.welcome.ticket.Key
	if b.connect(b.mint(), "198.51.100.2:3").Stage() != secure.Requesting {
		t.Error("a ticket's key minted claims")
	}
}

func TestHandshakesAreLimitedByAddress(t *testing.T) {
	b := newBench(t, GateConfig{HandshakeRate: 5})
	connected := func(from func(i byte) netip.Addr) (count int) {
		for i := range byte(200) {
			port := 1 + uint16(b.gate.Stats().PacketsReceived)
			if b.connect(b.mint(), netip.AddrPortFrom(from(i), port).String()).Stage() == secure.Connected {
				count++
			}
		}
		return count
	}
	oneHost := func(byte) netip.Addr { return netip.AddrFrom4([4]byte{198, 51, 100, 1}) }
	for _, c := range []struct {
		name string
		wait time.Duration
		from func(byte) netip.Addr
		want int
	}{
		{"one host", 0, oneHost, 10},
		{"the same a second later", time.Second, oneHost, 5},
		{"one /64", 0, func(i byte) netip.Addr { return netip.AddrFrom16([16]byte{0: 0x20, 15: i}) }, 10},
		{"many hosts", 0, func(i byte) netip.Addr { return netip.AddrFrom4([4]byte{203, 0, 113, i}) }, 200},
		{"loopback", 0, func(byte) netip.Addr { return netip.IPv6Loopback() }, 100},
	} {
		b.now.Add(int64(c.wait))
		if got := connected(c.from); got != c.want {
			t.Errorf("%s: %d connected, want %d", c.name, got, c.want)
		}
	}
	if got := b.gate.Stats().Dropped.Limited; got != 1000-325 {
		t.Errorf("%d were counted as limited", got)
	}
}

func TestConnectionsAreBoundedAndExpire(t *testing.T) {
	b := newBench(t, GateConfig{MaxSessions: 1, HandshakeRate: -1})
	var last *bare
	for port := range uint16(spareConnections + 3) {
		last = b.connect(b.mint(), netip.AddrPortFrom(netip.IPv6Loopback(), port+1).String())
	}
	if stats := b.gate.Stats(); last.Stage() != secure.Refused || stats.Denied != 1 {
		t.Errorf("stage %d, with %+v", last.Stage(), stats)
	}
	b.now.Add(int64(helloTimeout))
	b.gate.Advance()
	if g := b.gate; len(g.conns)+len(g.byRemote)+len(g.clientIDs) != 0 {
		t.Errorf("%d connections outlived their wait for a hello", len(g.conns))
	}
	if got := b.gate.Stats().HelloTimeouts; got != spareConnections+2 {
		t.Errorf("%d of them were counted", got)
	}
}

func TestIdleWaitsForGoodbyes(t *testing.T) {
	b := newBench(t, GateConfig{})
	c := b.join("198.51.100.1:1")
	b.gate.Shutdown("")
	if _, alive := b.room.Step(); alive || b.gate.Idle() {
		t.Fatal("the room lives, or the goodbye was not waited for")
	}
	c.exchange(c.Seal(nil, secure.Disconnect, nil))
	if !errors.Is(c.goodbye, drive.Shutdown) || !b.gate.Idle() {
		t.Errorf("the client got %v", c.goodbye)
	}
}

func TestOverlongTicksAreLoggedSparingly(t *testing.T) {
	b := newBench(t, GateConfig{})
	b.core.advance = func() { b.now.Add(int64(20 * time.Millisecond)) }
	for range 100 {
		b.room.Step()
	}
	if log := b.log.String(); strings.Count(log, "tick=42") != 1 || b.room.Stats().Overruns != 100 {
		t.Errorf("%+v, and the log says: %s", b.room.Stats(), log)
	}
}

func TestARoomSendsWithoutTheGatesLock(t *testing.T) {
	b := newBench(t, GateConfig{})
	c := b.join("198.51.100.1:1")
	b.room.Step()
	b.core.advance = func() { b.core.host.Send(b.core.ids[0], []byte{1}) }
	b.gate.mu.Lock()
	defer b.gate.mu.Unlock()
	b.room.Step()
	if got := len(b.take(c.addr)); got != 1 {
		t.Errorf("%d packets were sent", got)
	}
}

// Its value is in running under the race detector.
func TestRoomAndGateRunConcurrently(t *testing.T) {
	b := newBench(t, GateConfig{HandshakeRate: -1})
	b.core.advance = func() {
		for i, id := range b.core.ids {
			b.core.host.Send(id, []byte{1})
			b.core.host.Traffic(id)
			if i%7 == 6 {
				_ = b.core.host.Shape(id, "rtt=2ms", "rtt=2ms")
			} else if i%5 == 4 {
				b.core.host.Close(id, drive.Goodbye{Reason: drive.Kicked})
			}
		}
	}
	var running sync.WaitGroup
	var finished atomic.Bool
	for _, work := range []func(){
		func() { b.room.Step() },
		func() { b.now.Add(int64(time.Microsecond)); b.gate.Advance(); b.gate.Stats() },
	} {
		running.Go(func() {
			for !finished.Load() {
				work()
				time.Sleep(20 * time.Microsecond)
			}
		})
	}
	for i := range byte(100) {
		ip := netip.AddrFrom4([4]byte{203, 0, 113, i}).String()
		c := b.join(ip + ":1").say([]byte{1})
		b.resume(c.welcome.ticket, ip+":2").say(hello{process: 2, move: 1, fresh: true}.append(nil)).say([]byte{1})
	}
	finished.Store(true)
	running.Wait()
	if got := b.gate.Stats().Opened; got != 100 {
		t.Errorf("%d sessions opened", got)
	}
}

func TestAnUnacknowledgedTransferDoesNotHoldItsRoom(t *testing.T) {
	b := newBench(t, GateConfig{Open: func(string) (drive.Room, error) { return new(idleCore), nil }})
	c := b.join("198.51.100.1:1")
	b.room.Step()
	if err := b.core.host.Transfer(b.core.ids[0], "next"); err != nil {
		t.Fatal(err)
	}
	b.gate.Room("next").Step()
	for b.gate.Room("next") != nil {
		if b.now.Add(int64(time.Second)); b.clock() > 2*time.Minute {
			t.Fatal("the room is still open")
		}
		b.gate.Advance()
		c.say([]byte{1})
	}
	// An honest client may be out of reach for the whole resume window.
	if c.goodbye.Reason != drive.TimedOut || b.clock() < time.Minute {
		t.Errorf("after %v the client was told %+v", b.clock(), c.goodbye)
	}
}
