package debug

import (
	"strconv"

	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

// These bound the entities in one report.
const (
	maxInspected       = 50
	maxInspectedFields = 64
	maxCollectionBytes = 8 << 10
)

// inspect reads entities without touching them, which would make the tick commit them.
func (r *Debugger) inspect(query report.Query, out *report.Debug) {
	out.Census = map[string]int{}
	for _, t := range r.Tables {
		if out.Census[t.Decl.Name] = t.Len(); t.Decl.Name == query.EntityType {
			r.list(t, query, out)
		}
	}
	for _, g := range r.Grids {
		if out.Census[g.Decl.Name] = g.EditedCount(); g.Decl.Name == query.EntityType {
			r.listTiles(g, query, out)
		}
	}
}

// listTiles gives a grid's edited tiles as entities, each numbered by its place.
func (r *Debugger) listTiles(g *world.Grid, query report.Query, out *report.Debug) {
	fields, _ := formatRow(g.Decl.Schemas[0], schema.Row{}, 0)
	out.Fields, out.Matching = append([]string{"(tile)"}, fields...), g.EditedCount()
	var row schema.Row
	for at, tile := range g.Edited(query.Skip) {
		g.Layout.Pack(&row, tile)
		_, values := formatRow(g.Decl.Schemas[0], row, 0)
		place := uint64(at[0]) + uint64(g.Size[0])*(uint64(at[1])+uint64(g.Size[1])*uint64(at[2]))
		found := report.EntityReport{ID: proto.ID(place + 1), Values: append([]string{fmt.Sprint(at[:g.Axes()])}, values...)}
		if c := connOf(r.Peer(query.Peer)); c != nil && c.Feed(g.Decl) != nil {
			found.InView = c.Feed(g.Decl).Holds(at)
		}
		out.Entities = append(out.Entities, found)
		if len(out.Entities) == maxInspected {
			return
		}
	}
}

func (r *Debugger) list(t *world.Table, query report.Query, out *report.Debug) {
	out.Fields, _ = formatRow(t.Decl.Schemas[0], schema.Row{}, 0)
	var row schema.Row
	for _, e := range t.Entities {
		owner, controller := proto.PeerID(e.Meta.Owner), proto.SeatPeer(e.Meta.Seat)
		if !e.Alive || query.Owner != 0 && query.Owner != owner && query.Owner != controller {
			continue
		}
		if out.Matching++; out.Matching <= query.Skip || len(out.Entities) == maxInspected {
			continue
		}
		t.Layout.Pack(&row, e.Value)
		found := report.EntityReport{ID: e.ID, Owner: owner, Controller: controller}
		_, found.Values = formatRow(t.Decl.Schemas[0], row, maxCollectionBytes/min(t.Len(), maxInspected))
		if parent := e.Parent(); parent != nil {
			at, _ := e.Position()
			found.Parent = fmt.Sprintf("%s %d", parent.Table.Decl.Name, parent.ID)
			found.World = fmt.Sprintf("%.2f, %.2f, %.2f", at[0], at[1], at[2])
		}
		if c := connOf(r.Peer(query.Peer)); c != nil && c.Viewer != nil {
			found.InView = t.Decl.Shared() && c.Viewer.Sees(e.WireID)
		}
		out.Entities = append(out.Entities, found)
	}
}

// formatRow gives the row's collections some bytes to share. They may be cut, so each says how long it is.
func formatRow(s *schema.Schema, row schema.Row, collectionBytes int) (paths, values []string) {
	blobs, collections := s.Blobs(), 0
	for i := range blobs {
		if blobs[i].IsCollection() {
			collections++
		}
	}
	for path, value := range s.Format(row) {
		limit := proto.MaxValueBytes
		if i := len(paths) - len(s.Cells()); i >= 0 && i < len(row.Blobs) && blobs[i].IsCollection() {
			value = strconv.Itoa(blobs[i].Len(row.Blobs[i])) + ": " + value
			limit = max(limit, collectionBytes/collections)
		}
		paths, values = append(paths, path), append(values, proto.ClipText(value, limit))
		if len(paths) == maxInspectedFields {
			break
		}
	}
	return paths, values
}
