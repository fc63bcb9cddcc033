package world

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Static is a world's value of one static.
type Static struct {
	Decl  *proto.Decl
	Value proto.Value
	// Body is the value as it is sent, and Refs the IDs in it. Version counts the changes.
	Body    []byte
	Refs    []uint64
	Version int

	world  *World
	layout *schema.Layout
	hash   uint64
}

func (w *World) newStatic(d *proto.Decl) *Static {
	s := &Static{Decl: d, world: w, layout: w.asRecorded(d.Layout, d.Tags)}
	s.Value = s.layout.New()
	s.encode()
	w.Statics = append(w.Statics, s)
	return s
}

// Set replaces the value with a quantised copy of another, or fails and changes nothing.
func (s *Static) Set(value proto.Value) error {
	next := *s
	next.Value = s.layout.New()
	s.layout.Copy(next.Value, value)
	if clamped := next.encode(); clamped > 0 {
		where := s.layout.Diff(value, next.Value, false)
		return fmt.Errorf("tickwire: %v: %d values do not fit their tags, as in %v; widen range= or max=", s.Decl, clamped, where[:min(len(where), 1)])
	}
	if s.Decl.Shared() && len(next.Body) > proto.MaxMessage {
		return fmt.Errorf("tickwire: %v takes %d bytes, over %d; split it into several: %w", s.Decl, len(next.Body), proto.MaxMessage, proto.ErrTooLarge)
	}
	s.layout.Assign(s.Value, next.Value) // the game may hold a pointer to it
	next.Value = s.Value
	*s = next
	s.world.History.RaiseBarrier()
	return nil
}

func (s *Static) encode() (clamped int) {
	clamped = s.layout.Quantize(s.Value)
	var sent, exact schema.Writer
	s.layout.Encode(&sent, s.Value)
	s.layout.EncodeExact(&exact, s.Value)
	s.Body, s.hash = sent.Bytes(), hashBytes(0, exact.Bytes())
	s.Refs = s.layout.AppendHeld(nil, s.Value, proto.IDType, false)
	s.Version++
	return clamped
}
