package proto

import (
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
)

// Inspection is the part of package inspect that a room and a client share.
type Inspection struct {
	Tap func(inspect.Message)
	// LastSnapshot is a room's alone.
	LastSnapshot func()
	// Entity and Row are scratch.
	Entity inspect.Entity
	Row    schema.Row
	types  map[*Decl]*inspect.Type
	packed map[uint64]*packedValue // by entity
}

// packedValue is a copy of a value, and its row.
type packedValue struct {
	value Value
	row   schema.Row
	used  bool
}

// Pack returns an entity's row as the end of a tick would leave it. Packing is most of what a
// watcher costs, so it is done only if the value differs from a copy of the last.
func (in *Inspection) Pack(id uint64, layout *schema.Layout, v Value) schema.Row {
	if in.packed == nil {
		in.packed = map[uint64]*packedValue{}
	}
	p, known := in.packed[id]
	if !known {
		p = &packedValue{value: layout.New()}
		in.packed[id] = p
	}
	p.used = true
	if !known || !layout.Equal(p.value, v) {
		layout.Copy(p.value, v)
		layout.Clamp(p.value)
		layout.Pack(&p.row, p.value)
	}
	return p.row
}

// ForgetUnpacked drops the entities that Pack has not been given since the last call.
func (in *Inspection) ForgetUnpacked() {
	for id, p := range in.packed {
		if !p.used {
			delete(in.packed, id)
		}
		p.used = false
	}
}

// Type describes a declaration, with the same pointer each time.
func (in *Inspection) Type(d *Decl) *inspect.Type {
	if in.types == nil {
		in.types = map[*Decl]*inspect.Type{}
	}
	if in.types[d] == nil {
		in.types[d] = &inspect.Type{Name: d.Name, Schema: d.Schemas[0]}
	}
	return in.types[d]
}

// Tell gives Tap a message, whose declaration is nil if it is the protocol's own.
func (in *Inspection) Tell(d *Decl, m inspect.Message) {
	if d != nil {
		m.Name, m.Channel, m.Delivery = d.Name, d.Channel, inspect.Delivery(d.Mode)
		switch d.Channel {
		case ChannelUnordered:
			m.Delivery = inspect.Unordered
		case ChannelUnreliable:
			m.Delivery = inspect.Unreliable
		}
	}
	in.Tap(m)
}
