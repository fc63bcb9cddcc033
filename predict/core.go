package predict

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/wire"
)

// Config sets up a [Predictor] or a [Held]. Only Step is required.
type Config[S, I, C any] struct {
	Start   S
	Context C
	// Step advances state by one input. It should be the function that the server runs,
	// and do nothing but change state, because replays run it again. A game with no use
	// for a context gives C as struct{}.
	Step func(state *S, input I, context C)
	// Effect runs once for each input, when it is made, and never in a replay:
	// it is the place for sound and particles. It is skipped while frozen.
	Effect func(seq uint64, input I, state S)

	// Ops defaults to what the wire tags of S say.
	Ops Ops[S]
	// CopyInput is needed if I holds a slice or pointer that the game reuses.
	CopyInput func(dst, src *I)
	// Ease defaults to [DefaultEase].
	Ease *Ease
	// Capacity is how many inputs are kept, and the most steps that one replay
	// runs. The default is 256.
	Capacity int
}

// Outcome says what became of a state from the server.
type Outcome uint8

// The outcomes.
const (
	Confirmed Outcome = iota // the prediction was right
	Eased                    // it was wrong, and the error is fading
	Snapped                  // it was wrong, and the new state shows at once
	Stale                    // a newer state had already come, so this one was ignored
)

// String returns the outcome's name in lower case.
func (o Outcome) String() string {
	if o > Stale {
		return "outcome " + strconv.Itoa(int(o))
	}
	return [...]string{"confirmed", "eased", "snapped", "stale"}[o]
}

// Reconciliation reports on a state from the server. Its states share their
// slices with the predictor, until the next call to it.
type Reconciliation[S any] struct {
	Outcome  Outcome
	Drawn    S    // what was being drawn just before
	Settled  S    // the exact state after the replay
	Replayed int  // steps run
	Partial  bool // inputs that the replay needed had overflowed
}

// Stats counts what a predictor has done.
type Stats struct {
	Confirmed, Eased, Snapped, Stale uint64 // states from the server, by outcome
	Replayed                         uint64 // steps run in replays
	Partial                          uint64 // replays that lacked inputs
	FutureAcks                       uint64 // acks of inputs never made
}

// core is all that the two predictors share. They differ in what their buffer
// keeps of an input, which is K, and in how they replay it.
type core[S, I, C, K any] struct {
	rule      func(*S, I, C)
	context   C
	ops       Ops[S]
	inputs    *ring.Buffer[K]
	smoother  *Smoother[S]
	effect    func(uint64, I, S)
	copyInput func(dst, src *I)

	state, server S
	frozen        bool
	acked         uint64
	dropped       uint64 // inputs up to this one were left out on purpose
	before, drawn S
	input         I
	stats         Stats
}

func (p *core[S, I, C, K]) init(cfg Config[S, I, C]) error {
	if cfg.Step == nil {
		return errors.New("predict: Config.Step is nil; give it the function that the server runs")
	}
	if cfg.Ops.isZero() {
		codec, err := wire.Compile[S]()
		if err != nil {
			return fmt.Errorf("predict: fix the state's tags, or set Config.Ops: %w", err)
		}
		cfg.Ops = Tagged(codec)
	}
	ease := DefaultEase()
	if cfg.Ease != nil {
		ease = *cfg.Ease
	}
	if ease.SnapOver > 0 && cfg.Ops.Distance == nil {
		return errors.New("predict: Ease.SnapOver needs Ops.Distance to measure an error")
	}
	*p = core[S, I, C, K]{
		rule: cfg.Step, context: cfg.Context, ops: cfg.Ops, effect: cfg.Effect, copyInput: cfg.CopyInput,
		inputs: ring.NewBuffer[K](cfg.Capacity), smoother: NewSmoother(cfg.Ops, ease),
	}
	p.adopt(cfg.Start)
	return nil
}

func (p *core[S, I, C, K]) step(input I) {
	if !p.frozen {
		p.rule(&p.state, input, p.context)
	}
}

