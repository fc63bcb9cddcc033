package tickwire_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// timedRoom adds up the real time that a room's ticks take.
type timedRoom struct {
	drive.Room
	spent time.Duration
}

func (r *timedRoom) Advance(now time.Duration) time.Duration {
	start := time.Now()
	defer func() { r.spent += time.Since(start) }()
	return r.Room.Advance(now)
}

// BenchmarkDebugBookkeeping gives what the debugger adds to a tick of 32 players, in
// percent. Unwatched, that is the hooks alone, called more often than a real tick calls
// them. Watched, it is a second room with everything asked for. Each figure compares the
// quickest seconds, which a busy machine disturbs least.
func BenchmarkDebugBookkeeping(b *testing.B) {
	start := func() (*match, func() time.Duration) {
		g := newWalkers()
		g.lookOnFire()
		m := &match{World: sim.Test(b, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")}), t: b, game: g.Game}
		m.room = newRoom(b, g.Game, tickwire.RoomConfig{})
		m.room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{}) })
		timed := &timedRoom{Room: drive.Core[drive.Room](m.room)}
		must(b, m.AddRoom("", new(drive.Hold[drive.Room](timed))))
		for range 32 {
			g.roam(m.join(sim.ClientConfig{}))
		}
		m.Run(2 * second)
		return m, func() time.Duration {
			timed.spent = 0
			m.Run(second)
			return timed.spent
		}
	}
	plain, plainSecond := start()
	watched, watchedSecond := start()
	watched.attach(tickwire.DebugQuery{Bytes: true, EntityType: "player"})
	ticks, watchedTicks, hooks := time.Hour, time.Hour, time.Hour
	for b.Loop() {
		ticks, watchedTicks = min(ticks, plainSecond()), min(watchedTicks, watchedSecond())
		began := time.Now()
		for range 60 {
			tickwire.RunDebugHooks(plain.room)
		}
		hooks = min(hooks, time.Since(began))
	}
	b.ReportMetric(100*float64(hooks)/float64(ticks), "%unwatched")
	b.ReportMetric(100*float64(watchedTicks-ticks)/float64(ticks), "%watched")
}
