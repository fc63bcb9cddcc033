package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// This file is the cores' side of package inspect.

// inspection is nil unless a room or a client is being inspected.
type inspection struct {
	tap           func(inspect.Message)
	firstSequence uint64
	types         map[*declaration]*inspect.Type
	entity        inspect.Entity
	row           wire.Row
	viewers       []*Peer
}

func inspected(in **inspection) *inspection {
	if *in == nil {
		*in = &inspection{types: map[*declaration]*inspect.Type{}}
	}
	return *in
}

func (in *inspection) typeOf(d *declaration) *inspect.Type {
	if in.types[d] == nil {
		in.types[d] = &inspect.Type{Name: d.name, Schema: d.schemas[0]}
	}
	return in.types[d]
}

func (in *inspection) sequence() uint64 {
	if in == nil {
		return 0
	}
	return in.firstSequence
}

// message tells of a message on a client, or on a server's connection.
func (in *inspection) message(sent bool, d *declaration, body []byte, c *connection) {
	if in != nil && in.tap != nil {
		in.tell(sent, d, body, c)
	}
}

func (in *inspection) tell(sent bool, d *declaration, body []byte, c *connection) {
	m := inspect.Message{Sent: sent, Body: body}
	if d != nil {
		m.Name, m.Channel, m.Delivery = d.name, d.channel, inspect.Delivery(d.mode)
		switch d.channel {
		case channelUnordered:
			m.Delivery = inspect.Unordered
		case channelUnreliable:
			m.Delivery = inspect.Unreliable
		}
	}
	if c != nil {
		m.Player, m.Link = c.who.Player, c.link
	}
	in.tap(m)
}

func (c roomCore) TapMessages(tap func(inspect.Message)) { inspected(&c.r.inspection).tap = tap }

func (c roomCore) SetBusy(recordsPerSecond float64) { c.r.world.SetBusy(recordsPerSecond) }

func (c roomCore) Entities(viewers []uint32, visit func(*inspect.Entity)) {
	in := inspected(&c.r.inspection)
	in.viewers = in.viewers[:0]
	for _, id := range viewers {
		in.viewers = append(in.viewers, c.r.Peer(PeerID(id)))
	}
	for _, table := range c.r.entities.tables {
		if table.declaration().shared() {
			table.(interface {
				inspectEntities(*inspection, func(*inspect.Entity))
			}).inspectEntities(in, visit)
		}
	}
}

func (t *serverTable[T]) inspectEntities(in *inspection, visit func(*inspect.Entity)) {
	typ := in.typeOf(t.decl)
	// Views go by quantised places.
	slack := 0.0
	for i, cells := 0, typ.Schema.Cells(); i < len(cells); i++ {
		if cells[i].Pos != 0 {
			slack += cells[i].Step
		}
	}
	for _, e := range t.records {
		if !e.alive {
			continue
		}
		value := &e.value
		if e.touched { // since the tick, which would have clamped it
			value = e.clamped()
		}
		t.codec.Pack(&in.row, value)
		in.entity = inspect.Entity{ID: e.wireID, Type: typ, Row: in.row, Owner: e.meta.Owner}
		place, placed := t.codec.Position(&e.value)
		placed = placed && !e.always && !t.decl.alwaysVisible
		for i, p := range in.viewers {
			if p == nil {
				continue
			}
			may := e.owner == p
			must := may
			if !may && (e.group == 0 || slices.Contains(p.sight.groups, e.group)) {
				radius := p.sight.radius
				anywhere := !placed || radius == 0
				may = (anywhere || p.within(radius*1.1001+slack, place)) &&
					(e.seat.holder() == p || e.nextSeat.holder() == p || e.visibleTo(p))
				must = may && (anywhere || radius > 2*slack && p.within(radius*0.9999-slack, place))
			}
			if may {
				in.entity.May |= 1 << i
			}
			if must {
				in.entity.Must |= 1 << i
			}
		}
		visit(&in.entity)
	}
}

func (c roomCore) Audit() error {
	r := c.r
	var live, held, staked, open, staying int
	for _, table := range r.entities.tables {
		table.each(func(e *entity) {
			live++
			holders := []*Peer{e.owner, e.seat.holder(), e.nextSeat.holder()}
			for i, p := range holders {
				if p != nil && slices.Index(holders, p) == i {
					staked++
				}
			}
		})
	}
	for _, p := range r.peers {
		if held += len(p.entities); !p.bot && p.stage != peerGone {
			staying++
		}
	}
	for _, conn := range r.conns {
		if conn.stage != connClosed {
			open++
		}
	}
	return errors.Join(
		inStep("entities by id", len(r.entities.byID), live),
		inStep("entities that peers hold", held, staked),
		inStep("connections by session", len(r.bySession), open),
		inStep("peers by stay", len(r.byStay), staying),
	)
}

func inStep(index string, holds, exist int) error {
	if holds == exist {
		return nil
	}
	return fmt.Errorf("the index of %s holds %d, and there are %d", index, holds, exist)
}

func (core clientCore) TapMessages(tap func(inspect.Message)) {
	inspected(&core.c.inspection).tap = tap
}

func (core clientCore) StartSequence(first uint64) {
	inspected(&core.c.inspection).firstSequence = first
}

func (core clientCore) Applied() uint64 { return core.c.knowledge }

func (core clientCore) Latest(visit func(*inspect.Entity)) {
	c, in := core.c, inspected(&core.c.inspection)
	for i, d := range c.table.entities {
		typ := in.typeOf(d)
		for id, row := range c.receiver.All(i) {
			tick, _ := c.receiver.LatestTick(id)
			in.entity = inspect.Entity{ID: id, Type: typ, Row: row, Tick: tick}
			visit(&in.entity)
		}
	}
}

func (core clientCore) Blended(visit func(*inspect.Entity)) {
	c, in := core.c, inspected(&core.c.inspection)
	for i, d := range c.table.entities {
		for id, pair := range c.receiver.Drawn(i) {
			in.entity = inspect.Entity{ID: id, Type: in.typeOf(d), Row: pair.A}
			if visit(&in.entity); pair.T != 0 {
				in.entity.Row = pair.B
				visit(&in.entity)
			}
		}
	}
}

type inspectedClientTable interface {
	inspectDrawn(*inspection, func(*inspect.Entity))
	audit() error
}

func (core clientCore) Drawn(visit func(*inspect.Entity)) {
	for _, table := range core.c.tables {
		table.(inspectedClientTable).inspectDrawn(inspected(&core.c.inspection), visit)
	}
}

func (t *clientTable[T]) inspectDrawn(in *inspection, visit func(*inspect.Entity)) {
	for _, r := range t.listed {
		if r.shown && !r.predicted && !r.written {
			t.codec.Pack(&in.row, t.draw(r))
			in.entity = inspect.Entity{ID: cmp.Or(r.wireID, snapshot.ID(r.id)), Type: in.typeOf(t.decl), Row: in.row}
			visit(&in.entity)
		}
	}
}

func (core clientCore) Audit() (err error) {
	for _, table := range core.c.tables {
		err = errors.Join(err, table.(inspectedClientTable).audit())
	}
	return err
}

func (t *clientTable[T]) audit() error {
	predicted := 0
	for _, r := range t.listed {
		if r.predicted {
			predicted++
		}
	}
	return errors.Join(inStep(t.decl.name+" by id", len(t.byID), len(t.listed)), inStep("predicted "+t.decl.name, len(t.actors), predicted))
}
