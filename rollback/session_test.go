package rollback

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
)

func TestPeersAgreeWithAPlainRunOfTheirInputs(t *testing.T) {
	for _, window := range []int{8, 1, 0} {
		n := newNetwork(t, reference+",dup=2%,reorder=2%")
		var nodes []*racer
		for _, local := range []int{3, 1, 2, 1, 1} {
			nodes = append(nodes, joinRace(n, Config{Players: 8, Local: local, Window: &window}))
		}
		plain, hashes := board{Mix: n.seed}, nodes[0].hashes
		nodes[0].hooks.confirm = nil // its hashes come from a plain loop instead
		nodes[0].OnConfirm(func(f *Frame[pad], _ uint64) {
			stepBoard(&plain, f)
			hashes[f.Number], _ = Hash(&plain)
		})
		n.run(12 * time.Second)
		agree(t, 550, nodes...)
		stats := nodes[1].Stats()
		if slices.Max(stats.Depths[window+1:]) > 0 || window == 8 && stats.Rollbacks < 100 || window == 0 && *nodes[1].timeline.saved[0].(*board) != (board{}) {
			t.Errorf("window %d: %+v", window, stats)
		}
		for player, runner := range plain.Runners {
			if runner.Taps == 0 {
				t.Errorf("window %d: player %d never tapped", window, player)
			}
		}
	}
}

type order struct{ Unit, Target uint16 }

type commands struct {
	Orders []order `wire:"max=1000"`
}

// campaign is a state with its own methods.
type campaign struct {
	Given [2][]order
	Gold  map[string]int
}

func (c *campaign) MarshalBinary() ([]byte, error) { return json.Marshal(c) }
func (c *campaign) UnmarshalBinary(b []byte) error {
	*c = campaign{}
	return json.Unmarshal(b, c)
}

var war = Game[campaign, commands]{TickRate: 10, Step: func(c *campaign, f *Frame[commands]) {
	for player, in := range f.Inputs {
		c.Given[player] = append(c.Given[player], in.Orders...)
	}
}}

func TestOrdersAreNeverDroppedOrRepeated(t *testing.T) {
	for _, window := range []int{0, 2} {
		n, r := newNetwork(t, reference+",blackout=4s+2s"), rand.New(rand.NewPCG(1, 1))
		var given, reused []order
		a := join(n, war, Config{Window: &window}, func() commands {
			reused = reused[:0]
			if n.now > time.Second && n.now < 8*time.Second && r.IntN(8) == 0 {
				// Some are too large for any packet.
				for range 1 + r.IntN(3) + 400*(r.IntN(20)/19) {
					reused = append(reused, order{uint16(len(given) + len(reused)), 7})
				}
			}
			given = append(given, reused...)
			return commands{reused}
		})
		b := join(n, war, Config{Window: &window}, func() commands { return commands{} })
		n.run(14 * time.Second)
		agree(t, 90, a, b)
		if got := b.State().Given[0]; !slices.Equal(got, given) || len(given) < 400 {
			t.Errorf("window %d: %d orders arrived of %d", window, len(got), len(given))
		}
	}
}

