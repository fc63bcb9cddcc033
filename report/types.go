package report

import (
	"fmt"

	"github.com/tickwire/tickwire/wire"
)

// Mismatch is an [Optional] type that a client and its server do not share, and so do not send.
type Mismatch struct {
	// Name is the declaration's, and Kind is as in [TypeInfo].
	Name, Kind string
	// OnClient and OnServer say which builds declare it. If both do, its fields cannot be matched.
	OnClient, OnServer bool
	// Why says which difference keeps the two from sharing it.
	Why string
}

// String says what is wrong, as in `the client lacks entity "creature"`.
func (m Mismatch) String() string {
	switch {
	case !m.OnClient:
		return fmt.Sprintf("the client lacks %s %q", m.Kind, m.Name)
	case !m.OnServer:
		return fmt.Sprintf("the server lacks %s %q", m.Kind, m.Name)
	}
	return fmt.Sprintf("%s %q differs: %s", m.Kind, m.Name, m.Why)
}

// TypeInfo describes one declaration to a tool that was built without it.
type TypeInfo struct {
	Name string
	// Kind is "input", "entity", "single", "static", "command", "request", "join",
	// "effect" or "grid".
	Kind string
	// Schemas has the type's schema, and for a request or a join that of its answer.
	Schemas []*wire.Schema
}
