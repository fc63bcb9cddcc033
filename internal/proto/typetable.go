package proto

import "github.com/tickwire/tickwire/report"

// Describe lists declarations for a tool.
func Describe(catalogue []*Decl) []report.TypeInfo {
	types := make([]report.TypeInfo, len(catalogue))
	for i, d := range catalogue {
		types[i] = report.TypeInfo{Name: d.Name, Kind: d.Kind.String(), Schemas: d.Schemas}
	}
	return types
}

// TypeTable is the declarations that both ends of a connection have, by wire id.
type TypeTable struct {
	ByWire   []*Decl
	WireIDs  []int // by declaration index; -1 for one that the other end lacks
	Inputs   []*Decl
	Entities []*Decl
	Grids    []*Decl
}

// NewTypeTable numbers the agreed declarations in their order.
func NewTypeTable(g *Game, agreed []*Decl) TypeTable {
	t := TypeTable{ByWire: agreed, WireIDs: make([]int, len(g.Decls))}
	for i := range t.WireIDs {
		t.WireIDs[i] = -1
	}
	for id, d := range agreed {
		t.WireIDs[d.Index] = id
		switch d.Kind {
		case KindInput:
			t.Inputs = append(t.Inputs, d)
		case KindGrid:
			t.Grids = append(t.Grids, d)
		case KindEntity, KindSingle:
			t.Entities = append(t.Entities, d)
		}
	}
	return t
}

// Has reports whether both ends have a declaration.
func (t *TypeTable) Has(d *Decl) bool {
	return d.Index < len(t.WireIDs) && t.WireIDs[d.Index] >= 0
}

// MessageID is what starts its messages.
func (t *TypeTable) MessageID(d *Decl) int { return FirstTypeID + t.WireIDs[d.Index] }

// Find returns the declaration with a message's id, or nil.
func (t *TypeTable) Find(id int) *Decl {
	if id < FirstTypeID || id-FirstTypeID >= len(t.ByWire) {
		return nil
	}
	return t.ByWire[id-FirstTypeID]
}
