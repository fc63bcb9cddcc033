package predict

import (
	"iter"
	"time"
)

// Predictor predicts an entity for a server that applies each input once, in
// order, and reports its state with the number of the last that it applied.
type Predictor[S, I, C any] struct {
	core[S, I, C, I]
}

// New returns a Predictor in the state cfg.Start.
func New[S, I, C any](cfg Config[S, I, C]) (*Predictor[S, I, C], error) {
	p := new(Predictor[S, I, C])
	if err := p.init(cfg); err != nil {
		return nil, err
	}
	return p, nil
}

// Apply steps the state with input and returns the number to send it under.
// The first is 1.
func (p *Predictor[S, I, C]) Apply(input I) uint64 {
	seq, slot := p.inputs.Next()
	if p.frozen {
		p.dropInputs()
		return seq
	}
	p.keep(slot, input)
	p.step(input)
	p.fire(seq, input)
	return seq
}

// Reconcile adopts the server's state after input number ack, and replays the
// later inputs on top of it.
//
// A state with a lower ack than an earlier one is ignored. An ack beyond
// Latest snaps to the state, and numbering goes on from there.
func (p *Predictor[S, I, C]) Reconcile(now time.Duration, server S, ack uint64) Reconciliation[S] {
	if ack < p.acked {
		return p.stale(now)
	}
	r := p.rewind(now, server, ack)
	p.inputs.Ack(ack)
	r.Partial = p.inputs.First()-1 > max(ack, p.dropped)
	for _, input := range p.inputs.All() {
		p.step(*input)
		r.Replayed++
	}
	return p.settle(now, r)
}

// Pending yields the inputs in flight, oldest first, for sending them again.
func (p *Predictor[S, I, C]) Pending() iter.Seq2[uint64, *I] { return p.inputs.All() }

// Teleport shows state at once, and drops the inputs in flight and any easing.
func (p *Predictor[S, I, C]) Teleport(state S) { p.teleport(state) }

// SetFrozen turns prediction off, for a player who is dead or stunned, or back
// on. While frozen, inputs get numbers but do nothing, and the state follows
// the server. No input from before the thaw is ever replayed.
func (p *Predictor[S, I, C]) SetFrozen(frozen bool) {
	p.frozen = frozen
	if frozen {
		p.dropInputs()
	}
}
