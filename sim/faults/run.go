package faults

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

// Game is a [Room], a [Match] or a [Draw].
type Game interface{ play(*Run) }

// Draw makes a Game afresh for each run. Use it for a game that varies with the seed,
// or whose checks keep state.
type Draw func(*Run) Game

func (d Draw) play(run *Run) { d(run).play(run) }

// Invariant names a kind of promise.
type Invariant string

// The invariants.
const (
	// Delivery is that each message arrives as its channel says: a reliable one once,
	// an ordered one in order, and none that was not sent.
	Delivery Invariant = "delivery"
	// Truth is that every state that a client holds is one that the server had.
	Truth Invariant = "truth"
	// Convergence is that a client on a working link catches up with the server.
	Convergence Invariant = "convergence"
	// Presses is that each press runs once and in order, or else is over a second late, and
	// its client is told. See [Run.Press].
	Presses Invariant = "presses"
	// Wholeness is that what a game declares and sends arrives uncut, and that nothing starves.
	Wholeness Invariant = "wholeness"
	// Order is that a client sees things in the order in which they happened, up to the last tick.
	Order Invariant = "order"
	// Ownership is that a change of hands loses no write and shows no jump.
	Ownership Invariant = "ownership"
	// Attachments is that an entity with a parent is drawn only with that parent, and in its place on it.
	Attachments Invariant = "attachments"
	// Secrecy is that no client holds an entity or a field that is hidden from it.
	Secrecy Invariant = "secrecy"
	// Agreement is that peers who play together confirm the same frames.
	Agreement Invariant = "agreement"
	// Continuity is that a restored room goes on from a state that it really had, no further back
	// than is promised, and just as if it had not stopped.
	Continuity Invariant = "continuity"
	// Durability is that a durable tick is never undone, that only one process makes it so, and that
	// no id which was undone is used again.
	Durability Invariant = "durability"
	// Memory is that every queue, history and index stays within its bound.
	Memory Invariant = "memory"
	// Fairness is that honest players are never reported, kicked or dropped without
	// cause, and that they play on once a fault is over.
	Fairness Invariant = "fairness"
	// NoPanic is that nothing panics.
	NoPanic Invariant = "panic"
	// Own is the game's own checks, and errors in setting it up.
	Own Invariant = "game"
)

// Failure is the first broken invariant of a run.
type Failure struct {
	Seed uint64
	// At is the run's virtual time.
	At        time.Duration
	Invariant Invariant
	Detail    string
}

// Error says which seed broke what, and when.
func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d, at %v: %s: %s", f.Seed, f.At.Round(time.Millisecond), f.Invariant, f.Detail)
}

// Run is one seed's play. The game's callbacks get it, and all run on one goroutine.
type Run struct {
	seed   uint64
	config Config
	world  *sim.World
	// setting is what that was made with.
	setting sim.Config
	log     *slog.Logger
	// dice draws the faults, and rand is the game's, so that neither shifts the other.
	dice    dice
	rand    *rand.Rand
	length  time.Duration
	calm    bool
	atEnd   []func()
	kind    string
	report  Report
	failure *Failure
	census  census
	clients map[*tickwire.Client]*process
	presses []*press // by number, from 1
	// served has the rooms that have been started, in any process.
	served map[*tickwire.Room]*watchedRoom
}

const (
	// pollEvery is how often a run looks at what no event tells it of.
	pollEvery = 250 * time.Millisecond
	// patience is how long anything may take on a working link.
	patience = 20 * time.Second
)

// Seed returns the number that decides everything in the run.
func (r *Run) Seed() uint64 { return r.seed }

// Rand returns a generator for the game's own choices.
func (r *Run) Rand() *rand.Rand { return r.rand }

// Now returns the run's virtual time.
func (r *Run) Now() time.Duration { return r.world.Now() }

// Calm reports whether the run is ending: the faults are over, and the links are good.
func (r *Run) Calm() bool { return r.calm }

// AtEnd adds a check for the end of a run that has not failed. By then a room is
// paused, and its clients have its state and the reliable messages from before that.
func (r *Run) AtEnd(check func()) { r.atEnd = append(r.atEnd, check) }

// Failf fails the run, which soon stops. Only the first failure is kept.
func (r *Run) Failf(format string, args ...any) { r.fail(Own, format, args...) }

// Breakf is Failf for a game that checks one of Tickwire's invariants by what only it knows.
func (r *Run) Breakf(broken Invariant, format string, args ...any) { r.fail(broken, format, args...) }

// Count adds one to a counter in [Report.Events], to show that a case was exercised.
func (r *Run) Count(name string) { r.report.Events[name]++ }

func (r *Run) fail(broken Invariant, format string, args ...any) {
	if r.failure == nil {
		r.failure = &Failure{r.seed, r.Now(), broken, fmt.Sprintf(format, args...)}
	}
}

// must fails the run on an error in setting it up.
func (r *Run) must(err error) (ok bool) {
	if err != nil {
		r.Failf("%v", err)
	}
	return err == nil
}

// inject counts and logs a fault.
func (r *Run) inject(fault string, details ...any) {
	r.report.Faults[fault]++
	r.trace(fault, details...)
}

func (r *Run) trace(event string, details ...any) {
	if r.config.Log != nil {
		r.config.Log.Info(event, append([]any{"at", r.Now().Round(time.Millisecond)}, details...)...)
	}
}

// after calls f later, unless the faults are over by then.
func (r *Run) after(d time.Duration, f func()) {
	r.world.At(r.Now()+d, func() {
		if !r.calm {
			f()
		}
	})
}

// keep calls f again and again while there are faults, a mean gap apart.
func (r *Run) keep(gap time.Duration, f func()) {
	r.after(time.Duration(r.dice.ExpFloat64()*float64(gap)), func() {
		f()
		r.keep(gap, f)
	})
}

// await lets time pass until done, a failure or the limit, and reports whether it was done.
func (r *Run) await(limit time.Duration, done func() bool) bool {
	for end := r.Now() + limit; r.failure == nil; r.world.Run(pollEvery) {
		if err := r.world.Err(); err != nil {
			r.fail(NoPanic, "%v", err)
		} else if done() {
			return true
		} else if r.Now() >= end {
			break
		}
	}
	return false
}

func (r *Run) finish() {
	for _, check := range r.atEnd {
		check()
	}
}

func play(game Game, seed uint64, config Config) Report {
	r := &Run{seed: seed, config: config, report: newReport(), clients: map[*tickwire.Client]*process{}}
	r.dice, r.rand = dice{rand.New(rand.NewPCG(seed, 1))}, rand.New(rand.NewPCG(seed, 2))
	r.log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	r.setting = sim.Config{Seed: seed, Log: r.log, WorkDelay: r.dice.between(0, 300*time.Millisecond)}
	r.world = sim.New(r.setting)
	if r.length = r.dice.length(); config.Length > 0 {
		r.length = config.Length
	}
	func() {
		defer func() {
			if cause := recover(); cause != nil {
				r.fail(NoPanic, "%v\n%s", cause, debug.Stack())
			}
		}()
		game.play(r)
		if err := r.world.Close(); err != nil {
			r.fail(NoPanic, "%v", err)
		}
	}()
	if r.report.Runs = 1; r.report.Connected == 0 {
		r.Failf("no player was ever connected, so nothing was checked")
	} else {
		r.report.Mix[r.kind] = r.report.Connected
	}
	if r.failure != nil {
		r.report.Failures = []*Failure{r.failure}
	}
	return r.report
}
