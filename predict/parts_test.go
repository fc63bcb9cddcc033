package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire/predict"
)

var numberOps = predict.Ops[float64]{
	Shift:    func(dst, from, to *float64, weight float64) { *dst += (*to - *from) * weight },
	Distance: func(a, b *float64) float64 { return math.Abs(*a - *b) },
}

func errorAt(s *predict.Smoother[float64], now time.Duration) (e float64) {
	s.Apply(now, &e)
	return e
}

func TestErrorsFadeIndependently(t *testing.T) {
	s := predict.NewSmoother(numberOps, predict.DefaultEase())
	s.Correct(0, new(10.0), new(0.0))
	s.Correct(50*ms, new(2.0), new(0.0))
	near(t, "both", errorAt(s, 50*ms), 7)
	near(t, "the first is gone on time", errorAt(s, 100*ms), 1)
	want(t, "easing", s.Easing(149*ms), true)
	want(t, "easing", s.Easing(150*ms), false)
}

func TestManyCorrectionsNeverJump(t *testing.T) {
	s := predict.NewSmoother(numberOps, predict.DefaultEase())
	for now := time.Duration(0); now < time.Second; now += ms {
		before := errorAt(s, now)
		s.Correct(now, new(1.0), new(0.0))
		near(t, "drawn", errorAt(s, now), before+1)
	}
	near(t, "after the last ease", errorAt(s, 1100*ms), 0)
}

func TestSmallErrorsAddUpToASnap(t *testing.T) {
	s := predict.NewSmoother(numberOps, predict.Ease{Time: time.Second, SnapOver: 5})
	want(t, "first snaps", s.Correct(0, new(3.0), new(0.0)), false)
	want(t, "second snaps", s.Correct(0, new(3.0), new(0.0)), true)
	want(t, "NaN snaps", s.Correct(0, new(math.NaN()), new(0.0)), true)
	want(t, "error", errorAt(s, 0), 0)
}

func TestAnglesEaseTheShortWay(t *testing.T) {
	p := newPredictor(t, config{Start: body{Facing: 3}})
	p.Reconcile(0, body{Facing: -3, Shots: 4}, 0)
	near(t, "facing", p.Drawn(25*ms).Facing, 3+(2*math.Pi-6)/4)
	want(t, "a field that does not blend", p.Drawn(25*ms).Shots, 4)
}
