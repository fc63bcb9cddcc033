package predict

import (
	"math"
	"time"
)

// Curve maps the share of an ease's time that has passed to the share of the
// error that is gone. It should run from 0 at 0 to 1 at 1.
type Curve func(t float64) float64

// Linear removes an error at a steady rate.
func Linear(t float64) float64 { return t }

// Smoothstep starts and ends gently.
func Smoothstep(t float64) float64 { return t * t * (3 - 2*t) }

// Ease says how a correction is shown.
type Ease struct {
	Time     time.Duration // how long an error takes to go; 0 snaps
	Curve    Curve         // nil is Linear
	SnapOver float64       // an error of a greater Distance snaps; 0 is no limit
}

// DefaultEase is linear, over a tenth of a second.
func DefaultEase() Ease { return Ease{Time: 100 * time.Millisecond} }

// maxErrors is how many corrections fade independently. Past it, a new one is
// merged with the one before.
const maxErrors = 8

// Smoother hides corrections. It keeps the error between what was predicted
// and what turned out true, and fades that, so the state that it is added to
// still answers input at once. Each error fades on its own schedule: a later
// one neither restarts nor delays it.
type Smoother[S any] struct {
	ops    Ops[S]
	ease   Ease
	errors []fading[S] // oldest first; those past the length keep their storage
	drawn  S
}

// fading is the error was - is. The two states are kept, not their difference,
// because S may not be able to hold a difference.
type fading[S any] struct {
	since   time.Duration
	was, is S
}

// NewSmoother returns a Smoother with no error.
func NewSmoother[S any](ops Ops[S], ease Ease) *Smoother[S] {
	return &Smoother[S]{ops: ops, ease: ease}
}

// SetEase changes the ease, for the errors that are fading too.
func (s *Smoother[S]) SetEase(ease Ease) { s.ease = ease }

// Correct records that the state for one moment, which had been was, turned
// out to be is. Apply then gives what it would have without the correction,
// and moves on from there. Correct reports whether the correction snapped.
func (s *Smoother[S]) Correct(now time.Duration, was, is *S) (snapped bool) {
	if !s.ops.differs(was, is) {
		return false
	}
	s.expire(now)
	if s.ease.Time <= 0 || s.ops.Shift == nil || s.tooFar(now, was, is) {
		s.Clear()
		return true
	}
	s.ops.copy(&s.drawn, was)
	switch n := len(s.errors); {
	case n == maxErrors:
		s.add(now, &s.drawn, &s.errors[n-1])
	case n < cap(s.errors):
		s.errors = s.errors[:n+1]
	default:
		s.errors = make([]fading[S], 1, maxErrors)
	}
	e := &s.errors[len(s.errors)-1]
	e.since = now
	s.ops.copy(&e.was, &s.drawn)
	s.ops.copy(&e.is, is)
	return false
}

// tooFar judges the whole error that would be on screen, not only the new part.
func (s *Smoother[S]) tooFar(now time.Duration, was, is *S) bool {
	if s.ops.Distance == nil {
		return false
	}
	s.ops.copy(&s.drawn, was)
	s.Apply(now, &s.drawn)
	distance := s.ops.Distance(&s.drawn, is)
	return !(distance <= math.MaxFloat64) || s.ease.SnapOver > 0 && distance > s.ease.SnapOver
}

// Apply adds what is left of the error to state, which should be a copy made
// for drawing.
func (s *Smoother[S]) Apply(now time.Duration, state *S) {
	s.expire(now)
	for i := range s.errors {
		s.add(now, state, &s.errors[i])
	}
}

func (s *Smoother[S]) add(now time.Duration, state *S, e *fading[S]) {
	gone := max(float64(now-e.since)/float64(s.ease.Time), 0)
	if s.ease.Curve != nil {
		gone = s.ease.Curve(gone)
	}
	s.ops.Shift(state, &e.is, &e.was, 1-gone)
}

func (s *Smoother[S]) expire(now time.Duration) {
	live := 0
	for i := range s.errors {
		if s.ease.Time > 0 && now-s.errors[i].since < s.ease.Time {
			if live != i {
				s.errors[live], s.errors[i] = s.errors[i], s.errors[live]
			}
			live++
		}
	}
	s.errors = s.errors[:live]
}

// Easing reports whether any error is left at now.
func (s *Smoother[S]) Easing(now time.Duration) bool {
	s.expire(now)
	return len(s.errors) > 0
}

// Clear drops the error, as after a teleport.
func (s *Smoother[S]) Clear() { s.errors = s.errors[:0] }
