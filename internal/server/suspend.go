package server

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
)

// This file stops a room that may go on in another process.

// Conclude implements drive.Savable.
func (c Core) Conclude(now time.Duration, why drive.Goodbye, end bool) bool {
	r := c.r
	r.Now = now
	r.ReportOutsideChanges()
	if end && r.Closing == nil {
		r.Closing = &why
	}
	if r.Closing == nil || r.failure != nil {
		return true
	}
	if !r.closed {
		r.runCloseHandlers()
		r.finishLeavers(true)
	}
	r.persist()
	return !r.journal.holds()
}

// Suspend implements drive.Savable.
func (c Core) Suspend() []byte {
	r := c.r
	r.ReportOutsideChanges()
	if r.Closing != nil && (r.journal == nil || r.journal.hasClose) {
		return nil
	}
	if !r.closed {
		r.finishCommands()
	}
	r.takeSaves()
	record := r.record()
	if err := record.Checkpoint.CheckSize(); err != nil {
		r.fail(err)
		return nil
	}
	r.suspended = true
	record.Final = true
	new(spool).fill(&record, r.tape)
	return new(journal.Position).Write(record)
}

// finishCommands runs a last update, with all that those who have left had sent.
func (r *Room) finishCommands() {
	for _, d := range r.drains { // nobody else has their commands
		d.conn.pacer = commandPacer{byType: make([]guard.Limiter, len(r.Game.Decls))}
	}
	for len(r.drains) > 0 {
		r.tendDrains()
	}
	r.Update(false)
}

// Resume implements drive.Savable.
func (c Core) Resume() {
	r := c.r
	r.suspended = false
	if r.journal != nil {
		c.Keep(r.journal.to) // the driver may have written that record to it
		r.restoring = true   // and a crash must not find a record there that says no tick followed
	}
}
