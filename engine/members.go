package engine

import (
	"errors"
	"reflect"

	"github.com/tickwire/tickwire/internal/boundary"
	core "github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file gives each of a game's declarations its methods and events. Their order is part of
// the boundary: see docs/protocol/engines.md.

// member is a declaration while its methods are added.
type member struct {
	*boundary.Member
	class class
	decl  *proto.Decl
}

func (c class) addDeclaration(d *proto.Decl) {
	m := member{&boundary.Member{Kind: d.Kind.String(), Name: d.Name}, c, d}
	m.Value = c.types.Without(d.Layout.Type(), schema.Unsent(d.Tags))
	if d.Answer != nil {
		m.Answer = c.types.Of(d.Answer.Type())
	}
	switch d.Kind {
	case proto.KindJoin:
		m.addJoin()
		return
	case proto.KindInput:
		m.addInput()
	case proto.KindEntity:
		m.addEntity()
		m.addWatches()
	case proto.KindSingle:
		m.addSingle()
		m.addWatches()
	case proto.KindStatic:
		m.addStatic()
		m.addWatches()
	case proto.KindGrid:
		m.addGrid()
	case proto.KindCommand:
		m.addSend()
		m.addReceive()
	case proto.KindEffect:
		m.addReceive()
	case proto.KindRequest:
		m.addRequest()
	}
	c.Members = append(c.Members, m.Member)
}

// partOf returns a client's state for the declaration.
func (m member) partOf(o *boundary.Object) any { return o.Value.(*client).core.Part(m.decl) }

func (m member) table(o *boundary.Object) *core.Table { return m.partOf(o).(*core.Table) }

func (m member) method(method boundary.Method, usable bool, run func(*boundary.Call) error) {
	method.Run = run
	if !usable {
		method.Role = boundary.Unusable
	}
	m.Methods = append(m.Methods, &method)
}

func (m member) event(name string, value *boundary.Type, attach func(*boundary.Object, *boundary.Event)) *boundary.Event {
	e := &boundary.Event{Name: name, Value: value, Attach: attach}
	m.Events = append(m.Events, e)
	return e
}

func (m member) addJoin() {
	m.class.types.Replace(reflect.TypeFor[question](), m.class.types.OptionalOf(m.Value))
	m.class.Methods = append(m.class.Methods, &boundary.Method{Name: "Welcome", Role: boundary.Property, Out: m.Answer, Run: func(c *boundary.Call) error {
		c.Return(m.partOf(c.Object).(*core.Join).Welcome)
		return nil
	}})
}

var errSeat = errors.New("tickwire: the client has no such seat; set seats in its options")

func (m member) addInput() {
	m.method(boundary.Method{Name: "Set", Arg: "Seat", In: m.Value}, true, func(c *boundary.Call) error {
		input := m.partOf(c.Object).(*core.Input)
		if c.Arg >= uint64(c.Value.(*client).seats) {
			return errSeat
		}
		m.decl.Layout.Assign(input.Scratch(), c.In)
		input.Set(int(c.Arg))
		return nil
	})
	m.event("Stale", m.Value, func(o *boundary.Object, e *boundary.Event) {
		input := m.partOf(o).(*core.Input)
		input.OnStale = append(input.OnStale, func(seat int, value proto.Value) { o.Queue(e, uint64(seat), value, nil) })
	})
}

func drawnRow(table *core.Table, id proto.ID) boundary.Row {
	state, owner := table.Drawn(id)
	return boundary.Row{ID: uint64(id), Owner: uint32(owner), State: state}
}

func (m member) addEntity() {
	types := m.class.types
	row := types.RowOf(m.Value)
	rows, one := types.ListOf(row), types.OptionalOf(row)
	m.method(boundary.Method{Name: "Render", Out: rows}, true, m.render)
	m.method(boundary.Method{Name: "Latest", Out: rows}, true, m.latest)
	m.method(boundary.Method{Name: "Drawn", Arg: "ID", Out: one}, true, func(c *boundary.Call) error {
		c.ReturnRow(drawnRow(m.table(c.Object), proto.ID(c.Arg)))
		return nil
	})
	m.method(boundary.Method{Name: "Mine", Out: one}, true, func(c *boundary.Call) error {
		table := m.table(c.Object)
		c.ReturnRow(drawnRow(table, table.Mine()))
		return nil
	})
	number := types.Of(reflect.TypeFor[uint]())
	m.method(boundary.Method{Name: "LatestTick", Arg: "ID", Out: number}, true, func(c *boundary.Call) error {
		tick, _ := m.table(c.Object).LatestTick(proto.ID(c.Arg))
		return give(c, number, uint(tick))
	})
	m.method(boundary.Method{Name: "Write", Arg: "ID", In: m.Value}, m.decl.OwnerWritten, func(c *boundary.Call) error {
		table := m.table(c.Object)
		m.decl.Layout.Assign(table.Scratch(), c.In)
		return table.Write(proto.ID(c.Arg))
	})
	truth := types.Of(reflect.TypeFor[bool]())
	m.method(boundary.Method{Name: "Gliding", Arg: "ID", Out: truth}, true, func(c *boundary.Call) error {
		return give(c, truth, m.table(c.Object).Gliding(proto.ID(c.Arg)))
	})
	m.event("Spawn", m.Value, func(o *boundary.Object, e *boundary.Event) { queueEntities(&m.table(o).OnSpawn, o, e) })
	m.event("Change", m.Value, func(o *boundary.Object, e *boundary.Event) { queueEntities(&m.table(o).OnChange, o, e) }).Lazy = true
	m.event("Despawn", m.Value, func(o *boundary.Object, e *boundary.Event) { queueEntities(&m.table(o).OnDespawn, o, e) })
	m.event("Reject", nil, func(o *boundary.Object, e *boundary.Event) {
		table := m.table(o)
		table.OnReject = append(table.OnReject, func(id proto.ID) { o.Queue(e, uint64(id), nil, nil) })
	})
}

func queueEntities(handlers *[]func(proto.ID, proto.Value), o *boundary.Object, e *boundary.Event) {
	*handlers = append(*handlers, func(id proto.ID, state proto.Value) { o.Queue(e, uint64(id), state, nil) })
}

func (m member) render(c *boundary.Call) error {
	table := m.table(c.Object)
	rows := c.ReturnRows(table.MostDrawn())
	table.RenderOwned(func(id proto.ID, owner proto.PeerID, state proto.Value) {
		rows.Add(boundary.Row{ID: uint64(id), Owner: uint32(owner), State: state})
	})
	return nil
}

func (m member) latest(c *boundary.Call) error {
	table, count := m.table(c.Object), 0
	for range table.Latest {
		count++
	}
	rows := c.ReturnRows(count)
	for id, state := range table.Latest {
		rows.Add(boundary.Row{ID: uint64(id), State: state})
	}
	return nil
}

func (m member) addSingle() {
	m.method(boundary.Method{Name: "Render", Out: m.Value}, true, func(c *boundary.Call) error {
		for _, state := range m.table(c.Object).Render {
			c.Return(state)
			return nil
		}
		c.Return(m.decl.Layout.New())
		return nil
	})
	m.method(boundary.Method{Name: "Latest", Out: m.Value}, true, func(c *boundary.Call) error {
		for _, state := range m.table(c.Object).Latest {
			c.Return(state)
			return nil
		}
		c.Return(m.decl.Layout.New())
		return nil
	})
	m.event("Change", m.Value, func(o *boundary.Object, e *boundary.Event) {
		queueEntities(&m.table(o).OnSpawn, o, e)
		queueEntities(&m.table(o).OnChange, o, e)
	})
}

func (m member) addStatic() {
	number := m.class.types.Of(reflect.TypeFor[int]())
	m.method(boundary.Method{Name: "Get", Out: m.Value}, true, func(c *boundary.Call) error {
		c.Return(m.partOf(c.Object).(*core.Static).Value)
		return nil
	})
	m.method(boundary.Method{Name: "Version", Out: number}, true, func(c *boundary.Call) error {
		return give(c, number, m.partOf(c.Object).(*core.Static).Version)
	})
	m.event("Change", m.Value, func(o *boundary.Object, e *boundary.Event) {
		static := m.partOf(o).(*core.Static)
		static.Handlers = append(static.Handlers, func(value proto.Value) { o.Queue(e, 0, value, nil) })
	})
}

func (m member) addSend() {
	m.method(boundary.Method{Name: "Send", In: m.Value}, m.decl.ToServer, func(c *boundary.Call) error {
		command := m.partOf(c.Object).(*core.Messages)
		m.decl.Layout.Assign(command.Scratch, c.In)
		return command.Send()
	})
}

func (m member) addReceive() {
	m.event("Receive", m.Value, func(o *boundary.Object, e *boundary.Event) {
		messages := m.partOf(o).(*core.Messages)
		messages.Handlers = append(messages.Handlers, func(value proto.Value) { o.Queue(e, 0, value, nil) })
	}).Unusable = !m.decl.ToClients
}

func (m member) addRequest() {
	reply := m.event("Reply", m.Answer, nil)
	m.method(boundary.Method{Name: "Call", Arg: "Tag", In: m.Value}, true, func(c *boundary.Call) error {
		request, tag := m.partOf(c.Object).(*core.Request), c.Arg
		m.decl.Layout.Assign(request.Scratch, c.In)
		request.Call(func(answer proto.Value, err error) { c.Queue(reply, tag, answer, err) })
		return nil
	})
}
