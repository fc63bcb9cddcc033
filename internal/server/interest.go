package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
)

// interest is the part of the world that a player is sent.
type interest struct {
	radius float64
	// fixed says that the game chose the centres, so that they follow no entity.
	fixed   bool
	centres [][3]float64
	groups  []uint32
}

// SetView replaces the player's radius, and fixes its centres if there are any.
func (p *Player) SetView(radius float64, centres [][3]float64) {
	p.radius, p.fixed = max(radius, 0), len(centres) > 0
	if p.fixed {
		p.centres = append(p.centres[:0], centres...)
	}
}

// Subscribe lets the player see a group, or ends that.
func (p *Player) Subscribe(name string, on bool) {
	group := p.room.Group(name)
	if group == 0 {
		return
	}
	p.groups = slices.DeleteFunc(p.groups, func(g uint32) bool { return g == group })
	if on {
		p.groups = append(p.groups, group)
	}
	if p.conn != nil && p.conn.Viewer != nil {
		p.conn.Viewer.Subscribe(group, on)
	}
}

// follow moves the view to the peer's entities.
func (p *Player) follow() {
	if p.radius > 0 {
		p.followEntities()
	}
}

// followEntities does so even for a view with no limit, whose terrain is still sent nearest first.
func (p *Player) followEntities() {
	if p.fixed {
		return
	}
	for _, controlled := range [...]bool{true, false} {
		found := 0
		for _, e := range p.peer.Entities {
			counts := e.Seat.Holder() == p.peer
			if !controlled {
				counts = e.Owner == p.peer && e.Meta.Origin == 0 // a projectile is no scout
			}
			if place, ok := e.Position(); counts && ok && !e.RidesHidden(p.peer, p.groups) {
				p.centres = append(p.centres[:found], place)
				found++
				if anchor, ok := e.Placed(); ok && anchor != place && !p.within(p.radius, anchor) {
					p.centres = append(p.centres, anchor) // what it rides must stay in view
					found++
				}
			}
		}
		if found > 0 {
			return
		}
	}
}

func (in *interest) within(radius float64, place [3]float64) bool {
	return radius == 0 || slices.ContainsFunc(in.centres, func(centre [3]float64) bool {
		x, y, z := place[0]-centre[0], place[1]-centre[1], place[2]-centre[2]
		return x*x+y*y+z*z <= radius*radius
	})
}

func (in *interest) admits(group uint32) bool { return group == 0 || slices.Contains(in.groups, group) }

// sees reports whether the client has been sent an entity, or predicts its spawn.
func (c *Conn) sees(e *world.Entity) bool {
	return e.Owner == c.Peer || c.Viewer != nil && c.Viewer.Sees(e.WireID)
}

// witnesses reports whether the client may know what an entity does in the middle of a
// tick. The last snapshot cannot say: the entity may have spawned or hidden since.
func (c *Conn) witnesses(e *world.Entity) bool {
	p := c.player
	if proto.PeerID(e.Meta.Owner) == c.Peer.ID || proto.SeatPeer(e.Meta.Seat) == c.Peer.ID {
		return true
	}
	// A client that is following its room here has yet to say which types it has.
	if !c.continuing && !c.Table.Has(e.Table.Decl) || !p.admits(e.ViewGroup()) {
		return false
	}
	seen, radius := c.sees(e), p.radius
	if seen {
		radius *= 1.1 // as snapshots keep what is already in view
	}
	if place, placed := e.Placed(); placed && !p.within(radius, place) {
		return false
	}
	return seen && !e.Alive || e.VisibleTo(c.Peer)
}

// SetVisible sets the game's rule for who is sent the entities of a type.
func (r *Room) SetVisible(t *world.Table, rule func(*world.Peer, proto.ID, proto.Value) bool) {
	r.RefuseLateRule()
	t.Visible = rule
	r.visibilityRules++
}

// ruleFor applies the game's visibility rules for a peer.
func (r *Room) ruleFor(p *world.Peer) func(snapshot.ID, snapshot.Slot) bool {
	for _, t := range r.Tables {
		if t.Decl.Shared() && (t.Visible != nil || t.Layout.HasParent()) {
			r.History.SetRuled(t.HistoryType)
		}
	}
	return r.Rule(p)
}
