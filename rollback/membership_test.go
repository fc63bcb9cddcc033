package rollback

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/replay"
)

func TestScenarioOneOfFourLeaves(t *testing.T) {
	for _, c := range []struct {
		name    string
		last    [3]int64 // the last of D's frames that A, B and C get
		bDies   bool
		bTellsA bool
		want    string
	}{
		{"uneven", [3]int64{100, 103, 98}, false, false, "3 left at 104"},
		{"caught up", [3]int64{103, 103, 103}, false, false, "3 left at 104"},
		{"B dies having told A", [3]int64{100, 103, 98}, true, true, "3 left at 104"},
		{"B dies having told nobody", [3]int64{100, 103, 98}, true, false, "3 left at 101"},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := newNetwork(t, "rtt=60ms")
			nodes := startRace(n, 4, Config{Delay: new(2)})
			// Its ID makes B its source, which knows the most and may die.
			watcher := joinRace(n, Config{Spectator: true})
			a, b, cee, d := nodes[0], nodes[1], nodes[2], nodes[3]
			n.until(5*time.Second, "D's last input", func() bool {
				have := int64(0)
				if d.Status() == Playing {
					have = d.timeline.tracks[3].have
				}
				for i, last := range c.last {
					d.muted[nodes[i].id] = have > last
				}
				return have > 103
			})
			if d.kill(200 * time.Millisecond); watcher.watcher.source != b.id {
				t.Fatalf("the spectator is fed by node %d", watcher.watcher.source)
			}
			n.run(190 * time.Millisecond)
			for i, last := range c.last {
				if got := nodes[i].timeline.tracks[3].have - 1; got != last {
					t.Fatalf("node %d has D's inputs through %d, want %d", i, got, last)
				}
			}
			survivors := []*racer{a, cee, watcher, b}
			if c.bDies {
				b.muted[cee.id], b.muted[a.id], survivors = true, !c.bTellsA, survivors[:3]
				n.run(100 * time.Millisecond)
				b.kill(200 * time.Millisecond)
			}
			n.run(11 * time.Second)
			agree(t, 600, survivors...)
			for _, p := range survivors {
				if !slices.Contains(p.changes, c.want) || !slices.Equal(p.changes, a.changes) {
					t.Errorf("node %d saw %q and A saw %q, want %q", p.id, p.changes, a.changes, c.want)
				}
			}
		})
	}
}

func TestScenarioRejoin(t *testing.T) {
	for name, noticed := range map[string]time.Duration{
		"with a goodbye": 50 * time.Millisecond, "in silence, with a short timeout": 400 * time.Millisecond, "in silence": 5 * time.Second,
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, reference)
			var files [2]bytes.Buffer
			a := joinRace(n, Config{Players: 3, Name: "A", Record: &files[0]})
			b, c := joinRace(n, Config{Name: "B"}), joinRace(n, Config{Name: "C"})
			n.until(20*time.Second, "frame 1000", c.reaches(1000))
			player, before := c.Player(0), [2]uint64{a.Stats().Stalled, b.Stats().Stalled}
			c.kill(noticed)
			n.run(10 * time.Second)

			back := joinRace(n, Config{Name: "C", Record: &files[1]})
			took := n.until(3*time.Second, "C's return", func() bool { return len(back.changes) == 1 && len(a.changes) == 2 })
			n.run(3 * time.Second)
			stalled := max(a.Stats().Stalled-before[0], b.Stats().Stalled-before[1])
			t.Logf("back in %v, with %d frames stalled", took, stalled)
			allowed := uint64(30)
			if noticed > time.Second {
				allowed = 60
			}
			if stalled > allowed || back.Player(0) != player || !slices.Equal(a.changes, b.changes) || back.changes[0] != a.changes[1] {
				t.Errorf("C is player %d; A saw %q, B %q and C %q", back.Player(0), a.changes, b.changes, back.changes)
			}
			n.until(90*time.Second, "frame 5000", a.reaches(5050))
			agree(t, 5000, a, b, back)
			for i, p := range []*racer{a, back} {
				if err := p.Session.Close(); err != nil {
					t.Fatal(err)
				}
				recording, err := replay.NewReader(&files[i])
				if err != nil {
					t.Fatal(err)
				}
				if _, hash, err := Verify(race, recording); err != nil || hash != p.hashes[p.Confirmed()-1] {
					t.Errorf("node %d's replay gives %x and %v", p.id, hash, err)
				}
			}
		})
	}
}

func TestAPlayerWhoStopsIsDroppedAndComesBack(t *testing.T) {
	for _, window := range []int{8, 0} {
		n := newNetwork(t, reference)
		nodes := startRace(n, 2, Config{Window: &window, InputTimeout: 2 * time.Second})
		n.run(2 * time.Second)
		nodes[0].pause(20 * time.Second)
		n.run(25 * time.Second)
		agree(t, nodes[1].Confirmed()-30, nodes...)
		if stats := nodes[0].Stats(); stats.Status != Playing || stats.Dropped != 1 || len(nodes[1].changes) != 2 {
			t.Errorf("window %d: it is %v after %d drops, and the other saw %q", window, stats.Status, stats.Dropped, nodes[1].changes)
		}
	}
}

