package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// sight is what a peer may see. It is kept apart from the connection, which a reload
// replaces.
type sight struct {
	radius  float64
	fixed   bool
	centres [][3]float64
	groups  []uint32
}

// SetView replaces the room's ViewRadius for this peer; zero is no limit. The view
// is around the given centres, as for a spectator's camera. With none it follows the
// entities that the peer controls, or else those it owns, and when there are none it
// stays where it was.
func (p *Peer) SetView(radius float64, centres ...[3]float64) {
	p.room.fence.Check()
	p.sight.radius, p.sight.fixed = max(radius, 0), len(centres) > 0
	if p.sight.fixed {
		p.sight.centres = append(p.sight.centres[:0], centres...)
	}
}

// Subscribe lets the peer see the entities of a group; see [Room.SetGroup].
func (p *Peer) Subscribe(group string) {
	p.room.fence.Check()
	p.setSubscribed(group, true)
}

// Unsubscribe undoes Subscribe.
func (p *Peer) Unsubscribe(group string) {
	p.room.fence.Check()
	p.setSubscribed(group, false)
}

func (p *Peer) setSubscribed(name string, on bool) {
	group := p.room.entities.group(name)
	if group == 0 {
		return
	}
	p.sight.groups = slices.DeleteFunc(p.sight.groups, func(g uint32) bool { return g == group })
	if on {
		p.sight.groups = append(p.sight.groups, group)
	}
	if p.conn != nil && p.conn.viewer != nil {
		p.conn.viewer.Subscribe(group, on)
	}
}

// SetBudget replaces the room's Budget for this peer. Zero is none, and the least is 512.
func (p *Peer) SetBudget(bytesPerSecond int) {
	p.room.fence.Check()
	if p.budget = 0; bytesPerSecond > 0 {
		p.budget = max(bytesPerSecond, link.MinBudget)
	}
	if p.conn != nil {
		p.conn.setBudget(p.budget)
	}
}

// follow moves the view to the peer's entities.
func (p *Peer) follow() {
	if p.sight.fixed || p.sight.radius == 0 {
		return
	}
	for _, controlled := range [...]bool{true, false} {
		found := 0
		for _, e := range p.entities {
			counts := e.seat.holder() == p
			if !controlled {
				counts = e.owner == p && e.meta.Origin == 0 // a projectile is no scout
			}
			if place, ok := e.record.position(); counts && ok {
				p.sight.centres = append(p.sight.centres[:found], place)
				found++
			}
		}
		if found > 0 {
			return
		}
	}
}

func (p *Peer) inView(place [3]float64) bool { return p.within(p.sight.radius, place) }

func (p *Peer) within(radius float64, place [3]float64) bool {
	return radius == 0 || slices.ContainsFunc(p.sight.centres, func(centre [3]float64) bool {
		x, y, z := place[0]-centre[0], place[1]-centre[1], place[2]-centre[2]
		return x*x+y*y+z*z <= radius*radius
	})
}

// sees reports whether the peer's client has been sent an entity, or predicts its spawn.
func (p *Peer) sees(e *entity) bool {
	return e.owner == p || (p.conn != nil && p.conn.viewer != nil && p.conn.viewer.Sees(e.wireID))
}

// witnesses reports whether the peer may know what an entity does in the middle of a
// tick. The last snapshot cannot say: the entity may have spawned or hidden since.
func (p *Peer) witnesses(e *entity) bool {
	if PeerID(e.meta.Owner) == p.id || seatPeer(e.meta.Seat) == p.id {
		return true
	}
	if !p.conn.table.has(e.decl) || (e.group != 0 && !slices.Contains(p.sight.groups, e.group)) {
		return false
	}
	seen, radius := p.sees(e), p.sight.radius
	if seen {
		radius *= 1.1 // as snapshots keep what is already in view
	}
	if place, placed := e.record.position(); placed && !e.always && !e.decl.alwaysVisible && !p.within(radius, place) {
		return false
	}
	// The game's rule is never asked about an entity that has gone.
	return (seen && !e.alive) || e.record.visibleTo(p)
}

// ruleFor applies the game's visibility rules for a peer.
func (r *Room) ruleFor(p *Peer) func(snapshot.ID, snapshot.Slot) bool {
	for _, table := range r.entities.tables {
		if d := table.declaration(); d.shared() && table.ruled() {
			r.world.SetRuled(r.entities.worldType[d])
		}
	}
	return func(id snapshot.ID, slot snapshot.Slot) bool {
		// Its record may have been reused since the last commit.
		e := r.entities.bySlot[slot]
		return e.wireID == id && e.alive && (seatPeer(e.meta.Seat) == p.id || seatPeer(e.meta.NextSeat) == p.id || e.record.visibleTo(p))
	}
}
