package rollback

// hooks holds a session's handlers, each list in the order of adding.
type hooks struct {
	effect, cancel []func(Effect)
	leave          []func(player int, frame uint64, reason error)
	rejoin         []func(player int, frame uint64)
	desync         []func(*Desync)
	confirm        []func(frame *frameArgs, hash uint64)
	input          []func(player int, frame uint64, waited int)
}

// OnEffect adds a handler that fires an effect, at the end of the Update that first
// emitted it.
func (s *session) OnEffect(fire func(Effect)) { s.hooks.effect = append(s.hooks.effect, fire) }

// OnCancel adds a handler that stops a fired effect, when a rollback has shown that it
// did not happen.
func (s *session) OnCancel(cancel func(Effect)) {
	s.hooks.cancel = append(s.hooks.cancel, cancel)
}

// OnLeave adds a handler for the first frame without a player, the same on all nodes. The
// reason is ErrLeft if the player's session closed, ErrTimeout if it fell silent, and
// another error if it broke the protocol. Only the frame may decide what a step does.
func (s *session) OnLeave(handle func(player int, frame uint64, reason error)) {
	s.hooks.leave = append(s.hooks.leave, handle)
}

// OnRejoin adds a handler for the frame from which a player is back.
func (s *session) OnRejoin(handle func(player int, frame uint64)) {
	s.hooks.rejoin = append(s.hooks.rejoin, handle)
}

// OnDesync adds a handler that is told, once for each peer, that its state differs. Play
// goes on. With no handler, a desync ends the session a second later, and is its Err,
// unless most of the players' nodes agree with this one.
func (s *session) OnDesync(handle func(*Desync)) {
	s.hooks.desync = append(s.hooks.desync, handle)
}

// OnInput adds a handler for each local poll as it is given to a frame. It gets how many
// ticks the poll first waited in the Lag Bridge.
func (s *session) OnInput(handle func(player int, frame uint64, waited int)) {
	s.hooks.input = append(s.hooks.input, handle)
}
