package rollback

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/fixed"
)

func TestScenarioSpectatorFallsBehind(t *testing.T) {
	for pause, limit := range map[time.Duration]time.Duration{5 * time.Second: 3 * time.Second, 2 * time.Minute: 3 * time.Second} {
		n := newNetwork(t, "rtt=100ms")
		nodes := startRace(n, 2, Config{})
		watcher := joinRace(n, Config{Spectator: true})
		n.run(8 * time.Second)
		lag := func() int { return int(nodes[0].Frame() - watcher.Frame()) }
		normal := lag()
		watcher.pause(pause)
		n.run(pause)
		last := watcher.Frame()
		took := n.until(limit, "the spectator", func() bool {
			if ran := watcher.Frame() - last; ran > 4*maxCatchUp && pause < time.Minute {
				t.Fatalf("it ran %d frames in one update", ran)
			}
			last = watcher.Frame()
			return lag() <= normal+10
		})
		t.Logf("after %v away, it was back to its delay of %d frames in %v", pause, normal, took)
		n.run(time.Second)
		agree(t, watcher.Confirmed()-1, append(nodes, watcher)...)
		if stalled := nodes[0].Stats().Stalled + nodes[1].Stats().Stalled; stalled > 0 {
			t.Errorf("the players stalled for %d frames", stalled)
		}
	}
}

func TestScenarioSpectatorJoinsLate(t *testing.T) {
	type world struct {
		Board board
		Land  [12500]uint64
	}
	game := Game[world, pad]{
		Init: func(w *world, m Match) {
			for i, r := 0, fixed.Rand(m.Seed); i < len(w.Land); i++ {
				w.Land[i] = r.Uint64()
			}
		},
		Step: func(w *world, f *Frame[pad]) {
			stepBoard(&w.Board, f)
			w.Land[w.Board.Mix%uint64(len(w.Land))]++
		},
	}
	late := uint64(36000)
	if testing.Short() {
		late = 300
	}
	n := newNetwork(t, "rtt=100ms,loss=5%")
	still := func() pad { return pad{X: 1} }
	a, b := join(n, game, Config{}, still), join(n, game, Config{}, still)
	n.until(11*time.Minute, "the match", a.reaches(late))
	a.input, b.input = restless(1), restless(2)
	before := a.Stats().Stalled + b.Stats().Stalled
	watcher := join(n, game, Config{Spectator: true}, nil)
	took := n.until(5*time.Second, "the spectator", func() bool { return watcher.Frame()+45 > a.Frame() })
	t.Logf("live in %v", took)
	n.run(5 * time.Second)
	agree(t, watcher.Confirmed()-1, a, b, watcher)
	if stalled := a.Stats().Stalled + b.Stats().Stalled - before; stalled > 0 || len(watcher.hashes) > 700 {
		t.Errorf("the players stalled for %d frames, and the spectator ran %d", stalled, len(watcher.hashes))
	}
}

func TestASpectatorCanFoundTheMatch(t *testing.T) {
	n := newNetwork(t, reference)
	founder := joinRace(n, Config{Spectator: true})
	nodes := startRace(n, 2, Config{})
	n.run(4 * time.Second)
	agree(t, 120, append(nodes, founder)...)
}
