package server

import (
	"errors"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// This file is a room's side of package inspect.

// countMessage notes a message as it is queued, or as it is taken in.
func (c *Conn) countMessage(up bool, id int, body []byte) {
	if in := &c.Room.inspection; in.Tap != nil && c.Phase != Greeting {
		in.Tell(c.Table.Find(id), inspect.Message{Sent: !up, Body: body, Player: c.Who.Player, Link: c.Link, Continues: c.continuing})
	}
	c.Room.Debugger.Message(c, up, id, len(body)+1)
}

// TapMessages implements inspect.Room.
func (c Core) TapMessages(tap func(inspect.Message)) { c.r.inspection.Tap = tap }

// OnLastSnapshot implements inspect.Room.
func (c Core) OnLastSnapshot(look func()) { c.r.inspection.LastSnapshot = look }

// Updates implements inspect.Room.
func (c Core) Updates() uint64 { return c.r.Updates }

// Peek implements inspect.Room.
func (c Core) Peek(read func()) {
	fence := c.r.Fence
	watch := fence.BeforeUse
	fence.BeforeUse = nil
	read()
	fence.BeforeUse = watch
}

// SetBusy implements inspect.Room.
func (c Core) SetBusy(recordsPerSecond float64) { c.r.History.SetBusy(recordsPerSecond) }

// Entities implements inspect.Room.
func (c Core) Entities(viewers []uint32, visit func(*inspect.Entity)) {
	r, in := c.r, &c.r.inspection
	players := make([]*Player, len(viewers))
	for i, id := range viewers {
		if p := r.Peer(proto.PeerID(id)); p != nil {
			players[i] = r.Player(p)
		}
	}
	for _, t := range r.Tables {
		typ, slack := in.Type(t.Decl), 0.0
		for i, cells := 0, typ.Schema.Cells(); i < len(cells); i++ {
			if cells[i].Pos != 0 { // views go by quantised places
				slack += cells[i].Step
			}
		}
		for _, e := range t.Entities {
			if !e.Alive || !t.Decl.Shared() {
				continue
			}
			in.Entity = inspect.Entity{ID: e.WireID, PublicID: uint64(e.ID), Type: typ, Row: in.Pack(e.WireID, t.Layout, e.Value), Owner: e.Meta.Owner}
			for i, p := range players {
				may, must := p.shouldSee(e, slack)
				if may {
					in.Entity.May |= 1 << i
				}
				if must {
					in.Entity.Must |= 1 << i
				}
			}
			visit(&in.Entity)
		}
	}
	in.ForgetUnpacked()
}

func (p *Player) shouldSee(e *world.Entity, slack float64) (may, must bool) {
	switch {
	case p == nil:
		return false, false
	case e.Owner == p.peer:
		return true, true
	}
	place, placed := e.Placed()
	anywhere := !placed || p.radius == 0
	may = p.admits(e.ViewGroup()) && (anywhere || p.within(p.radius*1.1001+slack, place)) &&
		(e.Seat.Holder() == p.peer || e.NextSeat.Holder() == p.peer || e.VisibleTo(p.peer))
	return may, may && (anywhere || p.radius > 2*slack && p.within(p.radius*0.9999-slack, place))
}

// Audit implements inspect.Room.
func (c Core) Audit() error {
	open := 0
	for _, conn := range c.r.Conns {
		if conn.Phase != Closed {
			open++
		}
	}
	return errors.Join(c.r.Audit(), inspect.InStep("connections by session", len(c.r.bySession), open))
}
