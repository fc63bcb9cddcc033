package client

import (
	"errors"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file is a client's side of package inspect.

func (c *Client) tap(sent bool, d *proto.Decl, body []byte) {
	if c.inspection.Tap != nil {
		c.inspection.Tell(d, inspect.Message{Sent: sent, Body: body})
	}
}

// TapMessages implements inspect.Client.
func (core Core) TapMessages(tap func(inspect.Message)) { core.c.inspection.Tap = tap }

// StartSequence implements inspect.Client.
func (core Core) StartSequence(first uint64) { core.c.firstSequence = first }

// Session implements inspect.Client.
func (core Core) Session() any {
	if core.c.phase < welcomed {
		return nil
	}
	return core.c.link
}

// Applied implements inspect.Client.
func (core Core) Applied() uint64 { return core.c.snapshotVersion }

// inspected describes the table's rows, whose ranges are the server's if its build has others.
func (t *Table) inspected() *inspect.Type {
	typ := t.client.inspection.Type(t.decl)
	typ.Schema = t.layout.Schema()
	return typ
}

// Latest implements inspect.Client.
func (core Core) Latest(visit func(*inspect.Entity)) {
	c, in := core.c, &core.c.inspection
	for i := range c.tables {
		typ := c.tables[i].inspected()
		for id, row := range c.receiver.All(i) {
			tick, _ := c.receiver.LatestTick(id)
			in.Entity = inspect.Entity{ID: id, Type: typ, Row: row, Tick: tick}
			visit(&in.Entity)
		}
	}
}

// Blended implements inspect.Client.
func (core Core) Blended(visit func(*inspect.Entity)) {
	c, in := core.c, &core.c.inspection
	for i := range c.tables {
		for id, pair := range c.receiver.Drawn(i) {
			in.Entity = inspect.Entity{ID: id, Type: c.tables[i].inspected(), Row: pair.A}
			if visit(&in.Entity); pair.T != 0 {
				in.Entity.Row = pair.B
				visit(&in.Entity)
			}
		}
	}
}

// Drawn implements inspect.Client.
func (core Core) Drawn(visit func(*inspect.Entity)) {
	in := &core.c.inspection
	for _, t := range core.c.tables {
		for _, r := range t.listed {
			if r.shown && !r.predicted && !r.written && r.source != fromCarried {
				t.layout.Pack(&in.Row, t.drawLocal(r))
				t.dropUnsentParts(&in.Row, r)
				in.Entity = inspect.Entity{ID: r.rank(), Type: t.inspected(), Row: in.Row}
				visit(&in.Entity)
			}
		}
	}
}

// dropUnsentParts takes from a packed value the zeros that stand in for its elements' hidden fields.
func (t *Table) dropUnsentParts(row *schema.Row, r *replica) {
	stranger := proto.PeerID(r.meta.Owner) != t.client.ID
	for i, blob := range t.layout.Schema().Blobs() {
		if _, extends := blob.Extends(); extends && (blob.Server || blob.Owner && stranger) {
			row.Blobs[i] = ""
		}
	}
}

// Audit implements inspect.Client.
func (core Core) Audit() (err error) {
	for _, t := range core.c.tables {
		predicted := 0
		for _, r := range t.listed {
			if r.predicted {
				predicted++
			}
		}
		err = errors.Join(err, inspect.InStep(t.decl.Name+" by id", len(t.byID), len(t.listed)), inspect.InStep("predicted "+t.decl.Name, len(t.predicted), predicted))
	}
	return err
}
