//go:build linux

// Package soak runs a server and a relay in a process of their own, under churn and junk
// on loopback, and checks that they leak nothing and that steady players are unharmed.
//
// After a fifth of the time and at the end, it waits up to 100 s for the server to come to rest. It fails if:
//
//   - goroutines or open files at rest are above their number at the start;
//   - the live heap grew by over 1 MiB between the two rests, or any of the three grew by a quarter under load;
//   - a steady player reconnects, or loses or reorders a message, or 2% of their inputs are late;
//   - a visitor cannot join or resume.
//
// Without -soak it makes only the checks that a busy machine cannot fail.
package soak

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

var duration = flag.Duration("soak", 0, "how long to soak, as 30m; without it a short run makes only the checks that load cannot fail")

const (
	sampleEvery = 5 * time.Second
	// settleTime is longer than any timeout after which the server lets a stranger go.
	settleTime = 100 * time.Second
	// filledAfter is when as many connections expire as arrive.
	filledAfter = 65 * time.Second

	// Pools and queues keep their peak, which one stall of the machine can raise by 700 KiB.
	// Over 30 minutes this slack comes to about 200 bytes for each visitor.
	heapSlack   = 1 << 20
	busySlack   = 1.25
	mostMissed  = 0.02
	tableHeader = "%8s %-8s %9s %10s %6s %8s %6s %6s %9s\n"
)

type soak struct {
	t       *testing.T
	life    context.Context
	server  *process
	minter  token.Minter
	timeout time.Duration // of silence; zero is the default
	began   time.Time

	activities  []*activity
	overheard   [64]atomic.Pointer[[]byte]
	badRequests [][]byte
	disordered  atomic.Uint32
}

// activity is one kind of churn or junk, which starts at a fixed rate.
type activity struct {
	name   string
	period time.Duration
	run    func(n int) error

	started      int
	done, failed atomic.Int64
	failure      atomic.Pointer[error]
}

func TestSoak(t *testing.T) {
	life, end := context.WithCancel(t.Context())
	defer end()
	s := &soak{t: t, life: life, minter: token.Minter{Key: token.NewKey()}, began: time.Now()}
	if *duration == 0 {
		s.timeout = testenv.Patience
	}
	s.server = startServer(t, setup{s.minter.Key, s.timeout}, end)
	s.minter.Endpoints = s.server.Endpoints
	if err := s.mintBadRequests(); err != nil {
		t.Fatal(err)
	}
	s.activities = []*activity{
		{name: "joins and leaves", period: 500 * time.Millisecond, run: s.joinAndLeave},
		{name: "clients that vanish", period: 2 * time.Second, run: s.joinAndVanish},
		{name: "resumes", period: 2 * time.Second, run: s.crashAndResume},
		{name: "relayed matches", period: 3 * time.Second, run: s.relayedMatch},
		{name: "bursts of junk", period: 200 * time.Millisecond, run: s.junkDatagrams},
		{name: "strangers' streams", period: 2 * time.Second, run: s.junkStream},
		{name: "stalled requests", period: time.Second, run: s.stalledRequest},
	}
	finish := s.playSteadily()
	fmt.Printf(tableHeader, "time", "phase", "heap KiB", "goroutines", "files", "sessions", "rooms", "relay", "dropped")
	start := s.print("start", s.server.sample(""))
	if *duration == 0 {
		s.churn(3 * time.Second)
	} else {
		s.checkForLeaks(start)
	}
	last := s.print("end", s.server.sample(""))
	finish()
	s.judge(start, last)
}

// checkForLeaks compares the server at rest after a fifth of the churn and after all of
// it, which shows small leaks. What is freed only at rest shows in the busy samples.
func (s *soak) checkForLeaks(start sample) {
	s.churn(*duration / 5)
	warm := s.settle(start)
	busy := s.churn(*duration - *duration/5)
	rested := s.settle(start)
	flat := rested.Heap <= warm.Heap+heapSlack
	if !flat {
		s.server.sample("heap")
	}
	s.check(flat, "the heap at rest went from %d to %d KiB", warm.Heap>>10, rested.Heap>>10)
	if busy = busy[min(len(busy), int(filledAfter/sampleEvery)):]; len(busy) < 9 {
		fmt.Println("skip  the run is too short to show a trend under load")
		return
	}
	for _, figure := range []struct {
		name string
		of   func(sample) int
	}{
		{"KiB of heap", func(s sample) int { return s.Heap >> 10 }},
		{"goroutines", func(s sample) int { return s.Goroutines }},
		{"files", func(s sample) int { return s.Files }},
	} {
		first, last := median(busy[:len(busy)/3], figure.of), median(busy[len(busy)-len(busy)/3:], figure.of)
		s.check(float64(last) <= busySlack*float64(first), "%s under load: %d in the first third, %d in the last", figure.name, first, last)
	}
}

