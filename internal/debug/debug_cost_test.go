package debug_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// timedRoom keeps the quickest run of each of a second's ticks, as a busy machine
// disturbs that least.
type timedRoom struct {
	drive.Room
	quickest [60]time.Duration
}

func (r *timedRoom) Advance(now time.Duration) time.Duration {
	tick, start := r.Tick(), time.Now()
	wake := r.Room.Advance(now)
	if spent, best := time.Since(start), &r.quickest[tick%60]; r.Tick() != tick && (*best == 0 || spent < *best) {
		*best = spent
	}
	return wake
}

func (r *timedRoom) second() (sum float64) {
	for _, spent := range r.quickest {
		sum += float64(spent)
	}
	return sum
}

// BenchmarkDebugBookkeeping gives what the debugger adds to a tick of 32 players, in
// percent. Unwatched, that is the hooks alone, called more often than a real tick calls
// them. The other figures are from rooms that are watched.
func BenchmarkDebugBookkeeping(b *testing.B) {
	start := func(query *tickwire.DebugQuery) (*roomtest.Match, *timedRoom) {
		g := roomtest.NewWalkers()
		lookOnFire(g)
		m := &roomtest.Match{World: sim.Test(b, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")}), T: b, Game: g.Game}
		m.Room = roomtest.NewRoom(b, g.Game, tickwire.RoomConfig{})
		m.Room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
		timed := &timedRoom{Room: drive.Core[drive.Room](m.Room)}
		roomtest.Must(b, m.AddRoom("", new(drive.Hold[drive.Room](timed))))
		for range 32 {
			roam(g, m.Add(sim.ClientConfig{}))
		}
		if query != nil {
			m.Attach(*query)
		}
		m.Run(2*time.Second - m.Now())
		clear(timed.quickest[:])
		return m, timed
	}
	plain, plainTime := start(nil)
	watched, watchedTime := start(&tickwire.DebugQuery{})
	counted, countedTime := start(&tickwire.DebugQuery{Bytes: true})
	hooks := time.Hour
	for b.Loop() {
		plain.Run(time.Second)
		watched.Run(time.Second)
		counted.Run(time.Second)
		began := time.Now()
		for range 60 {
			roomtest.RunDebugHooks(plain.Room)
		}
		hooks = min(hooks, time.Since(began))
	}
	b.ReportMetric(100*float64(hooks)/plainTime.second(), "%unwatched")
	b.ReportMetric(100*(watchedTime.second()/plainTime.second()-1), "%watched")
	b.ReportMetric(100*(countedTime.second()/plainTime.second()-1), "%counting")
}
