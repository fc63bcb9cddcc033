// Package proto is what a room and its clients agree on: a game's declarations as plain data,
// and the reading and writing of each message. docs/protocol/rooms.md has the layouts.
package proto

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

const maxDeclarations = 1024

// MaxNameBytes bounds the name of a game or a declaration.
const MaxNameBytes = 64

// Game is the declarations and rules that a server and its clients share.
type Game struct {
	Name  string
	Decls []*Decl
	Rules []Rule
	// Simulations counts the rules that are one.
	Simulations int
	// Retired has the names of types, and of their fields, that a saved room may lose.
	Retired map[string]bool
	errs    []error
	// origin is the game that it is an earlier build of, whose declarations stand for its own, or nil.
	origin *Game
	// inUse is set by the first room or client, after which a new rule would change
	// matches that are under way.
	inUse atomic.Bool
}

// Rule is a step function that both sides run.
type Rule struct {
	// Input is nil for a rule that needs none.
	Entities, Input *Decl
	Run             func(step *Step, entity, input Value)
	// Simulation takes the place of all those in a rule that runs once for each tick.
	Simulation *Simulation
}

// NewGame returns an empty game.
func NewGame(name string) *Game {
	g := &Game{Name: name, Retired: map[string]bool{}}
	if len(name) > MaxNameBytes {
		g.errs = append(g.errs, fmt.Errorf("the game's name is over %d bytes", MaxNameBytes))
	}
	return g
}

// Attach adds a rule. It panics once the game is in use.
func (g *Game) Attach(rule Rule) {
	g.checkOpen(fmt.Sprintf("a rule for %v", rule.Entities))
	if rule.Input != nil && rule.Input.Game != g {
		rule.Entities.Fail(fmt.Errorf("its rule uses %v of another game", rule.Input))
	}
	g.Rules = append(g.Rules, rule)
}

func (g *Game) checkOpen(what string) {
	if g.inUse.Load() {
		panic(fmt.Sprintf("tickwire: %s came after game %q had a room or client; attach each rule once, in init or at the start of main", what, g.Name))
	}
}

// Use returns every error that the declarations met, or else closes the list of rules.
func (g *Game) Use() error {
	if err := errors.Join(g.errs...); err != nil {
		return fmt.Errorf("tickwire: game %q: %w", g.Name, err)
	}
	g.inUse.Store(true)
	return nil
}

// Takes reports whether a declaration is the game's own, or stands for one of those.
func (g *Game) Takes(d *Decl) bool { return d.Game == g || d.Game == g.origin }

// Named returns the declaration with a name, or nil.
func (g *Game) Named(name string) *Decl {
	if i := slices.IndexFunc(g.Decls, func(d *Decl) bool { return d.Name == name }); i >= 0 {
		return g.Decls[i]
	}
	return nil
}

// Catalogue lists the shared declarations by name, the order of their wire ids.
func (g *Game) Catalogue() []*Decl {
	list := slices.DeleteFunc(slices.Clone(g.Decls), func(d *Decl) bool { return !d.Shared() })
	slices.SortFunc(list, func(a, b *Decl) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// Parts holds one side's state for each declaration.
type Parts struct {
	Game *Game
	list []any
}

// NewParts asks for each declaration's state in turn.
func NewParts(g *Game, part func(*Decl) any) Parts {
	p := Parts{Game: g}
	for _, d := range g.Decls {
		p.list = append(p.list, part(d))
	}
	return p
}

// Of returns a declaration's state. It panics on one of another game, which is a mistake in
// the program that nothing from the network can cause.
func (p *Parts) Of(d *Decl) any {
	if !p.Game.Takes(d) || d.Index >= len(p.list) {
		panic(fmt.Sprintf("tickwire: %v was not declared on game %q before its room or client was made", d, p.Game.Name))
	}
	return p.list[d.Index]
}
