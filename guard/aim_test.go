package guard_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/guard"
)

const frame = 1.0 / 60

// aimer is a model of a hand or of a cheat. Times are in seconds.
type aimer struct {
	reaction   float64 // median; each encounter's is log-normal about it
	anticipate float64 // chance of moving at once, having heard the enemy come
	bitTime    float64 // time for a flick, per bit of difficulty in Fitts's law; 0 is one frame
	scatter    float64 // error at the end of a flick, as a share of its length
	lag        float64 // age of what is seen while tracking
	tremor     float64 // radians
}

// play gives the aimer a number of encounters with an enemy that appears at a
// random bearing and range, and strafes. It returns the worst suspicion along
// the way, since a server may look at any time.
func (p aimer) play(random *rand.Rand, encounters int) guard.Suspicion {
	return p.playCoarsely(random, encounters, 1, 1)
}

// playCoarsely is play with the game reading the hand, and the server sampling, only
// once in so many steps of the model.
func (p aimer) playCoarsely(random *rand.Rand, encounters, frameEvery, sampleEvery int) (worst guard.Suspicion) {
	var drawn guard.AimSample
	var steps int
	var fired bool
	var stats guard.Aim
	var now time.Duration
	var aim, shake float64
	observe := func(s guard.AimSample) {
		now += time.Second / 60
		shake = 0.8*shake + 0.6*p.tremor*random.NormFloat64()
		s.Aim = guard.Heading(aim + shake)
		if steps, fired = steps+1, fired || s.Fired; steps%frameEvery == 0 {
			s.Fired, fired = fired || drawn.Fired, false
			drawn = s
		}
		if steps%sampleEvery == 0 {
			stats.Observe(now, drawn)
			drawn.Fired = false
		}
	}
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	for id := range encounters {
		for range max(frameEvery, sampleEvery) {
			observe(guard.AimSample{})
		}
		distance := between(5, 30)
		size, pace := 0.4/distance, 5/distance*frame
		bearings := []float64{aim + between(-0.9, 0.9)}
		for range int(between(1, 2.5) / frame) {
			if random.Float64() < frame/0.6 {
				pace = -pace
			}
			bearings = append(bearings, bearings[len(bearings)-1]+pace)
		}
		wait := p.reaction * math.Exp(0.25*random.NormFloat64())
		if random.Float64() < p.anticipate {
			wait = 0
		}
		lag := int(p.lag / frame)
		var flick, length, done float64
		for i, bearing := range bearings {
			// The enemy is where it was last seen, carried on at the speed it had.
			seen := max(i-lag, 0)
			speed := bearings[seen] - bearings[max(seen-1, 0)]
			gap := bearings[seen] + speed*float64(i-seen) - aim
			if float64(i)*frame >= wait {
				if done >= length && math.Abs(gap) > 4*size {
					flick = gap * (1 + p.scatter*random.NormFloat64())
					length, done = max(math.Round(p.bitTime*math.Log2(1+math.Abs(gap)/(2*size))/frame), 1), 0
				}
				switch {
				case done < length:
					aim += flick*(minimumJerk((done+1)/length)-minimumJerk(done/length)) + speed
					done++
				case lag == 0:
					aim += gap
				default:
					aim += speed + 0.25*(gap-speed)
				}
			}
			observe(guard.AimSample{Target: uint64(id + 1), ToTarget: guard.Heading(bearing), Radius: size, Fired: length > 0 && done == length && flick != 0})
			if done == length {
				flick = 0 // one shot at the end of each flick
			}
		}
		if s := stats.Suspicion(); s.Score >= worst.Score {
			worst = s
		}
	}
	return worst
}

func minimumJerk(t float64) float64 { return t * t * t * (10 - 15*t + 6*t*t) }