func TestEndings(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 2, Config{})
	extra, watcher := joinRace(n, Config{Name: "late", InputTimeout: time.Second}), joinRace(n, Config{Spectator: true})
	n.run(8 * time.Second)
	if !errors.Is(extra.Err(), ErrFull) || watcher.Status() != Watching {
		t.Errorf("a third player got %v, and the spectator is %v", extra.Err(), watcher.Status())
	}
	for _, p := range nodes {
		_ = p.Session.Close()
	}
	n.run(2 * time.Second)
	if !errors.Is(watcher.Err(), ErrEnded) || !errors.Is(nodes[0].Update(pad{}), ErrLeft) {
		t.Errorf("the spectator got %v, and a closed session %v", watcher.Err(), nodes[0].Err())
	}

	n = newNetwork(t, "rtt=40ms")
	founder, guest := joinRace(n, Config{Players: 3}), joinRace(n, Config{})
	n.run(time.Second)
	_ = founder.Session.Close()
	if n.run(19 * time.Second); guest.Err() != nil {
		t.Errorf("a guest did not wait for its founder to come back: %v", guest.Err())
	}
	if n.run(2 * time.Second); !errors.Is(guest.Err(), ErrEnded) {
		t.Errorf("a guest whose founder left got %v", guest.Err())
	}
}

var churnSeeds = flag.Uint64("seeds", 30, "how many runs TestChurn makes")

// Nodes die, pause and return at random, often while the last change is being agreed.
func TestChurn(t *testing.T) {
	seeds := *churnSeeds
	if testing.Short() {
		seeds = 5
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, n := rand.New(rand.NewPCG(seed, 0)), newNetwork(t, "rtt=80ms,jitter=20ms,loss=10%,reorder=3%")
			n.seed = seed
			configs := make([]Config, 4)
			nodes := make([]*racer, len(configs))
			for i := range nodes {
				configs[i] = Config{
					Players: 5, Local: 1 + i/3, Name: fmt.Sprint(i), InputTimeout: 2 * time.Second,
					Window: new(r.IntN(3) * 4), Delay: new(r.IntN(6) - 1),
				}
				nodes[i] = joinRace(n, configs[i])
			}
			watcher := joinRace(n, Config{Spectator: true})
			n.run(2 * time.Second)
			anchor := r.IntN(len(nodes))
			for range 14 {
				n.run(time.Duration(r.IntN(1<<r.IntN(12))) * time.Millisecond)
				switch i := r.IntN(len(nodes)); {
				case i == anchor:
				case nodes[i].stopped:
					nodes[i] = joinRace(n, configs[i])
				case r.IntN(4) == 0:
					nodes[i].pause(time.Duration(r.IntN(1500)) * time.Millisecond)
				default:
					nodes[i].kill(time.Duration(r.IntN(300)) * time.Millisecond)
				}
			}
			for i, p := range nodes {
				if p.stopped {
					nodes[i] = joinRace(n, configs[i])
				}
			}
			n.until(20*time.Second, "everyone to play", func() bool {
				return !slices.ContainsFunc(nodes, func(p *racer) bool { return p.Status() != Playing || p.absent != 0 })
			})
			frame := nodes[anchor].Frame() + 30
			n.run(8 * time.Second)
			agree(t, frame, append(nodes, watcher)...)
			for _, p := range nodes {
				if stats := p.Stats(); stats.Refused+stats.Malformed > 0 {
					t.Errorf("node %d blamed an honest peer: %+v", p.id, stats)
				}
			}
		})
	}
}

// What a dropped node said before it knew can reach a player after it is back in.
func TestHashesFromAnEarlierStayAreNoDesync(t *testing.T) {
	n := newNetwork(t, "rtt=20ms")
	nodes := startRace(n, 3, Config{InputTimeout: time.Second, Delay: new(12)})
	a, b, c := nodes[0], nodes[1], nodes[2]
	n.until(5*time.Second, "frame 60", c.reaches(60))
	c.muted[a.id], c.muted[b.id] = true, true
	n.until(5*time.Second, "the drop", func() bool { return c.Stats().Dropped > 0 })
	clear(c.muted)
	c.linkMuted = b.id
	n.until(5*time.Second, "the return", func() bool { return b.members.active(2) && b.members.view.Seats[2].Since > 1 })
	c.linkMuted = 0
	n.run(3 * time.Second)
	for _, p := range nodes {
		if p.Status() != Playing || p.desyncs != nil {
			t.Errorf("node %d is %v, with desyncs %v", p.id, p.Status(), p.desyncs)
		}
	}
}
