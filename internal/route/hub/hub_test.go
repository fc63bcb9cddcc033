package hub

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

type sent struct {
	to   frame.Addr
	data []byte
}

// bench drives a hub by hand.
type bench struct {
	*Hub
	now    time.Duration
	outbox []sent
}

func newBench(cfg Config) *bench {
	b := &bench{}
	b.Hub = New(cfg, func(to frame.Addr, data []byte) { b.outbox = append(b.outbox, sent{to, slices.Clone(data)}) })
	return b
}

func at(host, port int) frame.Addr {
	return frame.Addr{IP: netip.MustParseAddrPort(fmt.Sprintf("192.0.2.%d:%d", host, port))}
}

func (b *bench) ask(from frame.Addr, datagram []byte) []sent {
	b.outbox = nil
	b.Advance(b.now)
	b.Receive(b.now, from, datagram)
	return b.outbox
}

// request knocks, and returns the Join that would follow.
func (b *bench) request(from frame.Addr, room, claim byte) frame.Join {
	answers := b.ask(from, frame.Knock{Version: frame.Version, Room: frame.Room{room}}.Append(nil))
	challenge, _ := frame.ReadChallenge(answers[0].data)
	return frame.Join{Cookie: challenge.Cookie, Claim: frame.Claim{claim}, Serial: 1, Create: true, Ticket: challenge.Ticket}
}

// submit returns zeros for silence.
func (b *bench) submit(from frame.Addr, join frame.Join) (frame.Tag, frame.Cause) {
	for _, answer := range b.ask(from, join.Append(nil)) {
		welcome, _ := frame.ReadWelcome(answer.data)
		refusal, _ := frame.ReadRefusal(answer.data)
		return welcome.Tag, refusal.Cause
	}
	return 0, 0
}

func (b *bench) enter(from frame.Addr, room, claim byte) (frame.Tag, frame.Cause) {
	return b.submit(from, b.request(from, room, claim))
}

func (b *bench) reaches(from frame.Addr, tag frame.Tag, slot uint8) (to []frame.Addr) {
	for _, s := range b.ask(from, frame.AppendForward(nil, tag, slot, []byte("hi"))) {
		if s.data[0] == frame.KindForwarded && bytes.HasSuffix(s.data, []byte("hi")) {
			to = append(to, s.to)
		}
	}
	return to
}

func TestForwardsOnlyWithinTheRoom(t *testing.T) {
	b := newBench(Config{})
	tag, _ := b.enter(at(1, 1), 'a', 1)
	b.enter(at(2, 1), 'a', 2)
	b.enter(at(3, 1), 'a', 3)
	b.enter(at(4, 1), 'b', 4)
	b.request(at(5, 1), 'a', 5) // knocked, but never joined
	for slot, want := range map[uint8][]frame.Addr{
		0: nil, 1: {at(2, 1)}, 2: {at(3, 1)}, 3: nil, 200: nil, frame.Everyone: {at(2, 1), at(3, 1)},
	} {
		if got := b.reaches(at(1, 1), tag, slot); !slices.Equal(got, want) {
			t.Errorf("slot %d reached %v, want %v", slot, got, want)
		}
	}
	if got := b.reaches(at(1, 2), tag, 1); got != nil {
		t.Errorf("a member's tag worked from another address: %v", got)
	}
	if got := b.reaches(at(1, 1), tag+1, 1); got != nil {
		t.Errorf("a member's address worked with another tag: %v", got)
	}
}

