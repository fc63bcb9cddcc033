package world

import (
	"bytes"
	"fmt"
)

// Difference names the first thing in which two worlds of one game differ, or returns "".
func (w *World) Difference(other *World) string {
	for i, k := range w.kept {
		if i >= len(other.kept) || !bytes.Equal(w.pack(k.name, k.pointer), other.pack(k.name, other.kept[i].pointer)) {
			return fmt.Sprintf("the registered state %q differs", k.name)
		}
	}
	if w.Hash() == other.Hash() {
		return ""
	}
	for i, t := range w.Tables {
		if text := t.difference(other.Tables[i]); text != "" {
			return text
		}
	}
	for i, static := range w.Statics {
		if static.hash != other.Statics[i].hash {
			return fmt.Sprintf("%v differs", static.Decl)
		}
	}
	for i, g := range w.Grids {
		if g.Hash() != other.Grids[i].Hash() {
			return fmt.Sprintf("%v differs", g.Decl)
		}
	}
	if !bytes.Equal(w.hashed, other.hashed) {
		return "they have drawn differently from Rand"
	}
	return "their peers or timers differ"
}

func (t *Table) difference(other *Table) string {
	if t.live != other.live {
		return fmt.Sprintf("there are %d of %v, against %d", t.live, t.Decl, other.live)
	}
	for _, e := range t.Entities {
		switch twin := other.Find(e.ID); {
		case !e.Alive || twin != nil && twin.sum == e.sum:
		case twin == nil:
			return fmt.Sprintf("only one has %v %d", t.Decl, e.ID)
		case t.Layout.Equal(e.Value, twin.Value):
			return fmt.Sprintf("%v %d differs in its owner, controller or visibility", t.Decl, e.ID)
		default:
			return fmt.Sprintf("%v %d has %v", t.Decl, e.ID, t.Layout.Diff(e.Value, twin.Value, true)[0])
		}
	}
	return ""
}
