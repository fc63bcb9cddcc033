package tickwire

import (
	"iter"
	"sync"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/token"
)

// Peer is someone in a room, as the server sees them. It outlives a timeout, a change
// of address and a page reload. Only a room makes one, and it is used by its pointer.
type Peer struct {
	// A *Peer is a *world.Peer. Saying so here would link the simulation into every client,
	// since the linker keeps the methods of all that a generic handle's types can reach.
	_ [0]sync.Mutex // so that go vet reports a copy
	_ [0]func()
	_ byte
}

func (p *Peer) live() *world.Peer {
	p.peer().World.Fence.Check()
	return p.peer()
}

func (p *Peer) remote() *server.Player { return p.Room().core.Player(p.peer()) }

// ID returns the peer's id, which its client knows as [Client.ID].
func (p *Peer) ID() PeerID { return p.peer().ID }

// Room returns the room that the peer is in.
func (p *Peer) Room() *Room { return (*Room)(p.peer().World.Step.Room) }

// Player returns the lasting identity in the peer's token, or a bot's name.
// A guest's is random, and new in each grant.
func (p *Peer) Player() string { return p.peer().Player }

// Roles returns the roles in the peer's token. Nothing that a client sends changes them.
func (p *Peer) Roles() token.Role { return p.peer().Roles }

// Data returns the game's own bytes from the peer's token.
func (p *Peer) Data() []byte { return p.peer().Data }

// Bot reports whether the peer was made by [Room.AddBot].
func (p *Peer) Bot() bool { return p.peer().Bot }

// Away reports whether the peer has timed out and may yet come back.
func (p *Peer) Away() bool { return p.live().Away }

// Seat returns one of the peer's seats, counted from 0, or nil. A peer without the
// player role has none.
func (p *Peer) Seat(index int) *Seat {
	if seats := p.live().Seats; index >= 0 && index < len(seats) {
		return asSeat(seats[index])
	}
	return nil
}

// Seats yields the peer's seats.
func (p *Peer) Seats() iter.Seq[*Seat] {
	return func(yield func(*Seat) bool) {
		for _, seat := range p.live().Seats {
			if !yield(asSeat(seat)) {
				return
			}
		}
	}
}

// Kick removes the peer, whose client gets [ErrKicked] with the text. It first draws
// this tick and handles the reliable messages sent to it.
func (p *Peer) Kick(text string) { p.live().Dismiss(drive.Goodbye{Reason: drive.Kicked, Text: text}) }

// Transfer hands the peer to another room of the same game on this server. It leaves
// this one with [ErrTransferred], and its client joins the other by itself. No more of
// its commands are handled here, and as at a Kick it first draws this tick. From a stored
// room it goes once this tick is durable.
func (p *Peer) Transfer(room string) error { return p.live().Transfer(room) }

// Report counts a violation against the peer, tells the OnViolation handlers, and
// applies the room's Policy. The room reports breaches of the protocol itself; the
// game adds its own, as from package guard.
func (p *Peer) Report(v guard.Violation) { p.live().Report(v) }

// SetView replaces the room's ViewRadius for this peer; zero is no limit. The view
// is around the given centres, as for a spectator's camera. With none it follows the
// entities that the peer controls, or else those it owns, and when there are none it
// stays where it was.
func (p *Peer) SetView(radius float64, centres ...[3]float64) { p.remote().SetView(radius, centres) }

// Subscribe lets the peer see the entities of a group; see [Room.SetGroup].
func (p *Peer) Subscribe(group string) { p.remote().Subscribe(group, true) }

// Unsubscribe undoes Subscribe.
func (p *Peer) Unsubscribe(group string) { p.remote().Subscribe(group, false) }

// SetBudget replaces the room's Budget for this peer. Zero is none, and the least is 512.
func (p *Peer) SetBudget(bytesPerSecond int) { p.remote().SetBudget(bytesPerSecond) }

// Mismatches lists the Optional types that the peer's client does not share with the room.
// They are also logged. They are not recorded, so keep them out of the game's rules.
func (p *Peer) Mismatches() []Mismatch { return p.remote().Mismatches() }

// Stats returns the peer's figures, which are all zero for a bot.
func (p *Peer) Stats() PeerStats { return p.remote().Stats() }

// Seat is one player's source of input. A peer with the player role has one for
// each person at its screen, and a seat may control any number of entities.
type Seat struct {
	// A *Seat is a *world.Seat, and hides that for the same reason as a Peer.
	_ [0]sync.Mutex // so that go vet reports a copy
	_ [0]func()
	_ byte
}

// Peer returns the peer that the seat belongs to.
func (s *Seat) Peer() *Peer {
	if s == nil {
		panic("tickwire: the Seat is nil, as Step.Seat is on a client and outside a Control rule; test it first")
	}
	return asPeer(s.seat().Peer)
}

// Index returns the seat's number on its connection, from 0.
func (s *Seat) Index() int { return s.seat().Index }
