package guard_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/netsim"
)

const (
	ms   = time.Millisecond
	tick = 20 * ms
)

func want[T comparable](t *testing.T, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s = %v, want %v", what, got, expected)
	}
}

func TestSpeedAndTeleport(t *testing.T) {
	for name, test := range map[string]struct {
		rules    guard.MoveRules
		claim    float64 // in 100 ms
		position float64
		kind     guard.Kind // Other for none
	}{
		"at the tolerance":  {guard.MoveRules{Speed: 10}, 1.1, 1.1, guard.Other},
		"past it":           {guard.MoveRules{Speed: 10}, 1.11, 1.1, guard.Speed},
		"no tolerance":      {guard.MoveRules{Speed: 10, Tolerance: -1}, 1.05, 1, guard.Speed},
		"rejected":          {guard.MoveRules{Speed: 10, OnSpeed: guard.Reject}, 2, 0, guard.Speed},
		"teleport":          {guard.MoveRules{Speed: 10}, 10.1, 0, guard.Teleport},
		"teleport, clamped": {guard.MoveRules{Speed: 10, Jump: 3, OnTeleport: guard.Clamp}, 4, 1.1, guard.Teleport},
		"NaN":               {guard.MoveRules{Speed: 10}, math.NaN(), 0, guard.Malformed},
		"overflow":          {guard.MoveRules{Speed: 10, OnTeleport: guard.Clamp}, 1e300, 0, guard.Malformed},
		"rooted":            {guard.MoveRules{}, 0.1, 0, guard.Teleport},
	} {
		move := guard.NewMover(test.rules, guard.Vec{}).CheckTimed(0, 100*ms, guard.Vec{2: test.claim})
		want(t, name+": violated", move.Violated, test.kind != guard.Other)
		want(t, name+": kind", move.Violation.Kind, test.kind)
		if !(math.Abs(move.Position[2]-test.position) < 1e-9) {
			t.Errorf("%s: ends at %v, want %v", name, move.Position, test.position)
		}
	}
}

// Whatever a client claims and whenever it sends, no stretch of time takes it
// further than the top speed would, plus one backlog.
func TestNoScheduleOfClaimsGains(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		m := guard.NewMover(guard.MoveRules{Speed: 10, Slack: 0.1, OnTeleport: guard.Clamp}, guard.Vec{})
		var now time.Duration
		lowest := 0.0 // of distance less what time alone allows
		for range 300 {
			now += []time.Duration{0, ms, tick, 5 * time.Second}[random.IntN(31)/10]
			claim := guard.Vec{m.Position()[0] + random.ExpFloat64()}
			lowest = min(lowest, m.Position()[0]-11.011*now.Seconds())
			if random.IntN(2) == 0 {
				m.Check(now, claim)
			} else {
				m.CheckTimed(now, time.Duration(random.Int64N(int64(time.Second)))-100*ms, claim)
			}
			if gain := m.Position()[0] - 11.011*now.Seconds() - lowest; gain > 5.5+0.1+1e-3 {
				t.Fatalf("gained %v units", gain)
			}
		}
	}
}

func TestFastClockIsNamedAndGainsNothing(t *testing.T) {
	m, fast := guard.NewMover(guard.MoveRules{Speed: 10}, guard.Vec{}), 0
	var pace guard.Pace
	inputs := 0
	for now := time.Duration(0); now < time.Minute; now += tick / 2 {
		if m.CheckTimed(now, tick, guard.Vec{m.Position()[0] + 0.2}).Violation.Kind == guard.FastClock {
			fast++
		}
		if pace.Allow(now, tick) {
			inputs++
		}
	}
	want(t, "reported", fast > 5000, true)
	want(t, "distance is within the tolerance", m.Position()[0] < 11*60.6, true)
	want(t, "inputs of 6,000", inputs, 3000+25+2)
}

func TestStandingStillSavesNothingUp(t *testing.T) {
	m := guard.NewMover(guard.MoveRules{Speed: 10}, guard.Vec{})
	var now time.Duration
	for ; now < time.Minute; now += tick {
		m.CheckTimed(now, tick, guard.Vec{})
	}
	want(t, "dash", m.CheckTimed(now, tick, guard.Vec{0.3}).Violation.Kind, guard.Speed)
}

func TestPlaceGrantAndSlack(t *testing.T) {
	m := guard.NewMover(guard.MoveRules{Speed: 10}, guard.Vec{})
	m.Place(0, guard.Vec{100})
	want(t, "a move still in flight", m.CheckTimed(tick, tick, guard.Vec{0.2}), guard.Move{Position: guard.Vec{100}, Corrected: true})
	want(t, "once caught up", m.CheckTimed(2*tick, tick, guard.Vec{100.2}).Corrected, false)
	want(t, "grace is over", m.CheckTimed(3*tick, tick, guard.Vec{}).Violated, true)
	m.Grant(50)
	want(t, "knock-back", m.CheckTimed(4*tick, tick, guard.Vec{150}).Corrected, false)
	want(t, "used up", m.CheckTimed(5*tick, tick, guard.Vec{151}).Violated, true)

	m = guard.NewMover(guard.MoveRules{Speed: 1, Slack: 0.25}, guard.Vec{})
	for now := tick; now < 10*time.Second; now += tick {
		want(t, "rounded to eighths", m.CheckTimed(now, tick, guard.Vec{math.Round(now.Seconds()*8) / 8}).Corrected, false)
	}
}

// An honest player runs at top speed on a clock that is 100 ppm fast, and is
// told of each correction at once.
func TestHonestPlayersOnBadLinks(t *testing.T) {
	hours := 100
	if testing.Short() {
		hours = 1
	}
	const interval = 50 * ms
	for _, preset := range []string{"mobile", "awful"} {
		link := netsim.NewLink(netsim.MustParse(preset), netsim.Config{Seed: 1})
		rules := guard.MoveRules{Speed: 10}
		movers := [2]*guard.Mover{guard.NewMover(rules, guard.Vec{}), guard.NewMover(rules, guard.Vec{})}
		var strikes [2]guard.Strikes
		var newest uint64
		var packet [8]byte
		actions := map[guard.Action]int{}
		for seq := uint64(1); seq < uint64(time.Duration(hours)*time.Hour/interval); seq++ {
			now := time.Duration(seq) * (interval - interval/10000)
			binary.BigEndian.PutUint64(packet[:], seq)
			link.Push(now, packet[:])
			for data, at, ok := link.Pop(now); ok; data, at, ok = link.Pop(now) {
				got := binary.BigEndian.Uint64(data)
				if got <= newest {
					continue
				}
				elapsed := time.Duration(got-newest) * interval
				newest = got
				claim := func(i int) guard.Vec { return guard.Vec{movers[i].Position()[0] + 10*elapsed.Seconds()} }
				for i, move := range [2]guard.Move{movers[0].Check(at, claim(0)), movers[1].CheckTimed(at, elapsed, claim(1))} {
					if move.Violated {
						actions[strikes[i].Add(at, move.Violation)]++
					}
				}
			}
		}
		t.Logf("%s, %d hours, both checks: %v", preset, hours, actions)
		want(t, preset+" kicks", actions[guard.Kick], 0)
	}
}
