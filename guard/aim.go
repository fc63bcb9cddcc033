package guard

import (
	"fmt"
	"math"
	"time"
)

// AimRules says what counts as beyond a person. The defaults suit a mouse and
// small targets; tune them on recordings of your own game.
type AimRules struct {
	// SnapSpeed, in radians a second, is too fast for a turn to stop dead on
	// its target, or to shoot as it gets there. The default is 10.
	SnapSpeed float64
	// Reaction is too soon to have reached a target that has just appeared.
	// The default is 150 ms.
	Reaction time.Duration
	// OnTarget is too large a share of the time to stay on a moving target.
	// The default is 0.95.
	OnTarget float64
	// Memory is about how many encounters the score covers: at least 20, and
	// by default 60.
	Memory int
}

// AimSample is where a player aimed on one tick, in the world as they saw it.
type AimSample struct {
	// Aim is the direction of the crosshair, of any length.
	Aim Vec
	// Target identifies the visible enemy that is nearest the crosshair, and
	// is 0 if there is none.
	Target uint64
	// ToTarget runs from the player's eye to the middle of that enemy, and
	// Radius is the enemy's size in the same units.
	ToTarget Vec
	Radius   float64
	// Fired is whether the player shot on this tick.
	Fired bool
}

// Heading returns the direction of an angle in radians, for games in 2D.
func Heading(angle float64) Vec { return Vec{math.Cos(angle), math.Sin(angle)} }

const (
	sampleGap    = 250 * time.Millisecond // a longer silence says nothing of how the aim moved
	coarseTurn   = 75 * time.Millisecond  // a turn averaged over longer does not show how it ended
	settleTime   = 50 * time.Millisecond  // staying this long is stopping, not sweeping past
	trackingTime = 500 * time.Millisecond // the least tracking that is judged
	longestTrack = 2 * time.Second        // longer tracking is judged in parts
	fewestLooks  = 10                     // at a track; luck alone can put fewer all on target
)

// Aim gathers statistics on one player's aim. They are grounds for a person to
// look, and no more: nothing in this package punishes a score. The zero value
// is ready to use.
type Aim struct {
	Rules AimRules

	previous AimSample
	last     moment
	// turnedAt is when the aim last changed, and turnGap how long after the change before.
	turnedAt, turnGap time.Duration
	encounter         encounter
	tallies           [measures]tally
}

// encounter is the time for which one enemy stays the target.
type encounter struct {
	start    time.Duration // the last sample without it, since it may have appeared just after
	surprise bool          // no enemy was in sight before it, so start is a stimulus
	distant  bool          // the aim began well away from the target
	arrival  moment        // when the aim came on target, if it is on it
	speed    float64       // of the turn that arrived, or NaN if that is unknown
	settled  bool

	tracked, onTarget time.Duration
	looks             int
	travel            float64 // of the target while tracked, in its own radii
}

// Observe adds a sample. Call it on every tick with fresh input; leave out
// ticks for which the input was guessed. The time between samples counts in the
// player's favour, so 20 Hz or more catches the most.
func (a *Aim) Observe(now time.Duration, s AimSample) {
	dt := a.last.advance(now)
	previous := a.previous
	a.previous = s
	turnTime := dt
	if s.Aim != previous.Aim {
		// Frames that are slower than the samples move the aim in steps. Two long gaps in
		// a row mean that, where one may be a hand at rest.
		gap := now - a.turnedAt
		turnTime, a.turnedAt, a.turnGap = max(dt, min(gap, a.turnGap)), now, gap
	}
	off, size := angleBetween(s.Aim, s.ToTarget), math.Asin(min(s.Radius/length(s.ToTarget), 1))
	if math.IsNaN(off) || !(size > 0) {
		s.Target, a.previous.Target = 0, 0
	}
	e := &a.encounter
	if continuous := dt > 0 && dt <= sampleGap; !continuous || s.Target != previous.Target {
		a.endTracking()
		before := angleBetween(previous.Aim, s.ToTarget)
		*e = encounter{start: now - dt, surprise: continuous && previous.Target == 0, distant: continuous && before > 3*size}
		previous.ToTarget = s.ToTarget
	}
	if s.Target == 0 {
		return
	}
	switch on := off <= size; {
	case e.settled:
		e.tracked, e.looks = e.tracked+dt, e.looks+1
		e.travel += angleBetween(previous.ToTarget, s.ToTarget) / size
		if on {
			e.onTarget += dt
		}
		if e.tracked >= longestTrack {
			a.endTracking()
		}
	case !on:
		e.arrival = moment{}
	default:
		if !e.arrival.set {
			e.arrival, e.speed = moment{now, true}, math.NaN()
			if turnTime <= coarseTurn {
				e.speed = angleBetween(previous.Aim, s.Aim) / turnTime.Seconds()
			}
		}
		if s.Fired || now-e.arrival.at >= settleTime {
			a.settle()
		}
	}
}

