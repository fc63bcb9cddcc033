package proto

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/schema"
)

// Without returns a game that lacks some fields of g's entities and singles, each named as in "player.Mana".
func (g *Game) Without(fields []string) (*Game, error) {
	if err := g.Use(); err != nil {
		return nil, err
	}
	earlier := &Game{
		Name: g.Name, Decls: slices.Clone(g.Decls), Rules: g.Rules, Simulations: g.Simulations,
		Retired: maps.Clone(g.Retired), origin: cmp.Or(g.origin, g),
	}
	for _, field := range fields {
		i := slices.IndexFunc(earlier.Decls, func(d *Decl) bool {
			return (d.Kind == KindEntity || d.Kind == KindSingle) && strings.HasPrefix(field, d.Name+".")
		})
		if i < 0 {
			return nil, fmt.Errorf("tickwire: %q is not a field of an entity or a single of game %q; name one as in \"player.Mana\"", field, g.Name)
		}
		d := *earlier.Decls[i]
		d.Tags = append(slices.Clip(d.Tags), schema.Tag(strings.TrimPrefix(field, d.Name+"."), "-"))
		d.Game, d.Schemas, d.sentHashes, d.HasRefs = earlier, nil, nil, false
		d.Fail(d.compile([]reflect.Type{d.Layout.Type()}))
		earlier.Decls[i] = &d
	}
	if err := earlier.Use(); err != nil {
		return nil, err
	}
	return earlier, nil
}
