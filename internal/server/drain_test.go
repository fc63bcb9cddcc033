package server_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// drain puts a player on a slow link and then on a quick one. Over UDP new packets
// overtake the old, and over a WebSocket they wait for them and arrive all at once.
func (r refereed) drain(slow string, length time.Duration) {
	r.Net.SetNet(netsim.MustParse(slow))
	r.M.Run(length)
	r.Net.SetNet(netsim.MustParse("rtt=30ms"))
}

func TestADelayThatEndsIsNotHeldAgainstAnHonestPlayer(t *testing.T) {
	for name, path := range map[string]sim.Path{"UDP": sim.UDP4, "WebSocket": sim.WebSocket} {
		for _, slow := range []string{
			"rtt=1500ms", "rtt=3s", "rtt=8s", "rtt=1500ms,jitter=300ms", "rtt=80ms,rate=16kbit,queue=2s", "rtt=200ms,loss=40%,burst=2", "awful",
		} {
			if path == sim.WebSocket && strings.Contains(slow, "rate=") {
				continue // a simulated stream's queue has no end, and keeps its old pace
			}
			for _, rate := range []int{10, 128} {
				t.Run(fmt.Sprintf("%s at %d Hz after %s", name, rate, slow), func(t *testing.T) {
					r := newRefereedOn(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=30ms")}, path, rate)
					r.drain(slow, 28*time.Second)
					r.M.Run(10 * time.Second)
					roomtest.Must(t, r.Err())
					before := r.Peer().Stats()
					r.M.Run(2 * time.Second)
					after := r.Peer().Stats()
					roomtest.Equal(t, "violations", fmt.Sprint(r.kinds), "map[]")
					roomtest.Equal(t, "commands still being dropped", after.CommandsDropped-before.CommandsDropped, 0)
					roomtest.Equal(t, "inputs still being missed", after.InputsMissed-before.InputsMissed, 0)
				})
			}
		}
	}
}

func TestABacklogJustUnderTheCommandRateIsNoFlood(t *testing.T) {
	r := newRefereedOn(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=30ms")}, sim.WebSocket, 60)
	sent, handled := 0, 0
	r.game.Notes.Handle(r.M.Room, func(*tickwire.Peer, roomtest.Note) { handled++ })
	r.M.Every(3500*time.Microsecond, func() {
		sent++
		roomtest.Must(t, r.game.Notes.Send(r.Client, roomtest.Note{}))
	})
	r.drain("rtt=4s", 10*time.Second)
	r.M.Run(100 * time.Second)
	roomtest.AtLeast(t, "ticks with a backlog", r.Peer().Stats().Throttled, 15*60)
	roomtest.AtMost(t, "commands still waiting", sent-handled, 20)
	roomtest.Equal(t, "violations", r.kinds[guard.RateExceeded], 0)
}

func TestNeitherAQuietSpellNorASlowLinkHidesAFlood(t *testing.T) {
	for name, c := range map[string]struct {
		flood  func(refereed)
		within time.Duration
	}{
		"over a RateLimit": {func(r refereed) { _ = r.say.Send(r.Client, 0) }, 8 * time.Second},
		"over CommandRate": {func(r refereed) {
			for range 40 {
				_ = r.game.Notes.Send(r.Client, roomtest.Note{})
			}
		}, 20 * time.Second},
	} {
		for _, net := range []string{"rtt=30ms", "rtt=600ms"} {
			t.Run(name+" at "+net, func(t *testing.T) {
				r := newRefereed(t, net, 60)
				r.game.Notes.Handle(r.M.Room, func(*tickwire.Peer, roomtest.Note) {})
				r.M.Run(40 * time.Second)
				roomtest.ForgeNoLimits(r.Client)
				r.Frame = func() { c.flood(r) }
				r.M.Within(c.within, "a kick", func() bool { return errors.Is(r.Err(), tickwire.ErrKicked) })
			})
		}
	}
}

func TestNothingIsOwedFromBeforeASession(t *testing.T) {
	r := newRefereed(t, "rtt=30ms", 60)
	roomtest.ForgeNoLimits(r.Client)
	for range 20 {
		roomtest.Must(t, r.say.Send(r.Client, 0))
	}
	r.M.Run(time.Second)
	roomtest.AtLeast(t, "reports", r.kinds[guard.RateExceeded], 1)
}

func TestAFloodOfMoreThanTheLinkHoldsIsKeptToTheRate(t *testing.T) {
	r, handled := newRefereed(t, "rtt=30ms", 60), 0
	r.game.Notes.Handle(r.M.Room, func(*tickwire.Peer, roomtest.Note) { handled++ })
	roomtest.ForgeNoLimits(r.Client)
	full := false
	r.Frame = func() {
		for range 30 {
			full = errors.Is(r.game.Notes.Send(r.Client, roomtest.Note{Data: make([]byte, 400)}), tickwire.ErrQueueFull) || full
		}
	}
	r.M.Run(10 * time.Second)
	roomtest.AtMost(t, "handled", handled, 11*300+5)
	roomtest.Equal(t, "the sender is held up", full, true)
}