func TestAFullOrderQueueSaysSo(t *testing.T) {
	s, _ := New(war, Config{Offline: &Offline{Clock: func() time.Duration { return 0 }}})
	in := commands{make([]order, 501)} // no two fit in one frame
	for range 1 + maxOrders {
		if err := s.Update(in, in); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Update(in, in); !errors.Is(err, ErrTooManyOrders) || s.Err() != nil {
		t.Errorf("got %v, and the session %v", err, s.Err())
	}
}

func TestEffectsFireOnceAndAreCancelled(t *testing.T) {
	game := race
	game.Step = func(b *board, f *Frame[pad]) {
		stepBoard(b, f)
		for player, in := range f.Inputs {
			if in.X > 60 {
				f.Emit(1, player, int(f.Number))
			}
		}
	}
	n := newNetwork(t, reference)
	a, b := join(n, game, Config{Delay: new(0)}, restless(1)), join(n, game, Config{Delay: new(0)}, restless(2))
	sounding, real, cancels := map[uint64]Effect{}, 0, 0
	a.OnEffect(func(e Effect) { sounding[e.ID] = e })
	a.OnCancel(func(e Effect) {
		if sounding[e.ID] != e {
			t.Errorf("%+v was cancelled, but is not sounding", e)
		}
		delete(sounding, e.ID)
		cancels++
	})
	a.OnConfirm(func(f *Frame[pad], _ uint64) {
		for _, in := range f.Inputs {
			if in.X > 60 {
				real++
			}
		}
	})
	n.run(10 * time.Second)
	a.input, b.input = func() pad { return pad{} }, func() pad { return pad{} }
	if n.run(3 * time.Second); len(sounding) != real || real < 50 || cancels < 20 {
		t.Errorf("%d effects stand after %d cancels, and %d happened", len(sounding), cancels, real)
	}
}

func TestAnEffectMovedByARollbackIsNotFiredAgain(t *testing.T) {
	var e effects
	e.note([]Effect{{Kind: 1, Frame: 10}, {Kind: 2, Frame: 10}})
	e.undo(9)
	e.note([]Effect{{Kind: 1, Frame: 12}, {Kind: 2, Frame: 15}})
	e.finishRollback()
	if len(e.fired) != 3 || !slices.Equal(e.cancelled, []Effect{{Kind: 2, Frame: 10, ID: 2}}) {
		t.Errorf("fired %v and cancelled %v", e.fired, e.cancelled)
	}
}

func TestTheGamesOwnPrediction(t *testing.T) {
	game := race
	game.Predict = func(guess *pad, _ *board, _ int) { guess.X = -guess.X }
	n := newNetwork(t, "rtt=100ms")
	var a, b *racer
	a = join(n, game, Config{Delay: new(0)}, func() pad { return pad{} })
	b = join(n, game, Config{Delay: new(0), Bridge: &bridge.Config{Mode: bridge.Off}}, func() pad { return pad{X: int8(b.Frame()%2)*2 - 1} })
	if n.run(5 * time.Second); a.Stats().Rollbacks > 3 || a.Confirmed() < 250 {
		t.Errorf("a perfect predictor had %d rollbacks in %d frames", a.Stats().Rollbacks, a.Confirmed())
	}
}

func TestFieldsThatAreNotSentDoNotReachTheStep(t *testing.T) {
	type input struct {
		X      float32 `wire:"range=0..1,step=1/4"`
		Camera int     `wire:"-"`
	}
	game := Game[float32, input]{Step: func(sum *float32, f *Frame[input]) { *sum += f.Inputs[0].X + float32(f.Inputs[0].Camera) }}
	n, in := newNetwork(t, "lan"), func() input { return input{0.3, 5} }
	a, b := join(n, game, Config{}, in), join(n, game, Config{}, in)
	n.run(time.Second)
	agree(t, 30, a, b)
}

func TestAnotherBuildIsToldWhatDiffers(t *testing.T) {
	n := newNetwork(t, reference)
	founder := joinRace(n, Config{})
	renamed, slow := race, race
	renamed.Name, slow.TickRate = "race 2", 30
	sessions := map[string]interface{ Err() error }{
		`"race 2"`:           join(n, renamed, Config{}, restless(1)),
		"60 frames a second": join(n, slow, Config{}, restless(1)),
		"input type":         join(n, Game[board, int]{Name: "race", Step: func(*board, *Frame[int]) {}}, Config{}, func() int { return 0 }),
		"state type":         join(n, Game[int, pad]{Name: "race", Step: func(*int, *Frame[pad]) {}}, Config{}, restless(1)),
	}
	right := joinRace(n, Config{})
	n.run(3 * time.Second)
	for want, s := range sessions {
		if !errors.Is(s.Err(), ErrVersionMismatch) || !strings.Contains(s.Err().Error(), want) {
			t.Errorf("got %v, want a mismatch that names %s", s.Err(), want)
		}
	}
	agree(t, 60, founder, right)
}

func TestNewNamesTheMistake(t *testing.T) {
	type world struct{ Units [3]struct{ Path *int } }
	_, err := New(Game[world, pad]{Step: func(*world, *Frame[pad]) {}}, Config{})
	if err == nil || !strings.Contains(err.Error(), "Units[0].Path") {
		t.Errorf("a state with a pointer gave %v", err)
	}
	for want, config := range map[string]Config{
		"Players": {Players: 9}, "Local": {Players: 2, Local: 3}, "Window": {Window: new(-1)},
		"Delay": {Delay: new(61)}, "Spectator": {Spectator: true, Local: 1}, "Clock": {Offline: &Offline{}},
	} {
		if _, err := New(race, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestHandlersAddUp(t *testing.T) {
	var now time.Duration
	s, err := New(race, Config{Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	var order string
	for _, name := range []string{"a", "b"} {
		s.OnConfirm(func(*Frame[pad], uint64) { order += name })
	}
	for ; s.Confirmed() < 2 && s.Update(pad{}, pad{}) == nil; now += time.Millisecond {
		continue
	}
	if order != "abab" {
		t.Errorf("over two frames the handlers ran as %q", order)
	}
}

func TestEffectsPastTheLimitAreCounted(t *testing.T) {
	game := race
	game.Step = func(_ *board, f *Frame[pad]) {
		for i := range maxEffects + 3 {
			f.Emit(i, 0, 0)
		}
	}
	var now time.Duration
	s, err := New(game, Config{Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	for ; s.Frame() < 5; now += tick {
		_ = s.Update(pad{}, pad{})
	}
	if got := s.Stats().EffectsDropped; got != 3*s.Frame() {
		t.Errorf("%d were dropped in %d frames", got, s.Frame())
	}
}
