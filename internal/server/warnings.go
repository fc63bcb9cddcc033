package server

import (
	"context"
	"log/slog"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// warnings notes which of the mistakes that would otherwise show only in a counter a room
// has logged. Each is logged once.
type warnings struct {
	history, crowd bool
	builds         int // the lines about other builds
}

// logMismatches logs how an admitted client's build differs.
func (c *Conn) logMismatches() {
	for _, m := range c.mismatches {
		c.logBuild(slog.LevelWarn, proto.MismatchWarning, "why", m.String())
	}
	for _, differences := range c.other.differing {
		c.logBuild(slog.LevelInfo, proto.DifferenceNotice, "differences", differences)
	}
}

// logBuild logs something about the client's build, unless the room has before.
func (c *Conn) logBuild(level slog.Level, message, key, text string) {
	// A client chooses much of the text, so each may add only so many lines.
	const mostForOne, mostLogged = 64, 1024
	r := c.Room
	if c.other.logged < mostForOne && r.warned.builds < mostLogged && r.FirstWarning(message+text) {
		c.other.logged++
		r.warned.builds++
		r.Log.Log(context.Background(), level, message, key, text, "player", c.Who.Player, "build", c.other.build)
	}
}

// warnOfInputs names the floats that a modified client could make enormous.
func (r *Room) warnOfInputs() {
	for _, d := range r.catalogue {
		cells := d.Schemas[0].Cells()
		open := slices.IndexFunc(cells, func(c schema.Cell) bool { return c.Kind.IsFloat() && !c.Ranged && c.Group == schema.Alone && !c.Server })
		if d.Kind == proto.KindInput && open >= 0 {
			r.Log.Warn("an input's float has no range tag, so a modified client can send any finite value", "input", d.Name, "field", cells[open].Path)
		}
	}
}

// warn looks over the connections once a second.
func (r *Room) warn() {
	if r.Updates%uint64(r.Config.TickRate) != 0 {
		return
	}
	for _, c := range r.Conns {
		if c.Viewer == nil {
			continue
		}
		if left := c.Viewer.LeftOut(); left > 0 && !r.warned.crowd {
			r.warned.crowd = true
			r.Log.Warn("a player has too many entities in view, so the least important are left out; set a ViewRadius, or use groups",
				"player", c.Who.Player, "limit", snapshot.MaxVisible, "left_out", left)
		}
		const patience = 3 // seconds of inputs
		settled := c.Stats.Inputs > patience*uint64(r.Config.TickRate)
		atCap := c.inputs.view.Tick+r.HistoryTicks <= r.Tick && 2*c.Stats.ViewsClamped > c.Stats.Inputs
		if !r.warned.history && r.Stats.Rewinds > 0 && settled && atCap {
			r.warned.history = true
			r.Log.Warn("a player lags by more than RoomConfig.History, so Seen gives a later moment than they drew; raise History to allow for such links",
				"player", c.Who.Player, "history", r.Config.History)
		}
	}
}
