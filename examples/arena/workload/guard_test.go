package workload_test

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/workload"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

var (
	playerHours = flag.Float64("player-hours", 0.05, "how long honest bots play on each bad network")
	aimMatches  = flag.Int("aim-matches", 0, "how many five-minute matches measure the aim score")
)

// accusations collects what the room holds against its players.
type accusations struct {
	kinds    map[guard.Kind]int
	warnings int
	kicks    int
	suspects map[*tickwire.Peer]bool
}

func accuse(room *tickwire.Room, a *accusations) {
	if a.kinds == nil {
		a.kinds, a.suspects = map[guard.Kind]int{}, map[*tickwire.Peer]bool{}
	}
	room.OnViolation(func(p *tickwire.Peer, v guard.Violation, action guard.Action) {
		if a.kinds[v.Kind]++; v.Kind == guard.SuspectAim {
			a.suspects[p] = true
		}
		switch action {
		case guard.Warn:
			a.warnings++
		case guard.Kick:
			a.kicks++
		}
	})
}

func TestHonestBotsAreNeverKicked(t *testing.T) {
	const players, longest = 4, 15 * time.Minute
	for _, network := range []string{"mobile", "awful"} {
		t.Run(network, func(t *testing.T) {
			t.Parallel()
			var held accusations
			total := shorter(time.Duration(*playerHours * float64(time.Hour) / players))
			for seed, played := uint64(1), time.Duration(0); played < total; seed++ {
				config := workload.Config{Players: players, Seed: seed, Net: netsim.MustParse(network)}
				config.Server.Round = 3 * time.Minute
				m := start(t, config)
				accuse(m.Room, &held)
				m.World.Run(min(total-played, longest))
				played += m.World.Now()
				if r := m.Report(); r.Disconnects > 0 || r.Shots == 0 || held.kicks > 0 || held.warnings > 0 {
					t.Fatalf("seed %d: %+v, with %+v", seed, r, held)
				}
				t.Logf("%.2f player-hours, %d players: no kick, warning or disconnect; violations %v; %d ever suspected",
					players*played.Hours(), players*seed, held.kinds, len(held.suspects))
			}
		})
	}
}

// A crowd of bots on one machine plays at 10 Hz, and its frames stall.
func TestSlowBotsCauseNoViolationsOrResends(t *testing.T) {
	for seed := range uint64(3) {
		config := workload.Config{
			Players: 8, Seed: seed + 1, Net: netsim.MustParse("rtt=1ms"),
			Prepare: func(_ int, _ *bot.Bot, machine *sim.ClientConfig) { machine.FrameRate = 10 },
		}
		config.Server.Room.TickRate = 10
		m, random := start(t, config), rand.New(rand.NewPCG(1, seed))
		var held accusations
		accuse(m.Room, &held)
		m.World.Every(150*time.Millisecond, func() {
			m.Players[random.IntN(8)].Machine.Freeze(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		})
		m.World.Run(91 * time.Second)
		var resends uint64
		for _, p := range m.Players {
			resends += p.Peer.Stats().Resends + p.Client.Stats().Resends
		}
		if len(held.kinds) > 0 || resends > 0 || m.Report().Shots == 0 {
			t.Errorf("seed %d: %d resends, and violations %v", config.Seed, resends, held.kinds)
		}
	}
}

var styles = [...]string{bot.Honest: "honest", bot.Snapping: "snapping", bot.Locking: "locking", bot.Assisted: "assisted"}

// suspects plays a match, and counts by style the bots and those that were reported.
func suspects(t *testing.T, seed uint64, length time.Duration, lineUp []bot.Style) (bots, reported [len(styles)]int) {
	m := start(t, workload.Config{
		Players: len(lineUp), Seed: seed, Net: reference,
		Prepare: func(n int, b *bot.Bot, _ *sim.ClientConfig) { b.Brain = bot.NewBrain(seed<<8+uint64(n), lineUp[n]) },
	})
	var held accusations
	accuse(m.Room, &held)
	m.World.Run(length + time.Second)
	if held.kicks > 0 || m.Report().Connected != len(lineUp) {
		t.Errorf("aim alone must never remove anyone: %+v", held)
	}
	for n, p := range m.Players {
		if bots[lineUp[n]]++; held.suspects[p.Peer] {
			reported[lineUp[n]]++
		}
	}
	return bots, reported
}

func TestAnAimbotIsReportedAndNotKicked(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes of play")
	}
	_, reported := suspects(t, 1, 2*time.Minute, []bot.Style{bot.Snapping, bot.Honest, bot.Honest, bot.Honest})
	if reported[bot.Snapping] != 1 || reported[bot.Honest] != 0 {
		t.Errorf("reported, by style %v: %v", styles, reported)
	}
}

func TestAimScoreRates(t *testing.T) {
	if *aimMatches == 0 {
		t.Skip("a measurement: give -aim-matches")
	}
	var bots, reported [len(styles)]int
	for seed := range uint64(*aimMatches) {
		b, r := suspects(t, seed+1, 5*time.Minute, []bot.Style{
			bot.Honest, bot.Honest, bot.Honest, bot.Honest, bot.Honest, bot.Snapping, bot.Locking, bot.Assisted,
		})
		for style := range styles {
			bots[style], reported[style] = bots[style]+b[style], reported[style]+r[style]
		}
		t.Logf("styles %v: %v reported of %v", styles, reported, bots)
	}
}

// A modified client can press what it likes, and can change its own copy of anything.
func TestAmmunitionAndCooldownsAreTheServers(t *testing.T) {
	const length = 10 * time.Second
	m := start(t, workload.Config{Players: 1, Seed: 1, Net: reference, Prepare: func(_ int, b *bot.Bot, machine *sim.ClientConfig) {
		machine.Frame = func() {
			for _, p := range arena.Players.All(b.Client) {
				p.Ammo, p.FireWait, p.RocketWait = arena.MaxAmmo, 0, 0
			}
			arena.Pad.Set(b.Client, arena.Controls{Fire: true, Launch: true})
		}
	}})
	var shown, shots, rockets int
	arena.Shots.Receive(m.Players[0].Client, func(arena.Shot) { shown++ })
	arena.Fired.Handle(m.Room, func(arena.Verdict) { shots++ })
	arena.Exploded.Handle(m.Room, func(arena.Explosion) { rockets++ })
	m.World.Run(length)
	mostShots, mostRockets := arena.MaxAmmo+int(length.Seconds()/arena.AmmoTime), 1+int(length.Seconds()/arena.RocketTime)
	if shown < 10*shots || shots < mostShots/2 || shots > mostShots || rockets == 0 || rockets > mostRockets {
		t.Errorf("the cheat saw %d shots; the server ran %d of at most %d, and %d rockets of at most %d", shown, shots, mostShots, rockets, mostRockets)
	}
}
