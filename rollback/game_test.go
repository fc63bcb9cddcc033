package rollback

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

type pad struct {
	X    int8 `wire:"range=-80..80"`
	Hold bool `wire:"button"`
	Tap  bool `wire:"pulse"`
}

// board remembers every input that it was ever given, in Mix.
type board struct {
	Mix     uint64
	Runners [MaxPlayers]struct {
		X, Taps, Presses int32
		Held             bool
	}
}

func stepBoard(b *board, f *Frame[pad]) {
	b.Mix = b.Mix*31 + f.Absent
	for player, in := range f.Inputs {
		r := &b.Runners[player]
		r.X += int32(in.X)
		if in.Tap {
			r.Taps++
		}
		if in.Hold && !r.Held {
			r.Presses++
		}
		r.Held = in.Hold
		b.Mix = b.Mix*31 + uint64(r.X+r.Taps+r.Presses)
	}
}

var race = Game[board, pad]{Name: "race", Init: func(b *board, m Match) { b.Mix = m.Seed }, Step: stepBoard}

// node is a session under test, with all that it has reported.
type node[S, I any] struct {
	*Session[S, I]
	*port
	input   func() I
	hashes  map[uint64]uint64
	changes []string
	desyncs []*Desync
	quiet   bool // it notes no hashes, as that allocates
}

func join[S, I any](n *network, game Game[S, I], config Config, input func() I) *node[S, I] {
	n.t.Helper()
	session, err := New(game, config)
	if err != nil {
		n.t.Fatal(err)
	}
	p := &node[S, I]{Session: session, input: input, hashes: map[uint64]uint64{}}
	inputs := make([]I, len(session.local))
	// Each name stands for a saved identity.
	p.port = n.attach(session, "key of "+config.Name, func() {
		for i := range inputs {
			inputs[i] = p.input()
		}
		dropped := session.stats.Dropped
		_ = session.Update(inputs...)
		if session.stats.Dropped > dropped {
			maps.DeleteFunc(p.hashes, func(frame, _ uint64) bool { return frame >= session.Agreed() })
		}
	})
	session.OnConfirm(func(f *Frame[I], hash uint64) {
		if !p.quiet {
			p.hashes[f.Number] = hash
		}
	})
	session.OnLeave(func(player int, frame uint64, _ error) {
		p.changes = append(p.changes, fmt.Sprint(player, " left at ", frame))
	})
	session.OnRejoin(func(player int, frame uint64) { p.changes = append(p.changes, fmt.Sprint(player, " back at ", frame)) })
	session.OnDesync(func(d *Desync) { p.desyncs = append(p.desyncs, d) })
	return p
}

// restless changes its input about every other frame, so most guesses are wrong.
func restless(seed uint64) func() pad {
	r, in := rand.New(rand.NewPCG(seed, 7)), pad{}
	return func() pad {
		if r.IntN(2) == 0 {
			in.X = int8(r.IntN(161) - 80)
		}
		in.Hold, in.Tap = in.Hold != (r.IntN(30) == 0), r.IntN(40) == 0
		return in
	}
}

type racer = node[board, pad]

func joinRace(n *network, config Config) *racer {
	return join(n, race, config, restless(n.seed<<8+uint64(len(n.ports))))
}

func startRace(n *network, count int, config Config) (nodes []*racer) {
	config.Players = count
	for i := range count {
		config.Name = string(rune('A' + i))
		nodes = append(nodes, joinRace(n, config))
	}
	return nodes
}

func (p *node[S, I]) reaches(frame uint64) func() bool {
	return func() bool { return p.Confirmed() >= frame }
}

// agree checks that nodes are running, have confirmed a frame, and agree on every
// frame that two of them confirmed.
func agree[S, I any](t testing.TB, through uint64, nodes ...*node[S, I]) {
	t.Helper()
	all := map[uint64]uint64{}
	for _, p := range nodes {
		if _, ok := p.hashes[through]; !ok || p.Err() != nil || p.desyncs != nil {
			t.Fatalf("node %d is %v at frame %d, short of %d or with error %v or desyncs %v",
				p.id, p.Status(), p.Confirmed(), through, p.Err(), p.desyncs)
		}
		for frame, hash := range p.hashes {
			if other, ok := all[frame]; ok && other != hash {
				t.Fatalf("node %d differs at frame %d", p.id, frame)
			}
			all[frame] = hash
		}
	}
}
