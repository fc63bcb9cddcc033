package client

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// longestCatchUp is the most ticks by which a predicted entity's state may be older than the
// settled tick. One that is older still is predicted on without correction, once
// that state has been adopted.
const longestCatchUp = 120

// reconcile adopts the server's newest exact state, and replays the ticks since.
func (c *Client) reconcile() {
	settled, changes := c.receiver.Settled(), c.receiver.ExactChanges()
	if settled == 0 || (changes == c.exactChanges && !c.unsettled && !c.replayDue) {
		return
	}
	if settled > c.tick {
		c.skipTo(settled)
	}
	c.settledBefore = c.settled
	c.settled, c.exactChanges = settled, changes
	c.replayDue = false
	c.rollBack()
	for _, table := range c.tables {
		table.rewind()
	}
	c.exact = c.exact[:0]
	if !c.noPrediction && !c.watch.on {
		c.exact = slices.AppendSeq(c.exact, c.receiver.Exact())
	}
	c.datePredicted()
	c.catchUp()
	c.terrain.rewind(settled)
	for _, e := range c.exact {
		switch e.Known {
		case settled:
			c.adopt(e, settled)
		case 0:
			c.tables[e.Type].keep(e.ID, e.Meta)
		}
	}
	for _, table := range c.tables {
		table.dropUnadopted()
	}
	// Past the history, the oldest ticks are left out.
	for tick := max(settled, c.tick-min(c.tick, historyTicks-1)) + 1; tick <= c.tick; tick++ {
		c.simulate(tick, true)
	}
	corrected := false
	for _, table := range c.tables {
		table.restoreKept()
		corrected = table.easeErrors() || corrected
	}
	if c.unsettled = false; corrected {
		c.stats.Corrections++
	}
}

// rollBack undoes what rules did to unpredicted entities, and has each simulation load again.
func (c *Client) rollBack() {
	c.snapshotVersion++
	c.UnloadSpaces()
}

// datePredicted zeroes the tick of each state that is too old to catch up from. One that is
// news, as when its bulk was long on the way, counts however old it is. If the inputs since then
// are forgotten, it is taken for the state of the first tick that can be replayed.
func (c *Client) datePredicted() {
	replayable := min(c.tick+1-min(c.tick, historyTicks), c.settled)
	for i := range c.exact {
		e := &c.exact[i]
		recent := e.Known >= replayable && e.Known+longestCatchUp >= c.settled
		switch {
		case e.Known == 0, recent:
		case c.tables[e.Type].isNews(e):
			e.Known = max(e.Known, replayable)
		default:
			e.Known = 0
		}
	}
}

func (t *Table) isNews(e *snapshot.Exact) bool {
	r := t.byID[proto.PublicID(e.ID, e.Meta)]
	return r == nil || !r.predicted || r.sample != e.Sample
}

func (c *Client) adopt(e snapshot.Exact, tick uint64) {
	if row, meta, typ, ok := c.receiver.At(e.ID, tick); ok {
		c.tables[typ].adopt(e, row, meta)
	}
}

// catchUp brings to the settled tick the entities whose newest state is older. The others
// take part as they were at each tick, so that what pushed or blocked them on the server does so here.
func (c *Client) catchUp() {
	start := c.settled
	for _, e := range c.exact {
		if e.Known != 0 && c.tables[e.Type].predictsAs(e.Meta) {
			start = min(start, e.Known)
		}
	}
	c.terrain.replayFrom = start
	c.terrain.rewind(start)
	c.catchingUp = true
	for tick := start; tick < c.settled; tick++ {
		for _, e := range c.exact {
			if e.Known != 0 && tick <= e.Known && (tick == start || tick == e.Known || c.receiver.SampledAt(e.ID, tick)) {
				c.adopt(e, tick)
			}
		}
		for _, table := range c.tables {
			table.sortPredicted()
		}
		c.simulate(tick+1, true)
		if c.game.Simulations > 0 {
			c.rollBack()
		}
	}
	c.catchingUp = false
}

func (t *Table) predictsAs(meta snapshot.Meta) bool {
	return proto.Predicts(t.client.ID, t.decl, &meta)
}

func (t *Table) sortPredicted() {
	slices.SortFunc(t.predicted, func(a, b *replica) int { return cmp.Compare(a.rank(), b.rank()) })
}

// keep leaves an entity out of the replay, and as it was predicted.
func (t *Table) keep(wireID snapshot.ID, meta snapshot.Meta) {
	if r := t.byID[proto.PublicID(wireID, meta)]; r != nil && r.predicted {
		r.wireID, r.adopted, r.kept = wireID, true, true
	}
}

func (t *Table) restoreKept() {
	for _, r := range t.predicted {
		if r.kept {
			r.alive, r.kept = r.wasAlive, false
			t.layout.Copy(r.start, r.wasStart)
		}
	}
}
