package proto

import (
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
)

// Inspection is the part of package inspect that a room and a client share.
type Inspection struct {
	Tap func(inspect.Message)
	// Entity and Row are scratch.
	Entity inspect.Entity
	Row    schema.Row
	types  map[*Decl]*inspect.Type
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
