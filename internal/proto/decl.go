package proto

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/terrain"
	"github.com/tickwire/tickwire/token"
)

// Kind is what a declaration declares. The values cross the network.
type Kind uint8

// The kinds of declaration.
const (
	KindInput Kind = iota
	KindEntity
	KindSingle
	KindStatic
	KindCommand
	KindRequest
	KindJoin
	KindEffect
	KindEvent
	KindGrid
	KindJob
)

var kindNames = [...]string{"input", "entity", "single", "static", "command", "request", "join", "effect", "event", "grid", "job"}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return "type"
	}
	return kindNames[k]
}

// Mode is how a command is delivered.
type Mode uint8

// The modes, as package tickwire describes its channels.
const (
	ReliableOrdered Mode = iota
	ReliableUnordered
	UnreliableSequenced
	Unreliable
)

// Options is what a game may adjust of a declaration.
type Options struct {
	Tags                []schema.Option
	Optional            bool
	Priority            float64
	AlwaysVisible       bool
	Predicted           bool
	OwnerWritten        bool
	ServerOnly          bool
	Mode                Mode
	Lane                int
	ToServer, ToClients bool
	Roles               token.Role
	Rate                float64
	Burst               int
	Timeout             time.Duration
	Placement           terrain.Placement
	Migrations          []Migration
}

// Migration turns a value that an earlier build saved into one of this build's.
type Migration struct {
	From    *schema.Layout
	To      reflect.Type
	Convert func(from, to Value)
}

// Decl is a declaration. It holds nothing about any one room or client: those keep their
// state for it in their Parts.
type Decl struct {
	Options
	Game    *Game
	Name    string
	Kind    Kind
	Index   int
	Ordinal int // among the declarations of its kind
	Channel int

	// Layout codes its value, or its question. FromClient writes the same bits and is stricter,
	// and Answer is for a request's or a join's.
	Layout, FromClient, Answer *schema.Layout
	// Schemas has Layout's, and then Answer's.
	Schemas    []*schema.Schema
	sentHashes []uint64
	// MaxClientBytes is the longest body that an honest client sends.
	MaxClientBytes int
	// HasRefs says that it has a field of type ID.
	HasRefs bool
	// NewQueue is for an event, whose type only the game's own code can hold.
	NewQueue func() EventQueue
	// Payload is the type of an event, or of a job's input.
	Payload reflect.Type
	// Flat says that an event holds nothing that assigning it would share.
	Flat bool
	// Shape is for a grid.
	Shape *terrain.Shape
}

// IDType is the Go type of the fields that name an entity.
var IDType = reflect.TypeFor[ID]()

// Declare adds a declaration, whose Go types are those of its value and of any answer.
// Its errors are kept for Use.
func (g *Game) Declare(kind Kind, name string, adjust func(*Decl), types ...reflect.Type) *Decl {
	d := &Decl{Game: g, Name: name, Kind: kind, Index: len(g.Decls)}
	d.Options = Options{Priority: 1, ToServer: true, ToClients: true, Roles: token.Player, Timeout: 10 * time.Second}
	for _, other := range g.Decls {
		if other.Kind == kind {
			d.Ordinal++
		}
	}
	adjust(d)
	d.Fail(d.check())
	d.Fail(g.assignChannel(d))
	if len(types) > 0 {
		d.Fail(d.compile(types))
	}
	g.Decls = append(g.Decls, d)
	return d
}

func (d *Decl) check() error {
	switch {
	case d.Name == "" || len(d.Name) > MaxNameBytes:
		return fmt.Errorf("a name takes 1 to %d bytes", MaxNameBytes)
	case d.Game.Named(d.Name) != nil:
		return errors.New("the name is taken; give each declaration its own")
	case d.Index == maxDeclarations:
		return fmt.Errorf("a game has at most %d declarations", maxDeclarations)
	case d.OwnerWritten && d.Predicted:
		return errors.New("it cannot be both OwnerWritten and Predicted")
	case d.Kind == KindJoin && d.Ordinal > 0:
		return errors.New("a game has at most one Join")
	}
	return nil
}