// adopt makes a state from the server the predicted one too.
func (p *core[S, I, C, K]) adopt(server S) {
	// Passing &server to Copy would move it to the heap on every call, so it
	// goes by way of a field, whose own storage is put back afterwards.
	own := p.state
	p.state = server
	p.ops.copy(&p.server, &p.state)
	p.state = own
	p.ops.copy(&p.state, &p.server)
}

func (p *core[S, I, C, K]) keep(slot *I, input I) {
	if p.copyInput == nil {
		*slot = input
		return
	}
	p.input = input
	p.copyInput(slot, &p.input)
}

func (p *core[S, I, C, K]) fire(seq uint64, input I) {
	if p.effect != nil && !p.frozen {
		p.effect(seq, input, p.State())
	}
}

func (p *core[S, I, C, K]) stale(now time.Duration) Reconciliation[S] {
	p.stats.Stale++
	return Reconciliation[S]{Outcome: Stale, Drawn: p.Drawn(now), Settled: p.State()}
}

// rewind starts a reconciliation. The caller replays, and then settles.
func (p *core[S, I, C, K]) rewind(now time.Duration, server S, ack uint64) (r Reconciliation[S]) {
	p.ops.copy(&p.before, &p.state)
	p.adopt(server) // before drawn is reused, in case server came from it
	p.ops.copy(&p.drawn, &p.before)
	p.smoother.Apply(now, &p.drawn)
	r.Drawn = p.drawn
	if ack > p.Latest() {
		r.Outcome = Snapped
		p.stats.FutureAcks++
	}
	p.acked = ack
	return r
}

func (p *core[S, I, C, K]) settle(now time.Duration, r Reconciliation[S]) Reconciliation[S] {
	switch is := &p.state; {
	case r.Outcome == Snapped:
		p.smoother.Clear()
		p.stats.Snapped++
	case !p.ops.differs(&p.before, is):
		p.stats.Confirmed++
	case p.smoother.Correct(now, &p.before, is):
		r.Outcome = Snapped
		p.stats.Snapped++
	default:
		r.Outcome = Eased
		p.stats.Eased++
	}
	if r.Partial {
		p.stats.Partial++
	}
	p.stats.Replayed += uint64(r.Replayed)
	r.Settled = p.State()
	return r
}

func (p *core[S, I, C, K]) dropInputs() {
	p.dropped = p.Latest()
	p.inputs.Ack(p.dropped)
}

func (p *core[S, I, C, K]) teleport(state S) {
	p.adopt(state)
	p.dropInputs()
	p.smoother.Clear()
}

// State returns the exact predicted state, for game logic. Like Drawn and
// Server, it shares its slices with the predictor until the next call.
func (p *core[S, I, C, K]) State() S { return p.state }

// Drawn returns the state to show at now: the exact one plus what is left of
// recent errors.
func (p *core[S, I, C, K]) Drawn(now time.Duration) S {
	p.ops.copy(&p.drawn, &p.state)
	p.smoother.Apply(now, &p.drawn)
	return p.drawn
}

// Server returns the last state accepted from the server.
func (p *core[S, I, C, K]) Server() S { return p.server }

// Latest returns the number of the last input.
func (p *core[S, I, C, K]) Latest() uint64 { return p.inputs.Latest() }

// Acked returns the number of the last input that the server has applied.
func (p *core[S, I, C, K]) Acked() uint64 { return p.acked }

// InFlight returns how many inputs await the server and will be replayed.
func (p *core[S, I, C, K]) InFlight() int {
	return int(min(uint64(p.inputs.Len()), p.Latest()-p.acked))
}

// SetContext replaces the context for all later steps, replayed ones too.
func (p *core[S, I, C, K]) SetContext(context C) { p.context = context }

// SetEase changes how corrections are shown.
func (p *core[S, I, C, K]) SetEase(ease Ease) { p.smoother.SetEase(ease) }

// Stats returns the counters.
func (p *core[S, I, C, K]) Stats() Stats { return p.stats }
