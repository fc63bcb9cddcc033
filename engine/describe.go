//go:build !js

package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// Describe returns, in JSON, what bindings are generated from. Each declaration is named after
// the variable that holds it, if that is among the given ones. It fails on a mistake in the
// declarations, on a type that cannot cross, and on an input that has no rule.
func (l *Library) Describe(variables map[string]any) ([]byte, error) {
	if l.err != nil {
		return nil, l.err
	}
	if l.game != nil {
		game := declarations(l.game)
		if err := checkRules(game); err != nil {
			return nil, err
		}
		l.nameMembers(game, variables)
	}
	return json.Marshal(l.core.Description)
}

// checkRules refuses a library that would play with no prediction.
func checkRules(game *proto.Game) error {
	for _, d := range game.Catalogue() {
		if d.Kind == proto.KindInput && !slices.ContainsFunc(game.Rules, func(r proto.Rule) bool { return r.Input == d }) {
			return fmt.Errorf("%v has no rule once the package has initialised, so the library could not predict with it; "+
				"call tickwire.Control in the package's init function, not in main or where the room is made", d)
		}
	}
	return nil
}

func (l *Library) nameMembers(game *proto.Game, variables map[string]any) {
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if d := inside[*proto.Decl](variables[name]); d != nil && *d != nil && (*d).Game == game && names[(*d).Name] == "" {
			names[(*d).Name] = name
		}
	}
	for _, c := range l.core.Classes {
		for _, m := range c.Members {
			m.Variable = names[m.Name]
		}
	}
}
