package tickwire

import (
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

func addHook[F any](hooks *[]F, hook F) { *hooks = append(*hooks, hook) }

// OnAdmit adds a check on each arriving peer. An error refuses it, and the error's
// text goes to the player. For a typed or slow conversation, see [Join].
func (r *Room) OnAdmit(check func(*Peer) error) {
	addHook(&r.live().Hooks.Admit, func(p *world.Peer) error { return check(asPeer(p)) })
}

// OnJoin adds a handler for a peer that is admitted and has loaded, whatever its role.
func (r *Room) OnJoin(handle func(*Peer)) { addHook(&r.live().Hooks.Join, withPeer(handle)) }

// OnLeave adds a handler for a joined peer's leaving, with the reason. Afterwards
// the entities that it still owns are despawned.
func (r *Room) OnLeave(handle func(p *Peer, reason error)) {
	addHook(&r.live().Hooks.Leave, func(p *world.Peer, reason error) { handle(asPeer(p), reason) })
}

// OnAway adds a handler for a peer that has timed out, and keeps its place for the
// resume window. A bot can take its seat meanwhile; see [InputType.Supply].
func (r *Room) OnAway(handle func(*Peer)) { addHook(&r.live().Hooks.Away, withPeer(handle)) }

// Return describes how a peer came back.
type Return struct {
	// Reloaded says that the client is a new process, as after a page reload. It has
	// the replicated state again, and has forgotten every command.
	Reloaded bool
	// Lost counts the reliable messages to the old process that it had not
	// acknowledged. Without a reload, none is ever lost.
	Lost int
}

// OnBack adds a handler for a peer that was away, or has reloaded, and plays again.
func (r *Room) OnBack(handle func(*Peer, Return)) {
	addHook(&r.live().Hooks.Back, func(p *world.Peer, reloaded bool, lost int) { handle(asPeer(p), Return{reloaded, lost}) })
}

// OnTick adds a hook for what no player controls. Hooks run on each tick in the
// order of adding, after the game's rules, and on the server only.
func (r *Room) OnTick(hook func(*Step)) {
	addHook(&r.live().Hooks.Tick, func(s *proto.Step) { hook(asStep(s)) })
}

// OnViolation adds a handler for a peer's misbehaviour. It gets what the room's
// Policy is about to do.
//
// A room does not report what a delay explains, though it still clamps old views and holds commands
// to their rates:
//
//   - A bunch of commands, up to as many as the client left unused of their rate. After 40 quiet
//     seconds, 60 commands a second against a RateLimit of 5 still end in a kick within 8 s.
//   - Old views, from when the client's acks have stopped for 500 ms, or three snapshots if that is
//     longer, until 2 s after they resume.
//   - Early inputs after a long delay, for 5 s at the fastest time scale that the room has used.
//
// A room that runs fast shortens the Policy's times in proportion.
func (r *Room) OnViolation(handle func(*Peer, guard.Violation, guard.Action)) {
	addHook(&r.live().Hooks.Violation, func(p *world.Peer, v guard.Violation, a guard.Action) { handle(asPeer(p), v, a) })
}

// OnClose adds a handler for the end of the room, as to save its results. It runs
// before the remaining peers are disconnected, which OnLeave does not report, and not at
// all after a panic. It may block. Work that it starts with [Go] gets 10 s, and no
// call of its done.
func (r *Room) OnClose(handle func()) { addHook(&r.live().Hooks.Close, handle) }
