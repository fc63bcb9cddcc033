package rollback

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

type squad struct {
	Units []uint8 `wire:"max=3"`
}

type plan struct {
	Moves  []squad `wire:"max=8"`
	Builds []uint8 `wire:"max=8"`
	Target uint8
}

// giveOrders gives the inputs between two ticks, and returns the frames that got any.
func giveOrders(t *testing.T, inputs ...plan) (frames string, err error) {
	t.Helper()
	var now time.Duration
	game := Game[struct{ N uint8 }, plan]{TickRate: 10, Step: func(_ *struct{ N uint8 }, f *Frame[plan]) {
		if in := f.Inputs[0]; len(in.Moves)+len(in.Builds) > 0 {
			frames += fmt.Sprint(in)
		}
	}}
	s, err := New(game, Config{Window: new(0), Delay: new(0), Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	_ = s.Update(plan{}, plan{})
	for _, in := range inputs {
		err = errors.Join(err, s.Update(in, plan{}))
	}
	for range 20 {
		now += 50 * time.Millisecond
		err = errors.Join(err, s.Update(plan{}, plan{}))
	}
	return frames, err
}

func TestOrdersGivenFasterThanTicksShareAFrame(t *testing.T) {
	move := func(units ...uint8) plan { return plan{Moves: []squad{{units}}} }
	build := func(target uint8, what ...uint8) plan { return plan{Builds: what, Target: target} }
	for _, c := range []struct {
		inputs []plan
		want   string
	}{
		{[]plan{move(1), move(2, 3), move(4)}, "{[{[1]} {[2 3]} {[4]}] [] 0}"},
		// Sharing must not change their order, their other fields, or pass the max.
		{[]plan{move(1), build(0, 2), move(3)}, "{[{[1]}] [] 0}{[] [2] 0}{[{[3]}] [] 0}"},
		{[]plan{build(1, 1), build(2, 2), build(2, 3)}, "{[] [1] 1}{[] [2 3] 2}"},
		{[]plan{build(0, 1, 2, 3, 4, 5), build(0, 6, 7, 8), build(0, 9)}, "{[] [1 2 3 4 5 6 7 8] 0}{[] [9] 0}"},
	} {
		before := fmt.Sprint(c.inputs)
		if got, err := giveOrders(t, c.inputs...); got != c.want || err != nil || fmt.Sprint(c.inputs) != before {
			t.Errorf("%s gave the frames %s and %v, want %s", before, got, err, c.want)
		}
	}
}

func TestAnOrderOverItsMaxIsRefusedWhole(t *testing.T) {
	for field, in := range map[string]plan{
		"Builds has length 9":        {Builds: make([]uint8, 9)},
		"Moves[].Units has length 4": {Moves: []squad{{}, {make([]uint8, 4)}}},
	} {
		if got, err := giveOrders(t, in); got != "" || !errors.Is(err, ErrTooManyOrders) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: the frames got %q, and the error is %v", field, got, err)
		}
	}
}

func TestAnInputThatNoFrameSawIsCounted(t *testing.T) {
	type order struct{ Mask uint64 }
	var now time.Duration
	seen := uint64(0)
	game := Game[int32, order]{TickRate: 10, Lockstep: true, Step: func(_ *int32, f *Frame[order]) { seen += f.Inputs[0].Mask }}
	s, err := New(game, Config{Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 700 {
		var in order
		if i%35 == 20 {
			in.Mask = 1
		}
		_ = s.Update(in, order{})
		now += tick
	}
	if missed := s.Stats().Missed; missed == 0 || missed+seen != 20 {
		t.Errorf("of 20 orders, %d were seen and %d counted as missed", seen, missed)
	}
}
