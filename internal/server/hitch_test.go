package server_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/roomtest"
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
	*roomtest.Player
	game  roomtest.Walkers
	core  *stallingRoom
	say   *tickwire.CommandType[uint8]
	kinds map[guard.Kind]int
}

func newRefereed(t *testing.T, net string, rate int) refereed {
	return newRefereedOn(t, sim.Config{Seed: 1, Net: netsim.MustParse(net)}, sim.UDP4, rate)
}

func newRefereedOn(t *testing.T, world sim.Config, path sim.Path, rate int) refereed {
	g := roomtest.NewWalkers()
	r := refereed{game: g, say: tickwire.Command[uint8](g.Game, "say", tickwire.RateLimit(5, 2)), kinds: map[guard.Kind]int{}}
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{TickRate: rate})
	r.core = &stallingRoom{Room: drive.Core[drive.Room](room)}
	drive.Swap[drive.Room](room, r.core)
	room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
	room.OnViolation(func(_ *tickwire.Peer, v guard.Violation, _ guard.Action) { r.kinds[v.Kind]++ })
	r.say.Handle(room, func(*tickwire.Peer, uint8) {})
	m := roomtest.Serve(t, g.Game, room, world)
	r.Player = m.Play(sim.ClientConfig{FrameRate: float64(rate), Paths: path})
	r.Frame = func() { g.Pad.Set(r.Client, roomtest.Controls{X: 1}) }
	m.Every(250*time.Millisecond, func() { _ = r.say.Send(r.Client, 0) })
	return r
}

func TestNoStallIsHeldAgainstAnHonestPlayer(t *testing.T) {
	for _, rate := range []int{10, 60} {
		for _, length := range []time.Duration{time.Second, 4500 * time.Millisecond, 12 * time.Second} {
			for _, what := range []string{"game", "process", "room", "network"} {
				t.Run(fmt.Sprintf("%s for %v at %d Hz", what, length, rate), func(t *testing.T) {
					net := "rtt=40ms"
					if what == "network" {
						net += ",blackout=5s+" + length.String()
					}
					r := newRefereed(t, net, rate)
					r.M.Run(5*time.Second - r.M.Now())
					switch what {
					case "game":
						r.Net.Freeze(length)
					case "process":
						r.Net.Suspend(length)
					case "room":
						r.core.until = r.M.Now() + length
					}
					r.M.Run(length + 8*time.Second)
					roomtest.Must(t, r.Err())
					roomtest.Equal(t, "violations", fmt.Sprint(r.kinds), "map[]")
				})
			}
		}
	}
}

func TestAStallExcusesNothingForLong(t *testing.T) {
	for kind, cheat := range map[guard.Kind]func(refereed){
		guard.ViewTime:     func(r refereed) { roomtest.ForgeView(r.Client, 1) },
		guard.RateExceeded: func(r refereed) { _ = r.say.Send(r.Client, 0) },
	} {
		r := newRefereed(t, "rtt=40ms", 60)
		roomtest.ForgeNoLimits(r.Client)
		r.Net.Freeze(3 * time.Second)
		r.Frame = func() { cheat(r) }
		r.M.Run(6 * time.Second)
		roomtest.AtLeast(t, kind.String(), r.kinds[kind], 1)
	}
}

func TestInputsThatStayFarAheadAreReported(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.Net.Freeze(time.Minute)
	roomtest.ForgeTicks(r.Client, 1000)
	r.M.Every(100*time.Millisecond, func() { roomtest.ForgeTicks(r.Client, 6) })
	r.M.Run(4 * time.Second)
	roomtest.Equal(t, "reports within the grace", r.kinds[guard.FutureInput], 0)
	r.M.Run(2 * time.Second)
	roomtest.AtLeast(t, "reports after it", r.kinds[guard.FutureInput], 1)
}

func TestAFreezeDoesNotCountAsTimeSpentAhead(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.Net.Freeze(time.Minute)
	for range 2 {
		roomtest.ForgeTicks(r.Client, 1000)
		r.M.Run(10 * time.Second)
	}
	roomtest.AtLeast(t, "inputs too early", r.M.Room.Peer(r.ID()).Stats().InputsTooEarly, 2)
	roomtest.Equal(t, "reports", r.kinds[guard.FutureInput], 0)
}

func TestControlReturnsSoonAfterALongDelayEnds(t *testing.T) {
	r := newRefereed(t, "rtt=40ms", 60)
	r.Net.SetNet(netsim.MustParse("rtt=3s"))
	r.M.Run(20 * time.Second)
	r.Net.SetNet(netsim.MustParse("rtt=40ms"))
	r.M.Run(5 * time.Second)
	peer := r.M.Room.Peer(r.ID())
	early := peer.Stats().InputsTooEarly
	r.M.Run(10 * time.Second)
	roomtest.AtLeast(t, "inputs that were too early", early, 1)
	roomtest.Equal(t, "more of them", peer.Stats().InputsTooEarly-early, 0)
	roomtest.Equal(t, "reports", r.kinds[guard.FutureInput], 0)
}
