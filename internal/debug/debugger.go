// Package debug is the debugger's side of a room, and of a client that is a tool. It watches
// and never changes the game or its recording, but for the controls that a room allows.
package debug

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
)

// Debugger implements server.Debugger. A room that nobody watches pays a test for nil.
type Debugger struct {
	*server.Room
	observer  *observer  // nil unless the room is watched
	overrides *overrides // nil unless a tool has used a control
}

// Attach gives a room its Debugger.
func Attach(room *server.Room) { room.Debugger = &Debugger{Room: room} }

// conn is the debugger's record of a connection.
type conn struct {
	*server.Conn
	Room *Debugger
	// shape is what a tool put on the link, and claimLimit bounds debug messages.
	shape      netShape
	claimLimit guard.Limiter
	// The rest starts afresh when the client reloads. watches and layoutSent are a tool's.
	probe      *probe // nil unless the room is watched
	watches    []*Watch
	layoutSent bool
}

func observed(c *server.Conn) *conn { return c.Observed.(*conn) }

func connOf(p *world.Peer) *conn {
	if c := server.ConnOf(p); c != nil {
		return observed(c)
	}
	return nil
}

func (r *Debugger) conns(yield func(int, *conn) bool) {
	for i, c := range r.Conns {
		if !yield(i, observed(c)) {
			return
		}
	}
}

// Started implements server.Debugger.
func (r *Debugger) Started(started *server.Conn) {
	if started.Observed == nil {
		started.Observed = &conn{Conn: started, Room: r}
	}
	c := observed(started)
	c.probe, c.watches, c.layoutSent = nil, nil, false
}

// Playing implements server.Debugger.
func (r *Debugger) Playing(c *server.Conn) { r.overrides.shapeNewcomer(observed(c)) }

// Take implements server.Debugger.
func (r *Debugger) Take(c *server.Conn, message []byte) bool { return observed(c).takeDebug(message) }

// Message implements server.Debugger.
func (r *Debugger) Message(from *server.Conn, up bool, id, size int) {
	if r.observer == nil {
		return
	}
	if c := observed(from); c.probe != nil && c.probe.meter != nil {
		c.probe.meter.count(c, up, id, size)
	}
}

// Command implements server.Debugger.
func (r *Debugger) Command(p *world.Peer, d *proto.Decl, body []byte, refused string) {
	if r.observer != nil {
		r.observer.logCommand(p, d, body, refused)
	}
}

// Violation implements server.Debugger.
func (r *Debugger) Violation(p *world.Peer, v guard.Violation, action guard.Action) {
	if r.observer != nil {
		r.observer.noteViolation(p, v, action)
	}
}

// Shot implements server.Debugger.
func (r *Debugger) Shot(from *server.Conn, t *world.Table, seen proto.States) {
	if c := observed(from); c.probe != nil {
		c.noteShot(t, seen)
	}
}

// Advanced implements server.Debugger.
func (r *Debugger) Advanced() {
	r.overrides.undoIfAlone(r)
	if o := r.observer; o != nil && r.Now-o.sampled >= proto.ReportInterval-r.Interval()/2 {
		o.sample()
	}
}

// Spent implements server.Debugger.
func (r *Debugger) Spent(d time.Duration) {
	if r.observer == nil {
		return
	}
	for _, w := range r.observer.watchers {
		w.busy, w.slowest, w.steps = w.busy+d, max(w.slowest, d), w.steps+1
	}
}