func (a *Aim) settle() {
	e := &a.encounter
	if e.settled = true; !e.distant {
		return
	}
	if !math.IsNaN(e.speed) {
		a.count(SnapSpeed, e.speed, e.speed > orDefault(a.Rules.SnapSpeed, 10))
	}
	if reaction := e.arrival.at - e.start; e.surprise {
		a.count(ReactionTime, reaction.Seconds(), reaction < orDefault(a.Rules.Reaction, 150*time.Millisecond))
	}
}

func (a *Aim) endTracking() {
	e := &a.encounter
	// Anyone can stay on a target that hardly moves for its size.
	if e.tracked >= trackingTime && e.looks >= fewestLooks && e.travel >= 6*e.tracked.Seconds() {
		share := float64(e.onTarget) / float64(e.tracked)
		a.count(TimeOnTarget, share, share > orDefault(a.Rules.OnTarget, 0.95))
	}
	e.tracked, e.onTarget, e.looks, e.travel = 0, 0, 0, 0
}

// angleBetween is NaN if either direction is zero or not finite.
func angleBetween(a, b Vec) float64 {
	lengthA, lengthB := length(a), length(b)
	for i := range a {
		a[i], b[i] = a[i]/lengthA, b[i]/lengthB
	}
	return 2 * math.Asin(min(length(minus(a, b))/2, 1))
}

// Measure is one of the statistics of [Aim].
type Measure uint8

// The measures.
const (
	SnapSpeed    Measure = iota // radians a second on arriving at a target
	TimeOnTarget                // share of the time on a moving target
	ReactionTime                // seconds from a target's appearing to being on it
	measures
)

// String returns the measure in words.
func (m Measure) String() string {
	if m >= measures {
		return fmt.Sprintf("measure %d", int(m))
	}
	return [measures]string{"snap speed", "time on target", "reaction time"}[m]
}

// tally holds sums in which older encounters count for less.
type tally struct{ samples, beyond, total float64 }

func (a *Aim) count(m Measure, value float64, beyond bool) {
	t, keep := &a.tallies[m], 1-1/float64(max(orDefault(a.Rules.Memory, 60), 20))
	*t = tally{float64(t.samples*keep) + 1, float64(t.beyond * keep), float64(t.total*keep) + value}
	if beyond {
		t.beyond++
	}
}

// Evidence is what one measure says.
type Evidence struct {
	Measure Measure
	Samples float64 // encounters, with older ones counting for less
	Mean    float64 // in the measure's unit
	Beyond  float64 // share of the samples that were past the rule's limit
	Score   float64 // from 0 to 1
}

// String describes the evidence on one line.
func (e Evidence) String() string {
	return fmt.Sprintf("%v: mean %.2f, %.0f%% of %.0f past the limit", e.Measure, e.Mean, 100*e.Beyond, e.Samples)
}

// suspectScore is the score from which a player is worth a look.
const suspectScore = 0.5

// Suspicion is a score from 0 to 1, with what it rests on. It is a ranking
// and not a probability.
type Suspicion struct {
	Score    float64
	Evidence []Evidence // indexed by Measure
}

// Suspicion returns the score so far. It stays low until there are enough
// encounters to rule out luck: a measure counts from its tenth. Coarse samples count in the player's
// favour. A reaction is timed from the last sample without the target, a turn is not judged
// if samples are over 75 ms apart, and nor is a track of fewer than ten samples.
func (a *Aim) Suspicion() (s Suspicion) {
	// The share of encounters in which a person may pass each limit, by luck or
	// by anticipation. The score runs from there to a share this much higher.
	honest := [measures]float64{SnapSpeed: 0.1, TimeOnTarget: 0.25, ReactionTime: 0.25}
	const damning, fewestSamples = 0.4, 10
	innocent := 1.0
	s.Evidence = make([]Evidence, measures)
	for m, t := range a.tallies {
		e := &s.Evidence[m]
		if e.Measure = Measure(m); t.samples > 0 {
			e.Samples, e.Mean, e.Beyond = t.samples, t.total/t.samples, t.beyond/t.samples
		}
		if t.samples >= fewestSamples {
			e.Score = min(max((lowerBound(e.Beyond, e.Samples)-honest[m])/damning, 0), 1)
		}
		innocent *= 1 - e.Score
	}
	s.Score = 1 - innocent
	return s
}

// lowerBound is the low end of Wilson's interval for a share of n samples, at
// three standard deviations.
func lowerBound(share, n float64) float64 {
	const z = 3
	spread := float64(z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n)))
	return (share + z*z/(2*n) - spread) / (1 + z*z/n)
}

// Violation returns the suspicion as a violation of kind [SuspectAim], with its
// strongest evidence, if the score is at least 0.5.
func (s Suspicion) Violation() (v Violation, ok bool) {
	if s.Score < suspectScore {
		return v, false
	}
	var strongest Evidence
	for _, e := range s.Evidence {
		if e.Score > strongest.Score {
			strongest = e
		}
	}
	return Violation{Kind: SuspectAim, Detail: strongest.String(), Amount: s.Score, Limit: suspectScore}, true
}
