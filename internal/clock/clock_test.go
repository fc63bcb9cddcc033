package clock_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
)

const ms = time.Millisecond

func Example() {
	var sync clock.Sync
	sync.Add(0, 1050*ms, 1060*ms, 110*ms)
	fmt.Println(sync.Offset())
	// Output: 1s
}

func TestSyncIgnoresOutliers(t *testing.T) {
	var sync clock.Sync
	for i := range 30 {
		sent, up := time.Duration(i)*time.Second, 40*ms
		if i%4 == 0 {
			up = 900 * ms
		}
		sync.Add(sent, sent+up+time.Hour, sent+up+time.Hour+5*ms, sent+up+45*ms)
	}
	sync.Add(100*time.Second, 0, time.Minute, 101*time.Second) // held longer than it took
	if sync.Offset() != time.Hour {
		t.Fatalf("offset %v", sync.Offset())
	}
}

func TestSyncsDoubtCoversTheTruthWhereMostAnswersAreHeldUp(t *testing.T) {
	var sync clock.Sync
	for i := range 30 {
		sent, down := time.Duration(i)*time.Second, 340*ms
		if i%4 == 0 {
			down = 40 * ms
		}
		sync.Add(sent, sent+40*ms+time.Hour, sent+40*ms+time.Hour, sent+40*ms+down)
	}
	if sync.Offset() != time.Hour-150*ms || sync.Doubt() != 150*ms {
		t.Fatalf("offset %v, and doubt %v", sync.Offset(), sync.Doubt())
	}
}

func TestTimelineRunsEachTickWhenItIsDue(t *testing.T) {
	var line, parsed clock.Timeline
	line.Set(0, 1<<32-100, 60)
	line.Set(time.Second, line.Position(time.Second), 0)
	line.Set(3*time.Second, line.Position(3*time.Second), 15)
	if err := parsed.Parse(line.Append(nil)); err != nil {
		t.Fatal(err)
	}
	for tick := uint64(1<<32 - 99); tick < 1<<32+200; tick++ {
		due, ok := parsed.Due(tick)
		if !ok || clock.Whole(line.Position(due)) != tick || clock.Whole(line.Position(due-ms)) != tick-1 {
			t.Fatalf("tick %d due at %v, %v: position %f", tick, due, ok, line.Position(due))
		}
	}
	line.Set(4*time.Second, line.Position(4*time.Second), 0)
	if due, ok := line.Due(1<<32 + 100); ok {
		t.Fatalf("a tick beyond the pause is due at %v", due)
	}
}

func TestTransitRecoversFromAStall(t *testing.T) {
	var transit clock.Transit
	rng := rand.New(rand.NewPCG(1, 2))
	add := func(n int, base time.Duration) {
		for range n {
			transit.Add(base + time.Duration(rng.IntN(20))*ms)
		}
	}
	add(200, 40*ms)
	if got := transit.Slow(); got < 59*ms || got > 63*ms {
		t.Fatalf("steady: %v", got)
	}
	add(24, 4*time.Second)
	if got := transit.Slow(); got > 60*ms+clock.MaxSpread {
		t.Fatalf("in a short stall: %v", got)
	}
	add(128, 4*time.Second)
	add(16, 40*ms)
	if got := transit.Slow(); got > 63*ms {
		t.Fatalf("after the stall: %v", got)
	}
}

func TestSpares(t *testing.T) {
	for loss, want := range map[float64]int{0: 0, 0.01: 1, 0.05: 2, 0.2: 4, 0.9: 6, 1: 6} {
		if got := clock.Spares(loss, 0.0005, 6); got != want {
			t.Errorf("loss %v: %d spares, want %d", loss, got, want)
		}
	}
}

func TestFollowerEasesSmallErrorsAndJumpsLargeOnes(t *testing.T) {
	var follower clock.Follower
	before, _ := follower.Follow(0, 0)
	for now := 10 * ms; now <= 3*time.Second; now += 10 * ms {
		followed, jumped := follower.Follow(now, 60*ms)
		if speed := float64(followed-before) / float64(10*ms); jumped || math.Abs(speed-1) > 0.0401 {
			t.Fatalf("at %v: speed %f, jumped %v", now, speed, jumped)
		}
		before = followed
	}
	if gap := 60*ms - follower.Offset(); gap.Abs() > ms {
		t.Fatalf("still %v short", gap)
	}
	if _, jumped := follower.Follow(3010*ms, 2*time.Second); !jumped || follower.Offset() != 2*time.Second {
		t.Fatalf("no jump: offset %v", follower.Offset())
	}
}

func FuzzTimeline(f *testing.F) {
	var line clock.Timeline
	line.Set(time.Second, 10, 60)
	f.Add(line.Append(nil), int64(5))
	f.Fuzz(func(t *testing.T, b []byte, at int64) {
		var line clock.Timeline
		if line.Parse(b) != nil {
			return
		}
		if p := line.Position(time.Duration(at)); !(p >= 0 && p <= 1<<48) {
			t.Fatalf("position %f", p)
		}
		line.Due(uint64(at))
	})
}

func TestAStandingQueueOnTheWayBackIsDoubted(t *testing.T) {
	var sync clock.Sync
	for i := range 20 {
		sent, back := time.Duration(i)*time.Second, 2000*ms
		if i == 0 {
			back = 40 * ms
		}
		sync.Add(sent, sent+40*ms+time.Hour, sent+40*ms+time.Hour, sent+40*ms+back)
	}
	if sync.Offset()+sync.Doubt() != time.Hour {
		t.Errorf("offset %v, and doubt %v", sync.Offset(), sync.Doubt())
	}
}