func TestAimScoreOnSimulatedPlayers(t *testing.T) {
	players := 200
	if testing.Short() {
		players = 20
	}
	for _, test := range []struct {
		name        string
		aimer       aimer
		least, most float64 // share flagged
	}{
		{"casual", aimer{0.30, 0.05, 0.12, 0.12, 0.18, 0.006}, 0, 0},
		{"skilled", aimer{0.22, 0.15, 0.07, 0.07, 0.12, 0.003}, 0, 0},
		{"elite", aimer{0.16, 0.30, 0.04, 0.04, 0.07, 0.002}, 0, 0.01},
		{"snapping cheat", aimer{}, 1, 1},
		{"snapping cheat that waits", aimer{reaction: 0.25, lag: 0.12, tremor: 0.003}, 0.9, 1},
		{"smooth cheat that locks on", aimer{reaction: 0.22, bitTime: 0.07, tremor: 0.002}, 0.95, 1},
		// The known blind spot: a cheat that plays no better than the best people.
		{"cheat with an elite's limits", aimer{0.16, 0, 0.04, 0, 0.07, 0}, 0, 0.05},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		flagged, highest := 0, 0.0
		var beyond [3]float64
		for range players {
			s := test.aimer.play(random, 60)
			if _, ok := s.Violation(); ok {
				flagged++
			}
			highest = max(highest, s.Score)
			for m, e := range s.Evidence {
				beyond[m] += e.Beyond / float64(players)
			}
		}
		t.Logf("%-30s %3d of %d flagged, highest score %.2f, past each limit %.2f", test.name, flagged, players, highest, beyond)
		if share := float64(flagged) / float64(players); share < test.least || share > test.most {
			t.Errorf("%s: %v flagged, want %v to %v", test.name, share, test.least, test.most)
		}
	}
}

func TestSlowTicksAndFramesMakeNobodyASuspect(t *testing.T) {
	elite, cheat := aimer{0.16, 0.30, 0.04, 0.04, 0.07, 0.002}, aimer{}
	for _, every := range [][2]int{{1, 3}, {1, 6}, {6, 6}, {6, 1}, {6, 3}, {4, 1}, {4, 3}, {3, 1}, {2, 1}, {1, 12}} {
		random, flagged := rand.New(rand.NewPCG(1, 2)), 0
		for range 20 {
			if _, ok := elite.playCoarsely(random, 60, every[0], every[1]).Violation(); ok {
				flagged++
			}
		}
		_, caught := cheat.playCoarsely(random, 60, every[0], every[1]).Violation()
		if flagged > 0 || !caught {
			t.Errorf("%d frames and %d samples a second: %d of 20 people flagged; the cheat caught: %v", 60/every[0], 60/every[1], flagged, caught)
		}
	}
}

func TestAimEvidence(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	want(t, "score after nine perfect encounters", aimer{}.play(random, 9).Score, 0)
	s := aimer{reaction: 0.22, bitTime: 0.07}.play(random, 60)
	v, _ := s.Violation()
	want(t, v.String(), v.Kind == guard.SuspectAim && strings.HasPrefix(v.Detail, "time on target"), true)
	want(t, "snap score", s.Evidence[guard.SnapSpeed].Score, 0)
	want(t, "reaction score", s.Evidence[guard.ReactionTime].Score, 0)
	want(t, "instant reaction", aimer{}.play(random, 60).Evidence[guard.ReactionTime].Score, 1)
}

func TestAimIgnoresWhatShowsNothing(t *testing.T) {
	ahead, aside := guard.Heading(0), guard.Heading(1)
	for name, sample := range map[string]func(i int) (time.Duration, guard.AimSample){
		"a held corner": func(i int) (time.Duration, guard.AimSample) {
			return tick, guard.AimSample{Aim: ahead, Target: uint64(i / 50 % 2), ToTarget: ahead, Radius: 0.02}
		},
		"a turn during a stall": func(i int) (time.Duration, guard.AimSample) {
			if i%10 == 0 {
				return tick, guard.AimSample{Aim: aside}
			}
			return time.Duration(1+20*min(i%10, 2)%40) * tick, guard.AimSample{Aim: ahead, Target: 1, ToTarget: ahead, Radius: 0.02}
		},
		"junk": func(i int) (time.Duration, guard.AimSample) {
			return tick, guard.AimSample{Aim: guard.Vec{math.NaN()}, Target: uint64(i % 3), Radius: math.Inf(1)}
		},
	} {
		var a guard.Aim
		var now time.Duration
		for i := range 5000 {
			dt, s := sample(i)
			now += dt
			a.Observe(now, s)
		}
		if got := a.Suspicion(); got.Score != 0 || !slices.Equal(got.Evidence, new(guard.Aim).Suspicion().Evidence) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