func median(samples []sample, of func(sample) int) int {
	var values []int
	for _, s := range samples {
		values = append(values, of(s))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// churn runs every activity for a time, and waits for those that it started.
func (s *soak) churn(length time.Duration) (samples []sample) {
	ctx, stop := context.WithTimeout(s.life, length)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for _, a := range s.activities {
		running.Go(func() {
			for s.life.Err() == nil {
				n := a.started
				a.started++
				running.Go(func() { a.note(a.run(n)) })
				if !sleep(ctx, a.period) {
					return
				}
			}
		})
	}
	for printEvery := int(max(*duration/30/sampleEvery, 2)); sleep(ctx, sampleEvery); {
		if samples = append(samples, s.server.sample("")); len(samples)%printEvery == 0 {
			s.print("churn", samples[len(samples)-1])
		}
	}
	return samples
}

func (a *activity) note(err error) {
	if err == nil {
		a.done.Add(1)
		return
	}
	a.failed.Add(1)
	a.failure.CompareAndSwap(nil, &err)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// settle waits for the server to let go of everyone but the steady players, by itself.
func (s *soak) settle(start sample) (now sample) {
	rested := false
	for end := time.Now().Add(settleTime); !rested && time.Now().Before(end); {
		sleep(s.life, sampleEvery)
		now = s.server.sample("")
		rested = now.Goroutines <= start.Goroutines && now.Files <= start.Files &&
			now.Sessions <= start.Sessions && now.Rooms <= start.Rooms && now.RelayPeers <= start.RelayPeers
	}
	if s.print("rest", now); !rested {
		s.server.sample("goroutine")
	}
	s.check(rested, "at rest: %d goroutines and %d files, from %d and %d", now.Goroutines, now.Files, start.Goroutines, start.Files)
	return now
}

// playSteadily starts a player on each carrier and one through the relay. The function
// that it returns stops them, and checks how they fared.
func (s *soak) playSteadily() (finish func()) {
	hosted, guest, err := s.hostOnRelay("udp://")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = hosted.Close() })
	players, names := []*player{guest}, append([]string{"relay"}, carriers...)
	for _, carrier := range carriers {
		p, err := s.dial(s.dialer(carrier), token.Claims{Player: steadyRoom + "-" + carrier, Room: steadyRoom})
		if err != nil {
			s.t.Fatalf("%s: %v", carrier, err)
		}
		players = append(players, p)
	}
	all := func(is func(*player) bool) bool {
		return !slices.ContainsFunc(players, func(p *player) bool { return !is(p) && p.Err() == nil })
	}
	play := func(talk bool, done func() bool) {
		for ; !done() && s.life.Err() == nil; time.Sleep(time.Second / (2 * tickRate)) {
			for _, p := range players {
				p.frame(talk)
			}
		}
	}
	playUntil := func(talk bool, is func(*player) bool) {
		end := time.Now().Add(testenv.Patience)
		play(talk, func() bool { return all(is) || time.Now().After(end) })
	}
	playUntil(true, func(p *player) bool { return p.echoed > 2*tickRate })
	var stop atomic.Bool
	var playing sync.WaitGroup
	playing.Go(func() { play(true, stop.Load) })
	return func() {
		stop.Store(true)
		playing.Wait()
		playUntil(false, func(p *player) bool { return p.echoed == p.sent })
		for i, p := range players {
			resumes := p.Stats().Resumes
			s.check(p.Err() == nil && p.echoed == p.sent && p.sent > 0 && p.disordered == 0 && (resumes == 0 || *duration == 0),
				"steady on %s: %d of %d messages back, %d out of order, %d reconnects, error %v", names[i], p.echoed, p.sent, p.disordered, resumes, p.Err())
			p.Close()
		}
	}
}

func (s *soak) judge(start, last sample) {
	for _, a := range s.activities {
		s.check(a.done.Load() > 0 && a.failed.Load() == 0, "%s: %d, and %d failed", a.name, a.done.Load(), a.failed.Load())
		if err := a.failure.Load(); err != nil {
			fmt.Println("      the first with:", *err)
		}
	}
	s.check(s.disordered.Load() == 0, "visitors' messages out of order: %d", s.disordered.Load())
	s.check(last.Panics == 0 && last.Dropped > 0, "the server dropped %d bad packets, and %d rooms panicked", last.Dropped, last.Panics)
	if *duration > 0 {
		missed := last.Missed - start.Missed
		inputs := last.Inputs - start.Inputs + missed
		s.check(float64(missed) < mostMissed*float64(inputs), "steady players' inputs missed: %d of %d", missed, inputs)
	}
	elapsed := time.Since(s.began).Seconds()
	fmt.Printf("cores used: %.3f by the server, %.3f by its clients\n", last.CPU.Seconds()/elapsed, cpuTime().Seconds()/elapsed)
}

func (s *soak) print(phase string, now sample) sample {
	fmt.Printf("%8v %-8s %9d %10d %6d %8d %6d %6d %9d\n", time.Since(s.began).Round(time.Second), phase,
		now.Heap>>10, now.Goroutines, now.Files, now.Sessions, now.Rooms, now.RelayPeers, now.Dropped)
	return now
}

func (s *soak) check(ok bool, format string, args ...any) {
	verdict := "ok  "
	if !ok {
		verdict = "FAIL"
		s.t.Fail()
	}
	fmt.Println(verdict, "", fmt.Sprintf(format, args...))
}