func TestKeyedRelayChecksTickets(t *testing.T) {
	key, older := [32]byte{1}, [32]byte{2}
	mint := func(key [32]byte, expires int64) frame.Ticket {
		return frame.NewSigner(key).Ticket(frame.Room{'a'}, expires)
	}
	stretched, moved := mint(key, 100), mint(key, 101)
	stretched[24]++
	moved[1]++
	for name, c := range map[string]struct {
		ticket frame.Ticket
		want   frame.Cause
	}{
		"good":        {mint(key, 101), 0},
		"older key":   {mint(older, 101), 0},
		"expired":     {mint(key, 100), frame.ExpiredTicket},
		"none":        {frame.Ticket{}, frame.BadTicket},
		"another key": {mint([32]byte{3}, 101), frame.BadTicket},
		"stretched":   {stretched, frame.BadTicket},
		"other room":  {moved, frame.BadTicket},
	} {
		b := newBench(Config{Keys: [][32]byte{key, older}})
		b.now = 100 * time.Second
		join := b.request(at(1, 1), 'a', 1)
		if join.Ticket.Known() {
			t.Fatal("a keyed relay gave out a ticket")
		}
		join.Ticket = c.ticket
		if tag, cause := b.submit(at(1, 1), join); cause != c.want || (tag != 0) != (c.want == 0) {
			t.Errorf("%s: tag %d and cause %d, want cause %d", name, tag, cause, c.want)
		}
	}
}

func TestCookieIsForOneAddressAndAShortTime(t *testing.T) {
	b := newBench(Config{})
	join := b.request(at(1, 1), 'a', 1)
	elsewhere := at(1, 1)
	elsewhere.Socket = 1
	for _, from := range []frame.Addr{at(1, 2), at(2, 1), elsewhere} {
		if answers := b.ask(from, join.Append(nil)); answers != nil {
			t.Errorf("answered %v, which proved nothing", from)
		}
	}
	b.now = 2 * cookiePeriod
	if answers := b.ask(at(1, 1), join.Append(nil)); answers != nil || b.Stats().Peers != 0 {
		t.Error("a stale cookie worked")
	}
}

func TestMemberMovesAndALateJoinDoesNotMoveItBack(t *testing.T) {
	key := [32]byte{1}
	b := newBench(Config{Keys: [][32]byte{key}})
	join := func(from frame.Addr, claim byte, serial uint32) frame.Join {
		j := b.request(from, 'a', claim)
		j.Ticket, j.Serial = frame.NewSigner(key).Ticket(frame.Room{'a'}, 1), serial
		return j
	}
	first := join(at(1, 1), 1, 1)
	tag, _ := b.submit(at(1, 1), first)
	other, _ := b.submit(at(2, 1), join(at(2, 1), 2, 1))

	b.now = 5 * time.Second // the ticket has expired
	b.SetKeys([][32]byte{{9}})
	if moved, cause := b.submit(at(9, 9), join(at(9, 9), 1, 2)); moved != tag {
		t.Fatalf("the move was refused with cause %d", cause)
	}
	b.submit(at(1, 1), first)
	if got := b.reaches(at(2, 1), other, 0); !slices.Equal(got, []frame.Addr{at(9, 9)}) {
		t.Fatalf("reached %v", got)
	}
}

func TestLimitsOnRoomsAndPeers(t *testing.T) {
	b := newBench(Config{MaxRooms: 2, MaxPeers: 2, MaxPeersPerIP: 2})
	v6 := func(s string) frame.Addr { return frame.Addr{IP: netip.MustParseAddrPort(s)} }
	for i, step := range []struct {
		from frame.Addr
		room byte
		want frame.Cause
	}{
		{v6("[2001:db8::1]:1"), 'a', 0},
		{v6("[2001:db8::2]:1"), 'a', 0},
		{v6("[2001:db8::3]:1"), 'b', frame.RelayFull}, // one /64
		{at(1, 1), 'a', frame.RoomFull},
		{at(1, 1), 'b', 0},
		{at(2, 1), 'c', frame.RelayFull},
	} {
		if _, cause := b.enter(step.from, step.room, byte(i)); cause != step.want {
			t.Errorf("step %d: cause %d, want %d", i, cause, step.want)
		}
	}
	b.now = evictAfter
	if _, cause := b.enter(at(3, 1), 'a', 9); cause != 0 {
		t.Errorf("a silent member kept its slot in a full room: cause %d", cause)
	}
	if s := b.Stats(); s.Rooms != 2 || s.Peers != 3 || s.OverLimit != 3 {
		t.Errorf("%+v", s)
	}
}

