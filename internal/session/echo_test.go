package session_test

import (
	"encoding/binary"
	"log/slog"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const (
	ms     = time.Millisecond
	second = time.Second
	tick   = second / 60
	window = 30 * second
)

func seeds(full uint64) uint64 {
	if testing.Short() {
		return 2
	}
	return full
}

// journal records every event but packets.
type journal struct{ events []drive.Event }

func (j *journal) kinds() (kinds []drive.Kind) {
	for _, ev := range j.events {
		kinds = append(kinds, ev.Kind)
	}
	return kinds
}

func (j *journal) last() drive.Event {
	if len(j.events) == 0 {
		return drive.Event{}
	}
	return j.events[len(j.events)-1]
}

// echoRoom sends each payload back, followed by its mark.
type echoRoom struct {
	drive.Handle[drive.Room]
	*echoCore
}

type echoCore struct {
	journal
	host    drive.Host
	window  time.Duration
	mark    byte
	onEvent func(drive.Event)
	onTick  func()
	ticks   uint64
	done    bool
	stops   int
	reply   []byte
}

func newEchoRoom() *echoRoom {
	core := &echoCore{window: window}
	return &echoRoom{drive.Hold[drive.Room](core), core}
}

// public returns the room as the type that sim.Config.Open returns.
func (r *echoRoom) public() *tickwire.Room {
	room := new(tickwire.Room)
	drive.Swap[drive.Room](room, r.echoCore)
	return room
}

func (r *echoCore) Settings() drive.RoomSettings {
	return drive.RoomSettings{TickInterval: tick, ResumeWindow: r.window}
}
func (r *echoCore) Start(_ time.Duration, host drive.Host) { r.host = host }
func (r *echoCore) Spent(time.Duration)                    {}
func (r *echoCore) Tick() uint64                           { return r.ticks }
func (r *echoCore) Done() bool                             { return r.done }

func (r *echoCore) Stop(time.Duration, drive.Goodbye) error {
	r.stops++
	return nil
}

func (r *echoCore) Handle(ev drive.Event) {
	switch ev.Kind {
	case drive.Packet:
		r.reply = append(append(r.reply[:0], ev.Payload...), r.mark)
		r.host.Send(ev.From, r.reply)
	case drive.Call:
		ev.Func()
	default:
		r.events = append(r.events, ev)
	}
	if r.onEvent != nil {
		r.onEvent(ev)
	}
}

func (r *echoCore) Advance(now time.Duration) time.Duration {
	r.ticks++
	if r.onTick != nil {
		r.onTick()
	}
	return now + tick
}

// player sends a numbered payload each frame, and counts the echoes.
type player struct {
	drive.Handle[drive.Client]
	*sim.Client
	journal
	t      testing.TB
	world  *sim.World
	line   drive.Line
	quiet  bool
	sent   uint32
	echoes int
	// echoed is the world's time at the last echo, and mark the room that sent it.
	echoed  time.Duration
	mark    byte
	rooms   byte
	ended   error
	message []byte
}

func (p *player) Attach(line drive.Line) { p.line = line }
func (p *player) Join() (bool, error)    { return true, nil }

func (p *player) Update() {
	for ev, ok := p.line.Poll(); ok; ev, ok = p.line.Poll() {
		if p.ended != nil {
			p.t.Errorf("event %+v came after Closed", ev)
		}
		switch ev.Kind {
		case drive.Packet:
			if ev.Payload[0] != p.rooms {
				p.t.Errorf("in its room number %d, the client read an echo from number %d", p.rooms, ev.Payload[0])
			}
			p.echoes++
			p.echoed, p.mark = p.world.Now(), ev.Payload[len(ev.Payload)-1]
			continue
		case drive.Opened:
			p.rooms++
		case drive.Closed:
			p.ended = ev.Goodbye
		}
		p.events = append(p.events, ev)
	}
	if p.rooms > 0 && !p.quiet {
		p.sent++
		p.message = binary.LittleEndian.AppendUint32(append(p.message[:0], p.rooms), p.sent)
		p.line.Send(p.message)
	}
}

type fixture struct {
	*sim.World
	t    testing.TB
	room *echoRoom
}

var silent = slog.New(slog.DiscardHandler)

func setUp(t testing.TB, seed uint64, net string) *fixture {
	return setUpWith(t, sim.Config{Seed: seed, Net: netsim.MustParse(net)})
}

func setUpWith(t testing.TB, cfg sim.Config) *fixture {
	if cfg.Log == nil {
		cfg.Log = silent
	}
	f := &fixture{World: sim.New(cfg), t: t}
	f.room = f.addRoom("", newEchoRoom())
	return f
}

func (f *fixture) addRoom(name string, room *echoRoom) *echoRoom {
	if err := f.AddRoom(name, room); err != nil {
		f.t.Fatal(err)
	}
	return room
}

func (f *fixture) join(cfg sim.ClientConfig) *player {
	p := &player{t: f.t, world: f.World}
	p.Handle = drive.Hold[drive.Client](p)
	p.Client = f.Join(p, cfg)
	return p
}

// play joins, and waits until the player is playing.
func (f *fixture) play(cfg sim.ClientConfig) *player {
	f.t.Helper()
	p := f.join(cfg)
	f.awaitEcho(p, 5*second)
	return p
}

// awaitEcho returns how long the next echo took to come.
func (f *fixture) awaitEcho(p *player, limit time.Duration) time.Duration {
	f.t.Helper()
	began, before := f.Now(), p.echoes
	if !f.RunUntil(limit, func() bool { return p.echoes > before }) {
		f.t.Fatalf("no echo from %v to %v; the client saw %v and ended with %v", began, f.Now(), p.kinds(), p.ended)
	}
	return f.Now() - began
}

// awaitEnd returns why the player's session ended.
func (f *fixture) awaitEnd(p *player, limit time.Duration) error {
	f.t.Helper()
	if !f.RunUntil(limit, func() bool { return p.ended != nil }) {
		f.t.Fatalf("the session was still open after %v; the client saw %v", limit, p.kinds())
	}
	return p.ended
}
