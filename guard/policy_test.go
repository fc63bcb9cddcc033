package guard_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire/guard"
)

// offend repeats a violation for ten minutes, or until the kick.
func offend(p guard.Policy, kind guard.Kind, every time.Duration) (story string) {
	s := guard.Strikes{Policy: p}
	for now := time.Duration(0); now < 10*time.Minute; now += every {
		action := s.Add(now, guard.Violation{Kind: kind})
		if action != guard.Ignore {
			story += fmt.Sprintf("%v at %v;", action, now)
		}
		if action == guard.Kick {
			break
		}
	}
	return story
}

func TestPolicy(t *testing.T) {
	heavy := guard.Policy{Weights: map[guard.Kind]float64{guard.Other: 100, guard.SuspectAim: 100}}
	want(t, "forbidden", offend(guard.Policy{}, guard.Forbidden, ms), "warn at 0s;kick at 1.5s;")
	want(t, "flood", offend(guard.Policy{}, guard.RateExceeded, ms), "warn at 1.5s;kick at 5.5s;")
	want(t, "rare slips wear off", offend(guard.Policy{}, guard.Speed, 4*time.Second), "")
	want(t, "a slow link's shots", offend(guard.Policy{}, guard.ViewTime, ms), "")
	want(t, "the warning comes first", offend(heavy, guard.Other, ms), "warn at 0s;kick at 500ms;")
	want(t, "aim never counts", offend(heavy, guard.SuspectAim, ms), "")
	want(t, "never kick", offend(guard.Policy{NeverKick: true}, guard.Forbidden, ms), "warn at 0s;")
	want(t, "warned afresh", offend(guard.Policy{}, guard.Forbidden, 6*time.Minute), "warn at 0s;warn at 6m0s;")
	want(t, "unknown kind", offend(guard.Policy{}, 200, ms), "warn at 1.5s;kick at 5.5s;")
}

func TestABurstIsOneStrike(t *testing.T) {
	var s guard.Strikes
	for range 1000 {
		want(t, "action", s.Add(time.Hour, guard.Violation{Kind: guard.RateExceeded}), guard.Ignore)
	}
	want(t, "level", s.Level(time.Hour+time.Second), 0.75)
	want(t, "count", s.Count(guard.RateExceeded), 1000)
}

func TestLimiter(t *testing.T) {
	l := guard.Limiter{Rate: guard.Rate{PerSecond: 10, Burst: 5}}
	allowed := 0
	for now := time.Hour; now <= time.Hour+10*time.Second; now += ms {
		if l.Allow(now) {
			allowed++
		}
	}
	want(t, "allowed", allowed, 105)
	want(t, "refused", l.Refused(), 10001-105)
	want(t, "a clock that goes back", l.Allow(0) || l.Allow(time.Hour+10*time.Second), false)
	want(t, "silence saves only the burst", l.AllowN(2*time.Hour, 6), false)
	want(t, "bad costs", l.AllowN(2*time.Hour, -1) || l.AllowN(2*time.Hour, math.NaN()), false)
	want(t, "the whole burst", l.AllowN(2*time.Hour, 5), true)
	want(t, "no limit", new(guard.Limiter).AllowN(0, 1e9), true)

	l = guard.Limiter{Rate: guard.Rate{PerSecond: 60, Burst: 1}}
	for i := range time.Duration(6000) {
		l.Allow(i * time.Second / 60)
	}
	want(t, "refused at exactly the rate", l.Refused(), 0)
}
