package tickwire

import (
	"iter"
	"math/rand/v2"
	"unsafe"

	"github.com/tickwire/tickwire/internal/debug"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
)

type roomHandle = drive.Handle[drive.Room]

// Room is one match on a server. Set it up, then hand it to package host or sim.
// From then on only its own handlers may touch it, and any other use panics.
// In sim, a test may also read it between calls of Run.
//
// Each tick runs, in this order: joins, results of slow work, commands and leaves;
// timers; the game's rules; the tick hooks; and the sending of snapshots.
type Room struct {
	roomHandle
	core *server.Room
}

// NewRoom returns a room for a game, or the errors in its declarations and config.
func NewRoom(game *Game, config RoomConfig) (*Room, error) {
	if err := game.use(); err != nil {
		return nil, err
	}
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	r := &Room{roomHandle: drive.Hold[drive.Room](nil)}
	r.core = server.New(game.core, config.forServer(drive.FenceOf(r)))
	r.core.Step.Room = unsafe.Pointer(r)
	r.core.WillRecord(config.Record)
	debug.Attach(r.core)
	drive.Swap[drive.Room](r, r.core.Core())
	return r, nil
}

func (r *Room) scope() scope { return scope{side: r.live()} }

// live returns the core, and explains the commonest mistakes with a room.
func (r *Room) live() *server.Room {
	if r == nil {
		panic("tickwire: the Room is nil, as Step.Room is on a client; test it first, or pass the Step itself")
	}
	r.core.Fence.Check()
	return r.core
}

// Name returns the room's name on its server, or "" before it is served.
func (r *Room) Name() string { return r.core.Name() }

// Rand returns the room's generator, for loot and the like. No client can predict it.
func (r *Room) Rand() *rand.Rand { return r.live().Rand() }

// WorldSeed returns the seed that every client is told, as for generating terrain.
func (r *Room) WorldSeed() uint64 { return r.live().WorldSeed() }

// Hash returns a hash of the room's state: its tick, its generator, its statics, its grids, its peers,
// the timers of its events, and every entity, server-only fields included. In a
// playback it is the hash that the recording's version used.
func (r *Room) Hash() uint64 { return r.live().Hash() }

// Stats returns the room's figures.
func (r *Room) Stats() RoomStats { return r.live().CurrentStats() }

// Peers yields the peers that have joined, those that are away included.
func (r *Room) Peers() iter.Seq[*Peer] {
	return func(yield func(*Peer) bool) {
		r.live().Peers(func(p *world.Peer) bool { return yield(asPeer(p)) })
	}
}

// Admitted yields what [Room.Peers] does, and also the peers that are still loading, as
// for checking that a name is free. One of those may go without an OnJoin or OnLeave.
func (r *Room) Admitted() iter.Seq[*Peer] {
	return func(yield func(*Peer) bool) {
		r.live().AdmittedPeers(func(p *world.Peer) bool { return yield(asPeer(p)) })
	}
}

// Peer returns the peer with an id, or nil once it has left.
func (r *Room) Peer(id PeerID) *Peer { return asPeer(r.live().Peer(id)) }

// AddBot joins a peer that has one seat and no client; give it input with
// [InputType.Supply], and remove it with Kick. The join handlers run at once. A bot
// takes none of MaxPlayers, and does not keep an empty room open.
func (r *Room) AddBot(name string) *Peer { return asPeer(r.live().AddBot(name)) }

// Close ends the room after this tick. Clients draw that tick, handle their reliable messages,
// and then get [ErrShutdown] with the text. The work of [Go] gets 2 s to finish meanwhile.
func (r *Room) Close(text string) {
	if core := r.live(); core.Closing == nil {
		core.Closing = &drive.Goodbye{Reason: drive.Shutdown, Text: text}
	}
}