func (d *Decl) compile(types []reflect.Type) (err error) {
	tags := slices.Clip(d.Tags)
	if d.Kind == KindInput { // it needs no default length, since a packet bounds it
		tags = append(tags, schema.Finite())
	}
	kept := tags
	if d.Kind == KindEntity || d.Kind == KindSingle {
		kept = append(kept, schema.KeepEntries())
	}
	if d.Layout, err = d.add(types[0], kept); err != nil {
		return err
	}
	for _, m := range d.Migrations {
		if m.To != types[0] {
			return fmt.Errorf("its migration returns %v, and must return %v", m.To, types[0])
		}
	}
	if d.OwnerWritten || d.Kind == KindCommand || len(types) > 1 {
		if d.FromClient, err = schema.Compile(types[0], append(tags, schema.Limit(schema.DefaultMax), schema.Finite())...); err != nil {
			return err
		}
		d.MaxClientBytes = MaxMessageHeader + d.FromClient.Schema().MaxBits()/8
	}
	if d.OwnerWritten {
		for _, b := range d.Layout.Schema().Blobs() {
			if path, ok := b.Extends(); ok {
				return fmt.Errorf("field %s has owner or server fields in its elements, which an owner's write would lose; put the tag on a whole slice or map of their own", path)
			}
		}
		d.MaxClientBytes += maxWriteOverhead(d.FromClient.Schema().Fields())
	}
	if len(types) > 1 {
		d.Answer, err = d.add(types[1], nil)
	}
	return err
}

func (d *Decl) add(t reflect.Type, tags []schema.Option) (*schema.Layout, error) {
	layout, err := schema.Compile(t, tags...)
	if err != nil {
		return nil, err
	}
	if err := d.checkParent(layout); err != nil {
		return nil, err
	}
	d.Schemas = append(d.Schemas, layout.Schema())
	d.sentHashes = append(d.sentHashes, sentHash(layout.Schema()))
	d.HasRefs = d.HasRefs || layout.Holds(IDType)
	if path := ownerField(layout.Schema()); path != "" && d.reachesAll() {
		return nil, fmt.Errorf("field %s is tagged owner, but only an entity has an owner, so everyone would get it; use a type without it", path)
	}
	return layout, nil
}

// reachesAll reports whether one value, with no owner, can go to many clients.
func (d *Decl) reachesAll() bool {
	return d.Kind == KindEffect || (d.Kind == KindStatic || d.Kind == KindGrid) && !d.ServerOnly || d.Kind == KindCommand && d.ToClients
}

func ownerField(s *schema.Schema) (path string) {
	if i := slices.IndexFunc(s.Cells(), func(c schema.Cell) bool { return c.Owner && !c.Server }); i >= 0 {
		return s.Cells()[i].Path
	}
	if i := slices.IndexFunc(s.Blobs(), func(b schema.Blob) bool { return b.Owner && !b.Server }); i >= 0 {
		return s.Blobs()[i].Path
	}
	return ""
}

func (d *Decl) String() string { return fmt.Sprintf("%v %q", d.Kind, d.Name) }

// Fail keeps an error, unless it is nil, for Game.Use.
func (d *Decl) Fail(err error) {
	if err != nil {
		d.Game.errs = append(d.Game.errs, fmt.Errorf("%v: %w", d, err))
	}
}

// SendError says what an error in sending was about. It returns nil for nil.
func (d *Decl) SendError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tickwire: sending %v: %w", d, err)
}

// Shared reports whether the declaration ever crosses the network.
func (d *Decl) Shared() bool { return d.Kind != KindEvent && d.Kind != KindJob && !d.ServerOnly }

// Reliable reports whether its messages always arrive.
func (d *Decl) Reliable() bool { return d.Mode <= ReliableUnordered && d.Channel != ChannelUnreliable }

// Hash covers all that decides what crosses the network, and so no field that is tagged server.
func (d *Decl) Hash() uint64 {
	hash := uint64(d.Kind)
	for _, flag := range []bool{d.Predicted, d.OwnerWritten} {
		if hash <<= 1; flag {
			hash |= 1
		}
	}
	hash = d.hashSize(hash)
	for _, sent := range d.sentHashes {
		hash = Mix(hash) ^ sent
	}
	return hash
}

// sentHash adds to the hash of what is sent the place of any parent among that, from 1.
func sentHash(s *schema.Schema) uint64 {
	sent, place := s.Sent(), 0
	if i, ok := s.ParentCell(); ok {
		place = 1 + slices.IndexFunc(sent.Cells(), func(c schema.Cell) bool { return c.Path == s.Cells()[i].Path })
	}
	return sent.Hash() + uint64(place)
}

// SnapshotType describes an entity or a single to package snapshot.
func (d *Decl) SnapshotType() snapshot.Type {
	single := d.Kind == KindSingle
	return snapshot.Type{Schema: d.Schemas[0], Priority: d.Priority, Always: d.AlwaysVisible || single, Single: single}
}

// Mix scatters the bits of x. It is the finaliser of SplitMix64.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
