package tickwire_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// stallingRoom is a room whose goroutine can be kept from running.
type stallingRoom struct {
	drive.Room
	until   time.Duration
	waiting []drive.Event
}

func (s *stallingRoom) Handle(ev drive.Event) {
	ev.Payload = bytes.Clone(ev.Payload)
	s.waiting = append(s.waiting, ev)
}

func (s *stallingRoom) Advance(now time.Duration) time.Duration {
	if now < s.until {
		return s.until
	}
	for _, ev := range s.waiting {
		s.Room.Handle(ev)
	}
	s.waiting = nil
	return s.Room.Advance(now)
}

// refereed is one player who moves, and sends a command at just under its limit.
type refereed struct {
	*player
	game  walkers
	core  *stallingRoom
	say   *tickwire.CommandType[uint8]
	kinds map[guard.Kind]int
}

func newRefereed(t *testing.T, net string, rate int) refereed {
	return newRefereedOn(t, sim.Config{Seed: 1, Net: netsim.MustParse(net)}, sim.UDP4, rate)
}

func newRefereedOn(t *testing.T, world sim.Config, path sim.Path, rate int) refereed {
	g := newWalkers()
	r := refereed{game: g, say: tickwire.Command[uint8](g.Game, "say", tickwire.RateLimit(5, 2)), kinds: map[guard.Kind]int{}}
	room := newRoom(t, g.Game, tickwire.RoomConfig{TickRate: rate})
	r.core = &stallingRoom{Room: drive.Core[drive.Room](room)}
	drive.Swap[drive.Room](room, r.core)
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{}) })
	room.OnViolation(func(_ *tickwire.Peer, v guard.Violation, _ guard.Action) { r.kinds[v.Kind]++ })
	r.say.Handle(room, func(*tickwire.Peer, uint8) {})
	m := serve(t, g.Game, room, world)
	r.player = m.play(sim.ClientConfig{FrameRate: float64(rate), Paths: path})
	r.frame = func() { g.pad.Set(r.Client, controls{X: 1}) }
	m.Every(250*ms, func() { _ = r.say.Send(r.Client, 0) })
	return r
}

func TestNoStallIsHeldAgainstAnHonestPlayer(t *testing.T) {
	for _, rate := range []int{10, 60} {
		for _, length := range []time.Duration{second, 4500 * ms, 12 * second} {
			for _, what := range []string{"game", "process", "room", "network"} {
				t.Run(fmt.Sprintf("%s for %v at %d Hz", what, length, rate), func(t *testing.T) {
					net := "rtt=40ms"
					if what == "network" {
						net += ",blackout=5s+" + length.String()
					}
					r := newRefereed(t, net, rate)
					r.m.Run(5*second - r.m.Now())
					switch what {
					case "game":
						r.net.Freeze(length)
					case "process":
						r.net.Suspend(length)
					case "room":
						r.core.until = r.m.Now() + length
					}
					r.m.Run(length + 8*second)
					must(t, r.Err())
					equal(t, "violations", fmt.Sprint(r.kinds), "map[]")
				})
			}
		}
	}
}

func TestAStallExcusesNothingForLong(t *testing.T) {
	for kind, cheat := range map[guard.Kind]func(refereed){
		guard.ViewTime:     func(r refereed) { tickwire.ForgeView(r.Client, 1) },
		guard.RateExceeded: func(r refereed) { _ = r.say.Send(r.Client, 0) },
	} {
		r := newRefereed(t, "rtt=40ms", 60)
		tickwire.ForgeNoLimits(r.Client)
		r.net.Freeze(3 * second)
		r.frame = func() { cheat(r) }
		r.m.Run(6 * second)
		atLeast(t, kind.String(), r.kinds[kind], 1)
	}
}

func TestInputsThatStayFarAheadAreReported(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.net.Freeze(time.Minute)
	tickwire.ForgeTicks(r.Client, 1000)
	r.m.Every(100*ms, func() { tickwire.ForgeTicks(r.Client, 6) })
	r.m.Run(4 * second)
	equal(t, "reports within the grace", r.kinds[guard.FutureInput], 0)
	r.m.Run(2 * second)
	atLeast(t, "reports after it", r.kinds[guard.FutureInput], 1)
}

func TestAFreezeDoesNotCountAsTimeSpentAhead(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.net.Freeze(time.Minute)
	for range 2 {
		tickwire.ForgeTicks(r.Client, 1000)
		r.m.Run(10 * second)
	}
	atLeast(t, "inputs too early", r.m.room.Peer(r.ID()).Stats().InputsTooEarly, 2)
	equal(t, "reports", r.kinds[guard.FutureInput], 0)
}

func TestControlReturnsSoonAfterALongDelayEnds(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.net.SetNet(netsim.MustParse("rtt=3s"))
	r.m.Run(20 * second)
	r.net.SetNet(netsim.MustParse("rtt=40ms"))
	r.m.Run(5 * second)
	peer := r.m.room.Peer(r.ID())
	early := peer.Stats().InputsTooEarly
	r.m.Run(10 * second)
	atLeast(t, "inputs that were too early", early, 1)
	equal(t, "more of them", peer.Stats().InputsTooEarly-early, 0)
	equal(t, "reports", r.kinds[guard.FutureInput], 0)
}
