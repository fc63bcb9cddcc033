package world

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/proto"
)

// This file is who owns and controls each entity.

// SetOwner gives an entity to a peer, or with nil to nobody.
func (w *World) SetOwner(id proto.ID, owner *Peer) {
	if owner != nil && owner.Phase == PeerGone {
		owner = nil
	}
	if e := w.Change(id); e != nil {
		e.lent = false
		e.hold(owner, e.Seat, e.NextSeat, e.Meta.SwitchTick)
	}
}

// SetControl gives control to a seat, or with nil to nobody, from a tick on.
func (w *World) SetControl(id proto.ID, seat *Seat, tick uint64) {
	if seat != nil && seat.Peer.Phase == PeerGone {
		seat = nil
	}
	switch e := w.Change(id); {
	case e == nil:
	case tick <= w.Tick:
		e.hold(e.Owner, seat, nil, 0)
	default:
		e.hold(e.Owner, e.Seat, seat, tick)
		if !e.switching {
			e.switching, w.switching = true, append(w.switching, id)
		}
	}
}

// Lend is SetControl, with the controller as the owner.
func (w *World) Lend(id proto.ID, seat *Seat, tick uint64) {
	if e := w.byID[id]; e != nil {
		e.lent = true
		w.SetControl(id, seat, tick)
	}
}

func (w *World) switchControls() {
	w.switching = slices.DeleteFunc(w.switching, func(id proto.ID) bool {
		e := w.byID[id]
		if e == nil {
			return true
		}
		if e.Meta.SwitchTick != 0 && e.Meta.SwitchTick <= w.Tick {
			w.SetControl(id, e.NextSeat, 0)
		}
		e.switching = e.Meta.SwitchTick != 0
		return !e.switching
	})
}

// hold sets who has a stake in an entity, and keeps their lists in step.
func (e *Entity) hold(owner *Peer, seat, next *Seat, switchTick uint64) {
	if e.lent {
		owner = cmp.Or(seat.Holder(), next.Holder())
	}
	if p := e.Owner; e.Table.Decl.OwnerWritten && p != nil && p != owner {
		p.writes.lostBefore = p.World.Tick + 1
	}
	if owner != nil && owner != e.Owner {
		e.ownedSince = owner.World.Tick
	}
	was := [...]*Peer{e.Owner, e.Seat.Holder(), e.NextSeat.Holder()}
	now := [...]*Peer{owner, seat.Holder(), next.Holder()}
	for i := range was {
		if p := was[i]; p != nil && !slices.Contains(now[:], p) {
			p.Entities = slices.DeleteFunc(p.Entities, func(held *Entity) bool { return held == e })
		}
		if p := now[i]; p != nil && !slices.Contains(was[:], p) && slices.Index(now[:], p) == i {
			at, _ := slices.BinarySearchFunc(p.Entities, e, func(a, b *Entity) int { return cmp.Compare(a.WireID, b.WireID) })
			p.Entities = slices.Insert(slices.Grow(p.Entities, 3), at, e) // a player seldom holds more
		}
	}
	e.Owner, e.Seat, e.NextSeat = owner, seat, next
	e.Meta.Owner, e.Meta.SwitchTick = 0, switchTick
	e.Meta.Seat, e.Meta.NextSeat = seat.id(), next.id()
	if owner != nil {
		e.Meta.Owner = uint32(owner.ID)
	}
}

// release ends a leaver's stake in an entity. What it owned goes with it.
func (w *World) release(e *Entity, p *Peer) {
	if e.Owner == p && !e.lent && e.Table.Decl.Kind != proto.KindSingle {
		w.despawn(e)
		return
	}
	owner, seat, next, switchTick := e.Owner, e.Seat, e.NextSeat, e.Meta.SwitchTick
	if owner == p {
		owner = nil
	}
	if seat.Holder() == p {
		seat = nil
	}
	if next.Holder() == p {
		next, switchTick = nil, 0
	}
	w.touch(e)
	e.hold(owner, seat, next, switchTick)
}

// Audit counts what the world's indexes hold, and reports one that is out of step.
func (w *World) Audit() error {
	var live, held, staked, connected int
	for _, t := range w.Tables {
		for _, e := range t.Entities {
			if !e.Alive {
				continue
			}
			live++
			holders := []*Peer{e.Owner, e.Seat.Holder(), e.NextSeat.Holder()}
			for i, p := range holders {
				if p != nil && slices.Index(holders, p) == i {
					staked++
				}
			}
		}
	}
	for _, p := range w.peers {
		if held += len(p.Entities); !p.Bot && p.Phase != PeerGone {
			connected++
		}
	}
	return errors.Join(
		inspect.InStep("entities by id", len(w.byID), live),
		inspect.InStep("entities that peers hold", held, staked),
		inspect.InStep("peers by connection", len(w.byConnection), connected),
	)
}
