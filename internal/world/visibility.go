package world

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file is what an entity's visibility depends on. An attached one follows its ancestors, so
// that a client has them whenever it has the child.

// VisibleTo asks the game's rules, which are never asked about an entity that has gone.
func (e *Entity) VisibleTo(p *Peer) bool {
	return e.PassesRule(p) && (e.attachment == nil || e.ancestorsVisibleTo(p))
}

func (e *Entity) ancestorsVisibleTo(p *Peer) bool {
	for above := range e.ancestors {
		if above.Owner != p && !proto.Controls(p.ID, &above.Meta) && !above.PassesRule(p) {
			return false
		}
	}
	return true
}

// Rule returns VisibleTo as a peer's viewer asks it. It is not asked about what the peer controls.
// If this were inlined, nothing in its closure would be.
//
//go:noinline
func (w *World) Rule(p *Peer) func(snapshot.ID, snapshot.Slot) bool {
	return func(id snapshot.ID, slot snapshot.Slot) bool {
		switch e := w.Published(id, slot); {
		case e == nil:
			return false
		case proto.SeatPeer(e.Meta.Seat) == p.ID, proto.SeatPeer(e.Meta.NextSeat) == p.ID:
			return true
		case e.attachment == nil && e.Table.Visible != nil:
			return e.Table.Visible(p, e.ID, e.Value)
		default:
			return e.VisibleTo(p)
		}
	}
}

// RidesHidden reports whether a rule or a group hides one of the entity's ancestors from a peer.
// The entity's place in the world would then give that one's away.
func (e *Entity) RidesHidden(p *Peer, groups []uint32) bool {
	for above := range e.ancestors {
		if above.Owner == p {
			continue
		}
		group := above.ViewGroup()
		if group != 0 && !slices.Contains(groups, group) || !proto.Controls(p.ID, &above.Meta) && !above.PassesRule(p) {
			return true
		}
	}
	return false
}

// PassesRule asks only the rule of the entity's own type.
func (e *Entity) PassesRule(p *Peer) bool {
	return e.Table.Visible == nil || e.Alive && e.Table.Visible(p, e.ID, e.Value)
}

// ViewGroup returns the entity's group, or else that of its nearest ancestor that has one.
func (e *Entity) ViewGroup() uint32 {
	if e.Group != 0 {
		return e.Group
	}
	for above := range e.ancestors {
		if above.Group != 0 {
			return above.Group
		}
	}
	return 0
}

func (e *Entity) always() bool {
	return e.Always || e.Table.Decl.AlwaysVisible || e.Table.Decl.Kind == proto.KindSingle
}

// Placed returns where a view must reach to hold an entity, if its radius applies. For one that
// is attached, that is the place of the highest ancestor to which it applies.
func (e *Entity) Placed() ([3]float64, bool) {
	place, placed := e.Position()
	for above := range e.ancestors {
		if at, ok := above.Position(); ok && !above.always() && !above.exempt {
			place = at
		}
	}
	return place, placed && !e.always() && !e.exempt
}

// publishedAnchor is for History.SetAnchor.
func (e *Entity) publishedAnchor() *[3]float64 {
	if e.attachment == nil || e.attachment.parent == 0 {
		return nil
	}
	return &e.attachment.anchor
}

// exemptCarriers frees from the view radius the ancestors of what is always visible.
func (w *World) exemptCarriers() {
	w.carriers = w.carriers[:0]
	for e := range w.children {
		if !e.always() {
			continue
		}
		below := e
		for above := range e.ancestors {
			if below.mayHideFromViewersOf(above) {
				break // it would give its carrier away to them
			}
			w.carriers = append(w.carriers, above.ID)
			below = above
		}
	}
	if !slices.Equal(w.carriers, w.exempted) {
		w.setExempt(w.exempted, false)
		w.setExempt(w.carriers, true)
		w.exempted, w.carriers = w.carriers, w.exempted
	}
}

func (e *Entity) mayHideFromViewersOf(parent *Entity) bool {
	return !e.Table.Decl.Shared() || e.Table.Visible != nil || e.ViewGroup() != parent.ViewGroup()
}

func (w *World) setExempt(ids []proto.ID, exempt bool) {
	for _, id := range ids {
		if e := w.byID[id]; e != nil {
			e.exempt = exempt
			w.reviseVisibility(e)
		}
	}
}

func (w *World) reviseVisibility(e *Entity) {
	e.visibilityDirty = true
	w.touch(e)
}
