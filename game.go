package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

const (
	maxDeclarations = 1024
	maxNameBytes    = 64
)

// Game holds the declarations and rules that a server and its clients share. Fill
// it while the program initialises; after that any number of rooms and clients may
// use it at once.
type Game struct {
	name  string
	decls []*declaration
	rules []rule
	errs  []error
	// inUse is set by the first room or client, after which a new rule would change
	// matches that are under way.
	inUse atomic.Bool
}

// NewGame returns an empty game. A client joins only rooms of a game with its name.
func NewGame(name string) *Game {
	g := &Game{name: name}
	if len(name) > maxNameBytes {
		g.errs = append(g.errs, fmt.Errorf("the game's name is over %d bytes", maxNameBytes))
	}
	return g
}

// Name returns the name given to NewGame.
func (g *Game) Name() string { return g.name }

// kind is what a declaration declares. The values cross the network.
type kind uint8

const (
	kindInput kind = iota
	kindEntity
	kindSingle
	kindStatic
	kindCommand
	kindRequest
	kindJoin
	kindEffect
	kindEvent
)

var kindNames = [...]string{"input", "entity", "single", "static", "command", "request", "join", "effect", "event"}

func (k kind) String() string {
	if int(k) >= len(kindNames) {
		return "type"
	}
	return kindNames[k]
}

// declaration is the untyped part of a handle. It holds nothing about any one room
// or client: those keep their part of it in a slot at its index.
type declaration struct {
	options
	game    *Game
	name    string
	kind    kind
	index   int
	ordinal int // among the declarations of its kind
	channel int
	schemas []*wire.Schema
	// maxClientBytes is the longest body that an honest client sends.
	maxClientBytes int
	// namesEntities says that it has a field of type ID.
	namesEntities bool
	newServer     func(*Room) any
	newClient     func(*Client) any
}

func (d *declaration) String() string { return fmt.Sprintf("%v %q", d.kind, d.name) }

// shared reports whether the declaration ever crosses the network.
func (d *declaration) shared() bool { return d.kind != kindEvent && !d.serverOnly }

// hash covers everything that the two sides must agree on.
func (d *declaration) hash() uint64 {
	hash := uint64(d.kind)
	for _, flag := range []bool{d.predicted, d.ownerWritten} {
		if hash <<= 1; flag {
			hash |= 1
		}
	}
	for _, schema := range d.schemas {
		hash = mix(hash) ^ schema.Hash()
	}
	return hash
}

func (d *declaration) fail(err error) {
	d.game.errs = append(d.game.errs, fmt.Errorf("%v: %w", d, err))
}

func (g *Game) declare(k kind, name string, opts []Option) *declaration {
	d := &declaration{game: g, name: name, kind: k, index: len(g.decls), options: defaultOptions()}
	switch {
	case name == "" || len(name) > maxNameBytes:
		d.fail(fmt.Errorf("a name takes 1 to %d bytes", maxNameBytes))
	case slices.ContainsFunc(g.decls, func(other *declaration) bool { return other.name == name }):
		d.fail(errors.New("the name is taken; give each declaration its own"))
	case len(g.decls) == maxDeclarations:
		d.fail(fmt.Errorf("a game has at most %d declarations", maxDeclarations))
	}
	for _, other := range g.decls {
		if other.kind == k {
			d.ordinal++
		}
	}
	for _, opt := range opts {
		if err := opt.apply(d); err != nil {
			d.fail(err)
		}
	}
	if err := g.assignChannel(d); err != nil {
		d.fail(err)
	}
	g.decls = append(g.decls, d)
	return d
}

// compile builds a declaration's codec. On failure it returns nil, which is never
// used, since no room or client can be made of the game.
func compile[T any](d *declaration, tags []wire.Option) *wire.Codec[T] {
	codec, err := wire.Compile[T](tags...)
	if err != nil {
		d.fail(err)
		return nil
	}
	d.schemas = append(d.schemas, codec.Schema())
	d.namesEntities = d.namesEntities || codec.Holds(idType)
	if path := ownerField(codec.Schema()); path != "" && d.reachesAll() {
		d.fail(fmt.Errorf("field %s is tagged owner, but only an entity has an owner, so everyone would get it; use a type without it", path))
	}
	return codec
}

// compileForClients builds the codec for what clients send, which is stricter than the
// declaration's own and writes the same bits. On failure, which compile reports, it is nil.
func compileForClients[T any](d *declaration) *wire.Codec[T] {
	codec, err := wire.Compile[T](append(slices.Clip(d.tags), wire.Limit(wire.DefaultMax), wire.Finite())...)
	if err == nil {
		d.maxClientBytes = maxMessageHeader + codec.Schema().MaxBits()/8
	}
	return codec
}

// reachesAll reports whether one value, with no owner, can go to many clients.
func (d *declaration) reachesAll() bool {
	return d.kind == kindEffect || d.kind == kindStatic && !d.serverOnly || d.kind == kindCommand && d.toClients
}

func ownerField(schema *wire.Schema) (path string) {
	if i := slices.IndexFunc(schema.Cells(), func(c wire.Cell) bool { return c.Owner && !c.Server }); i >= 0 {
		return schema.Cells()[i].Path
	}
	if i := slices.IndexFunc(schema.Blobs(), func(b wire.Blob) bool { return b.Owner && !b.Server }); i >= 0 {
		return schema.Blobs()[i].Path
	}
	return ""
}

// use returns every error that the declarations met, or else closes the list of rules.
func (g *Game) use() error {
	if g == nil {
		return errors.New("tickwire: the game is nil; make one with NewGame")
	}
	if err := errors.Join(g.errs...); err != nil {
		return fmt.Errorf("tickwire: game %q: %w", g.name, err)
	}
	g.inUse.Store(true)
	return nil
}

// catalogue lists the shared declarations by name, the order of their wire ids.
func (g *Game) catalogue() []*declaration {
	list := slices.DeleteFunc(slices.Clone(g.decls), func(d *declaration) bool { return !d.shared() })
	slices.SortFunc(list, func(a, b *declaration) int { return cmp.Compare(a.name, b.name) })
	return list
}

// slots holds one side's part of each declaration.
type slots struct {
	game  *Game
	parts []any
	fence *drive.Fence // nil on a client
}

// mustHave panics on a handle of another game. That is a mistake in the program,
// which nothing from the network can cause.
func (s *slots) mustHave(d *declaration) {
	s.fence.Check()
	if d.game != s.game || d.index >= len(s.parts) {
		panic(fmt.Sprintf("tickwire: %v was not declared on game %q before its room or client was made", d, s.game.name))
	}
}

// part returns a side's part of a declaration.
func part[P any](s *slots, d *declaration) P {
	s.mustHave(d)
	return s.parts[d.index].(P)
}

// mix scatters the bits of x. It is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
