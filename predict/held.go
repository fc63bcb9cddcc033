package predict

import "time"

// Held predicts an entity for a server that keeps the last input it received
// and steps with it on every tick. With its state, the server reports the
// number of that input and how many ticks it has run with it.
type Held[S, I, C any] struct {
	core[S, I, C, stretch[I]]
	ackedTicks int
}

// stretch is an input, and the ticks for which it was in force.
type stretch[I any] struct {
	input I
	ticks int
	skip  int // the first ticks, which a teleport or freeze made void
}

// NewHeld returns a Held in the state cfg.Start. Until the first Set it holds
// the zero input, as number 0.
func NewHeld[S, I, C any](cfg Config[S, I, C]) (*Held[S, I, C], error) {
	p := new(Held[S, I, C])
	if err := p.init(cfg); err != nil {
		return nil, err
	}
	p.inputs.Keep(1)
	return p, nil
}

func (p *Held[S, I, C]) current() *stretch[I] { return p.inputs.Slot(p.Latest()) }

// Set replaces the input that is held, and returns the number to send it
// under. Call it when the input changes, and a few times a second besides, so
// that a lost packet or a drifting clock is soon made good.
func (p *Held[S, I, C]) Set(input I) uint64 {
	seq, slot := p.inputs.Next()
	p.keep(&slot.input, input)
	slot.ticks, slot.skip = 0, 0
	if p.frozen {
		p.forget()
	}
	p.fire(seq, input)
	return seq
}

// Tick steps the state with the input that is held. Call it at the server's
// tick rate.
func (p *Held[S, I, C]) Tick() {
	current := p.current()
	current.ticks++
	p.step(current.input)
	if p.frozen {
		current.skip = current.ticks
	}
}

// Reconcile adopts the server's state after it has run the given number of
// ticks with input number ack. It replays the rest of that input's ticks, and
// then those of the later inputs.
//
// A state from before an earlier one is ignored. An ack beyond Latest snaps to
// the state, and numbering goes on from there.
func (p *Held[S, I, C]) Reconcile(now time.Duration, server S, ack uint64, ticks int) Reconciliation[S] {
	if ticks = max(ticks, 0); ack < p.acked || ack == p.acked && ticks < p.ackedTicks {
		return p.stale(now)
	}
	r := p.rewind(now, server, ack)
	p.ackedTicks = ticks
	if ack > p.Latest() {
		current := p.current()
		*current, *p.inputs.Slot(ack) = *p.inputs.Slot(ack), *current
		p.inputs.Ack(ack)
		p.current().ticks = 0
		p.forget()
	}
	if acked, ok := p.inputs.At(ack); ok {
		p.inputs.Keep(int(p.Latest()-ack) + 1)
		acked.ticks, acked.skip = max(acked.ticks, ticks), max(acked.skip, ticks)
	}
	r.Partial = p.inputs.First() > max(ack, p.dropped)

	excess := -p.inputs.Cap()
	for _, s := range p.inputs.All() {
		excess += s.ticks - s.skip
	}
	r.Partial = r.Partial || excess > 0
	for _, s := range p.inputs.All() {
		left := s.ticks - s.skip
		over := min(max(excess, 0), left)
		excess -= over
		for range left - over {
			p.step(s.input)
			r.Replayed++
		}
	}
	return p.settle(now, r)
}

// forget makes sure that no tick so far is replayed. The input stays held.
func (p *Held[S, I, C]) forget() {
	p.dropInputs()
	p.inputs.Keep(1)
	p.current().skip = p.current().ticks
}

// Teleport shows state at once, and drops the ticks in flight and any easing.
// The input stays held.
func (p *Held[S, I, C]) Teleport(state S) {
	p.teleport(state)
	p.forget()
}

// SetFrozen turns prediction off or back on. While frozen, ticks do nothing and
// the state follows the server. No tick from before the thaw is ever replayed.
func (p *Held[S, I, C]) SetFrozen(frozen bool) {
	p.frozen = frozen
	if frozen {
		p.forget()
	}
}
