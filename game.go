package tickwire

import (
	"errors"
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/wire"
)

// Game holds the declarations and rules that a server and its clients share. Fill
// it while the program initialises; after that any number of rooms and clients may
// use it at once.
type Game struct{ core *proto.Game }

// NewGame returns an empty game. A client joins only rooms of a game with its name.
func NewGame(name string) *Game { return &Game{proto.NewGame(name)} }

// Name returns the name given to NewGame.
func (g *Game) Name() string { return g.core.Name }

// Without returns an earlier build of the game, which lacks some fields of its entities or singles,
// each named as in "player.Mana". It is for testing a patch or an upgrade in one program: the game's
// handles and rules work in that build's rooms and clients too, where such a field is neither sent nor saved.
func (g *Game) Without(fields ...string) (*Game, error) {
	earlier, err := g.core.Without(fields)
	if err != nil {
		return nil, err
	}
	return &Game{earlier}, nil
}

// ID names an entity, on the server and on every client. It is never zero and never
// reused within a room, so it is safe to keep in another entity's field.
type ID = wire.ID

// PeerID names a player's time in a room. It is never zero and never reused.
type PeerID = wire.PeerID

// MaxMessage is the most bytes that one encoded command, request, reply or static
// may take.
const MaxMessage = proto.MaxMessage

func (g *Game) declare(kind proto.Kind, name string, opts []Option, types ...reflect.Type) *proto.Decl {
	return g.core.Declare(kind, name, func(d *proto.Decl) {
		for _, opt := range opts {
			d.Fail(opt.apply(d))
		}
	}, types...)
}

// use returns every error that the declarations met, or else closes the list of rules.
func (g *Game) use() error {
	if g == nil {
		return errors.New("tickwire: the game is nil; make one with NewGame")
	}
	return g.core.Use()
}
