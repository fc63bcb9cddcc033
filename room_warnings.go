package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// warnings notes which of the mistakes that would otherwise show only in a counter a room
// has logged. Each is logged once.
type warnings struct {
	history, crowd    bool
	leftOut, oversize nameSet
	oversized         uint64
	mismatches        []Mismatch
}

type nameSet map[string]bool

// first adds a name, and reports whether it is new.
func (s *nameSet) first(name string) bool {
	if (*s)[name] {
		return false
	}
	if *s == nil {
		*s = nameSet{}
	}
	(*s)[name] = true
	return true
}

// clampLog logs each field of one declaration the first time that the server clamps it.
type clampLog struct {
	config *RoomConfig // whose Log gains the room's name when it is served
	decl   *declaration
	logged nameSet
}

func (r *Room) newClampLog(d *declaration) *clampLog { return &clampLog{config: &r.config, decl: d} }

func (l *clampLog) note(m wire.Misfit) {
	if !l.logged.first(m.Path) {
		return
	}
	l.config.Log.Warn("a value did not fit its field and was clamped; this is logged once for each field",
		"type", l.decl.name, "field", m.Path, "detail", m.String())
}

// warnOfInputs names the floats that a modified client could make enormous.
func (r *Room) warnOfInputs() {
	for _, d := range r.catalogue {
		cells := d.schemas[0].Cells()
		open := slices.IndexFunc(cells, func(c wire.Cell) bool { return c.Kind.IsFloat() && !c.Ranged && c.Group == wire.Alone && !c.Server })
		if d.kind == kindInput && open >= 0 {
			r.config.Log.Warn("an input's float has no range tag, so a modified client can send any finite value", "input", d.name, "field", cells[open].Path)
		}
	}
}

// warn looks over the connections once a second.
func (r *Room) warn() {
	if r.beats%uint64(r.config.TickRate) != 0 {
		return
	}
	for _, c := range r.conns {
		if c.viewer == nil {
			continue
		}
		if left := c.viewer.LeftOut(); left > 0 && !r.warned.crowd {
			r.warned.crowd = true
			r.config.Log.Warn("a player has too many entities in view, so the least important are left out; set a ViewRadius, or use groups",
				"player", c.who.Player, "limit", snapshot.MaxVisible, "left_out", left)
		}
		const patience = 3 // seconds of inputs
		settled := c.stats.Inputs > patience*uint64(r.config.TickRate)
		atCap := c.inputs.view.Tick+r.historyTicks() <= r.tick && 2*c.stats.ViewsClamped > c.stats.Inputs
		if !r.warned.history && r.stats.Rewinds > 0 && settled && atCap {
			r.warned.history = true
			r.config.Log.Warn("a player lags by more than RoomConfig.History, so their shots are not judged by what they drew",
				"player", c.who.Player, "history", r.config.History)
		}
	}
}

func (r *Room) warnOfOversize(d *declaration, field string, size int) {
	r.warned.oversized++
	if !r.warned.oversize.first(d.name + "." + field) {
		return
	}
	r.config.Log.Error("an entity is too large to send, so clients keep its last strings and slices that fitted; split it into several",
		"type", d.name, "field", field, "bytes", size, "limit", snapshot.MaxBulk)
}
