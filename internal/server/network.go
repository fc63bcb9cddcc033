package server

import (
	"context"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// network is the world's Outbox, and its Source outside a playback.
type network struct{ r *Room }

func (n network) Arrived(p *world.Peer) {
	if i := slices.IndexFunc(n.r.Conns, func(c *Conn) bool { return c.id == p.Connection }); i >= 0 {
		n.r.Conns[i].bind(p)
	}
}

func (network) Admitted(p *world.Peer) {
	if c := ConnOf(p); c != nil && c.Phase == Asking {
		c.welcome()
	}
}

func (n network) Dismissed(p *world.Peer, why drive.Goodbye) {
	if c := ConnOf(p); c != nil {
		c.leave(why)
	} else if p.Absent {
		n.r.Enqueue(world.SimLeave, p.Connection, uint64(why.Reason), []byte(why.Text))
	}
}

func (network) Sees(p *world.Peer, e *world.Entity) bool {
	c := ConnOf(p)
	return c != nil && c.sees(e)
}

func (n network) RidesHidden(p *world.Peer, e *world.Entity) bool {
	return e.RidesHidden(p, n.r.Player(p).groups)
}

func (network) Transfer(p *world.Peer, room string) error {
	if c := ConnOf(p); c != nil {
		return c.transfer(room)
	}
	return proto.ErrNotConnected
}

func (n network) Send(p *world.Peer, m world.Message) error {
	c, d, body := ConnOf(p), m.Decl, m.Body
	switch {
	case p.Bot, n.r.Playback != nil && c == nil:
		return nil
	case c == nil || p.Phase != world.PeerJoined:
		return proto.ErrNotConnected
	case c.continuing && !c.reloading:
		return c.holdForClient(m)
	case c.Phase != Playing:
		if d.Mode <= proto.ReliableUnordered {
			c.lost++
		}
		return proto.ErrNotConnected
	case !c.Table.Has(d):
		return proto.ErrUnsupported
	}
	if err := c.checkFit(d, body); err != nil {
		return err
	}
	if d.Reliable() {
		return c.enqueue(m)
	}
	return c.Post(d.Channel, c.Table.MessageID(d), body)
}

func (n network) Replayed(to *world.Peer, m world.Message) {
	for w := range n.r.watchers {
		if w.hears(to) {
			_ = n.Send(w.conn.Peer, m) // the game cannot be told
		}
	}
}

func (network) Handled(p *world.Peer, d *proto.Decl) {
	if c := ConnOf(p); c != nil {
		c.handled.Add(&c.Table, d)
	}
}

func (n network) Violated(p *world.Peer, v guard.Violation, action guard.Action) {
	n.r.Debugger.Violation(p, v, action)
	if c := ConnOf(p); action == guard.Warn && c.watching() {
		_ = c.Post(proto.ChannelOrdered, proto.MessageWarning, []byte(v.Kind.String())) // a courtesy only
	}
}

func (network) ForeignWrite(p *world.Peer, d *proto.Decl) {
	if c := ConnOf(p); c != nil {
		c.Violate(guard.ForeignEntity, "wrote "+d.String()+" that it does not own")
	}
}

func (network) Despawned(e *world.Entity) {
	if c := ConnOf(e.Owner); c != nil && e.Meta.Origin != 0 {
		c.noteEnded(e)
	}
}

func (n network) Go(work func(context.Context) func()) {
	if r := n.r; r.Host != nil {
		r.Host.Go(work)
	} else {
		r.atStart = append(r.atStart, func() { r.Host.Go(work) })
	}
}
