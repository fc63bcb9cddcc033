package boundary

import (
	"fmt"
	"hash/fnv"
	"io"
)

// Description is what a library offers. Bindings are generated from it.
type Description struct {
	// Game is the game's name.
	Game string
	// Fingerprint differs between libraries whose bindings would.
	Fingerprint uint64
	Classes     []*Class
	Failure     *Type
}

// Class is a kind of handle: a client, a rollback session or a matchmaker's client.
type Class struct {
	Name string
	// GoTypes are the types, as "path.Name", whose doc comments describe it and its methods.
	GoTypes []string
	Scope
	Members []*Member

	// Free ends an object.
	Free func(*Object) `json:"-"`
}

// Member is one of a game's declarations, within a class.
type Member struct {
	// Kind and Name are the declaration's, and Variable is the Go variable that holds it, if any.
	Kind, Name, Variable string
	Value, Answer        *Type
	// Size is a grid's.
	Size [3]int
	Scope
	// Watches are the events of the collections in its state, each named by its path.
	Watches []*Event
}

// Scope is some methods and events. Those of a member are numbered in a row, in an order that
// the hand-written part of each binding knows.
type Scope struct {
	Methods []*Method
	Events  []*Event
}

// Role is how a binding presents a method.
type Role string

// The roles, besides the empty one of an ordinary method.
const (
	Constructor Role = "constructor"
	Property    Role = "property"
	// FrameProperty is read on each frame, so its result may reuse the last one's memory.
	FrameProperty Role = "frame property"
	// Update returns the events that have been queued since the last one.
	Update Role = "update"
	// Async takes a tag, which comes back in the event of the same name.
	Async Role = "async"
	// Unusable only keeps its place in a member's order.
	Unusable Role = "unusable"
)

// Method is something that an engine can call.
type Method struct {
	Name   string
	Number int
	Role   Role
	// Arg names the call's one plain number, if it takes one.
	Arg string
	// In is its argument. For a method of a class, it is a struct of the parameters.
	In, Out *Type

	Run   func(*Call) error `json:"-"`
	class *Class
}

// Event is something that Update can report.
type Event struct {
	Name   string
	Number int
	Value  *Type
	// Lazy events are costly, so they are queued only after Listen.
	Lazy bool
	// An Unusable one never comes, and only keeps its place in a member's order.
	Unusable bool

	// Attach, if set, adds the handler that queues it.
	Attach func(*Object, *Event) `json:"-"`
	class  *Class
}

func (l *Library) fingerprint() uint64 {
	hash := fnv.New64a()
	for _, m := range l.methods {
		fmt.Fprintln(hash, m.Name, m.Role)
		m.In.describe(hash)
		m.Out.describe(hash)
	}
	for _, e := range l.events {
		fmt.Fprintln(hash, e.Name)
		e.Value.describe(hash)
	}
	for _, c := range l.Classes {
		for _, m := range c.Members {
			fmt.Fprintln(hash, m.Name, m.Size)
		}
	}
	return hash.Sum64()
}

func (t *Type) describe(w io.Writer) {
	if t == nil {
		return
	}
	fmt.Fprintln(w, t.Kind, t.Size)
	t.Elem.describe(w)
	for _, f := range t.Fields {
		fmt.Fprintln(w, f.Name)
		f.Type.describe(w)
	}
}