func TestByteLimitsCountEveryCopy(t *testing.T) {
	for _, cfg := range []Config{{PeerBytesPerSecond: 10_000}, {BytesPerSecond: 10_000}} {
		b := newBench(cfg)
		tag, _ := b.enter(at(1, 1), 'a', 1)
		b.enter(at(2, 1), 'a', 2)
		b.enter(at(3, 1), 'a', 3)
		for ; b.now < 10*time.Second; b.now += time.Millisecond {
			b.ask(at(1, 1), frame.AppendForward(nil, tag, frame.Everyone, make([]byte, 498)))
		}
		// Ten seconds' worth, and one of burst.
		if s := b.Stats(); s.Bytes < 100_000 || s.Bytes > 110_000 || s.OverByteLimit == 0 {
			t.Errorf("%+v", s)
		}
	}
}

func TestIdleRoomsExpireAndLeaveNothing(t *testing.T) {
	b := newBench(Config{})
	tag, _ := b.enter(at(1, 1), 'a', 1)
	b.enter(at(2, 1), 'a', 2)
	b.enter(at(3, 1), 'b', 3)
	for ; b.now <= 31*time.Second; b.now += time.Second {
		b.ask(at(1, 1), frame.AppendTagged(nil, frame.KindKeep, tag))
	}
	if s := b.Stats(); s.Rooms != 1 || s.Peers != 1 || s.Expired != 2 {
		t.Fatalf("%+v", s)
	}
	b.ask(at(1, 1), frame.AppendTagged(nil, frame.KindLeave, tag))
	join := b.request(at(2, 1), 'a', 2)
	join.Create = false
	if _, cause := b.submit(at(2, 1), join); cause != frame.NoRoom || len(b.rooms)+len(b.members)+len(b.crowds) != 0 {
		t.Fatalf("cause %d, and left %v %v %v", cause, b.rooms, b.members, b.crowds)
	}
}

func TestForwardingAndKnocksAllocateNothing(t *testing.T) {
	b := newBench(Config{PeerBytesPerSecond: 1 << 30})
	tag, _ := b.enter(at(1, 1), 'a', 1)
	b.enter(at(2, 1), 'a', 2)
	b.send = func(frame.Addr, []byte) {}
	from, forward := at(1, 1), frame.AppendForward(nil, tag, 1, make([]byte, 40))
	knock := frame.Knock{Version: frame.Version}.Append(nil)
	if allocs := testing.AllocsPerRun(100, func() { b.Receive(0, from, forward); b.Receive(0, from, knock) }); allocs != 0 {
		t.Fatalf("%v allocations", allocs)
	}
}

// Whatever a stranger or a member sends, only members get more than they gave.
func FuzzReceive(f *testing.F) {
	setUp := func() (*bench, frame.Tag) {
		b := newBench(Config{MaxRooms: 2})
		tag, _ := b.enter(at(1, 1), 'a', 1)
		b.enter(at(2, 1), 'a', 2)
		return b, tag
	}
	b, tag := setUp()
	for _, member := range []bool{false, true} {
		f.Add(member, frame.Knock{Version: frame.Version}.Append(nil))
		f.Add(member, frame.Knock{Version: 9}.Append(nil))
		f.Add(member, b.request(at(1, 1), 'a', 3).Append(nil))
		f.Add(member, frame.AppendForward(nil, tag, frame.Everyone, []byte("hi")))
		f.Add(member, frame.AppendTagged(nil, frame.KindKeep, tag))
		f.Add(member, frame.AppendTagged(nil, frame.KindLeave, tag))
	}
	f.Fuzz(func(t *testing.T, member bool, datagram []byte) {
		b, _ := setUp()
		from := at(7, 7)
		if member {
			from = at(1, 1)
		}
		total := 0
		for _, answer := range b.ask(from, datagram) {
			total += len(answer.data)
			if answer.to != from && (!member || answer.to != at(2, 1)) {
				t.Fatalf("sent to %v", answer.to)
			}
		}
		if total > len(datagram) || !member && b.Stats().Peers != 2 {
			t.Fatalf("%d bytes for %d, %+v", total, len(datagram), b.Stats())
		}
	})
}
