package predict

// StepFunc advances state by one input. It should be the function that the
// server runs, and do nothing but change state, because replays run it again.
// A game with no use for a context gives C as struct{}.
type StepFunc[S, I, C any] func(state *S, input I, context C)

// Entity is a predicted state, beside the last that the server sent. It knows
// nothing of sequence numbers or smoothing.
//
// States that it returns share their slices with it, until it next changes.
type Entity[S, I, C any] struct {
	step          StepFunc[S, I, C]
	ops           Ops[S]
	context       C
	state, server S
	frozen        bool
}

// NewEntity returns an entity in the state start. Of ops it uses only Copy.
func NewEntity[S, I, C any](start S, step StepFunc[S, I, C], ops Ops[S]) *Entity[S, I, C] {
	e := &Entity[S, I, C]{step: step, ops: ops}
	e.Rewind(start)
	return e
}

// Step applies one input, unless the entity is frozen.
func (e *Entity[S, I, C]) Step(input I) {
	if !e.frozen {
		e.step(&e.state, input, e.context)
	}
}

// Rewind adopts a state from the server. The caller then steps the inputs that
// the server had not applied.
func (e *Entity[S, I, C]) Rewind(server S) {
	// Passing &server to Copy would move it to the heap on every call, so it
	// goes by way of a field, whose own storage is put back afterwards.
	own := e.state
	e.state = server
	e.ops.copy(&e.server, &e.state)
	e.state = own
	e.ops.copy(&e.state, &e.server)
}

// State returns the predicted state.
func (e *Entity[S, I, C]) State() S { return e.state }

// Server returns the last state from the server.
func (e *Entity[S, I, C]) Server() S { return e.server }

// Context returns what steps are given as their context.
func (e *Entity[S, I, C]) Context() C { return e.context }

// SetContext replaces the context for all later steps, replayed ones too.
func (e *Entity[S, I, C]) SetContext(context C) { e.context = context }

// Frozen reports whether the entity ignores input.
func (e *Entity[S, I, C]) Frozen() bool { return e.frozen }

// SetFrozen makes the entity ignore input, or heed it again.
func (e *Entity[S, I, C]) SetFrozen(frozen bool) { e.frozen = frozen }
