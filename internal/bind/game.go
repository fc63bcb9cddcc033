package bind

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/tickwire/tickwire/internal/boundary"
)

// gamePackage is what the game's source says of its declarations.
type gamePackage struct {
	name, path, dir string
	// room and rollback are Go expressions for the two kinds of game. One may be empty.
	room, rollback string
	// handles are the variables that hold declarations.
	handles []string
}

func (b *builder) load(patterns ...string) ([]*packages.Package, error) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedSyntax | packages.NeedTypes
	loaded, err := packages.Load(&packages.Config{Context: b.ctx, Dir: b.Dir, Mode: mode, BuildFlags: b.flags}, patterns...)
	for _, p := range loaded {
		for _, e := range p.Errors {
			err = errors.Join(err, e)
		}
	}
	return loaded, err
}

func (b *builder) findGame() (*gamePackage, error) {
	c := b.Config
	loaded, err := b.load(c.Package)
	switch {
	case err != nil:
		return nil, fmt.Errorf("loading %s: %w\nRun this inside the game's module, and give a folder as ./game", c.Package, err)
	case len(loaded) != 1:
		return nil, fmt.Errorf("%s is %d packages; name the one that declares the game", c.Package, len(loaded))
	case loaded[0].Name == "main":
		return nil, fmt.Errorf("%s is a main package, and a library does not run main; move the game's declarations to a package "+
			"of their own, and attach its rules in that package's init function", c.Package)
	}
	p := loaded[0]
	g := &gamePackage{name: p.Name, path: p.PkgPath, dir: p.Dir}
	var rooms, rollbacks []string
	for _, name := range p.Types.Scope().Names() {
		expression, t := valueOf(p.Types.Scope().Lookup(name))
		switch from, typeName := libraryType(t); {
		case from == "." && typeName == "Game":
			rooms = append(rooms, expression)
		case from == "rollback" && typeName == "Game" && isPointer(t):
			rollbacks = append(rollbacks, "*"+expression)
		case from == "rollback" && typeName == "Game":
			rollbacks = append(rollbacks, expression)
		case from == "." && strings.HasSuffix(typeName, "Type") && expression == name:
			g.handles = append(g.handles, name)
		}
	}
	return g, g.choose(rooms, rollbacks, c.Game)
}

// valueOf returns the expression and the type of a variable, or of a function that takes nothing.
func valueOf(object types.Object) (string, types.Type) {
	switch object := object.(type) {
	case *types.Var:
		return object.Name(), object.Type()
	case *types.Func:
		if s := object.Signature(); s.Params().Len() == 0 && s.Results().Len() == 1 && s.TypeParams() == nil {
			return object.Name() + "()", s.Results().At(0).Type()
		}
	}
	return "", nil
}

func isPointer(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.Pointer)
	return ok
}

// libraryType names one of Tickwire's types, or what a pointer to one points at.
func libraryType(t types.Type) (folder, name string) {
	if isPointer(t) {
		t = types.Unalias(t).(*types.Pointer).Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return boundary.OwnPackage(named.Obj().Pkg().Path()), named.Obj().Name()
	}
	return "", ""
}

// choose takes the only game of each kind, or the one that is asked for, or else the one named Game.
func (g *gamePackage) choose(rooms, rollbacks []string, asked string) error {
	nameOf := func(expression string) string { return strings.Trim(expression, "*()") }
	var all []string
	for _, expression := range slices.Concat(rooms, rollbacks) {
		all = append(all, nameOf(expression))
	}
	ambiguous := false
	pick := func(list []string) string {
		for _, expression := range list {
			if name := nameOf(expression); name == asked || asked == "" && (len(list) == 1 || name == "Game") {
				return expression
			}
		}
		ambiguous = ambiguous || asked == "" && len(list) > 1
		return ""
	}
	g.room = pick(rooms)
	g.rollback = pick(rollbacks)
	switch {
	case len(all) == 0:
		return fmt.Errorf("%s has no game; name the package with a variable that is set by tickwire.NewGame, or one of type rollback.Game", g.path)
	case ambiguous || g.room == "" && g.rollback == "":
		return fmt.Errorf("choose a game of %s with --game: %s", g.path, strings.Join(all, ", "))
	}
	return nil
}

// glue is a file of the game's package. It lets the library reach what that does not export.
func (g *gamePackage) glue(c Config) string {
	var p printer
	p.line("package %s", g.name)
	p.line(`import tickwirebind "%s/engine"`, boundary.Module)
	p.line("func TickwireBindLibrary() *tickwirebind.Library { return tickwirebind.New(")
	if g.room != "" {
		p.line("tickwirebind.Client(%s),", g.room)
	}
	if c.PlayerHosted {
		p.line("tickwirebind.Guest(),")
	}
	if g.rollback != "" {
		p.line("tickwirebind.Session(%s),", g.rollback)
	}
	if c.Matchmaker {
		p.line("tickwirebind.Matchmaker(),")
	}
	p.line(") }")
	p.line("func TickwireBindVariables() map[string]any { return map[string]any{")
	for _, name := range g.handles {
		p.line("%q: %s,", name, name)
	}
	p.line("} }")
	return p.String()
}
