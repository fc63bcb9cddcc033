package debug

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/report"
)

const maxSpecBytes = 256

// controlRate bounds what a tool can write to the server's log.
var controlRate = guard.Rate{PerSecond: 30, Burst: 60}

// netShape is a simulated network, as the specs of its two directions.
type netShape struct{ up, down string }

// after returns the shape that a "net" control leaves.
func (s netShape) after(control report.Control) netShape {
	if control.Action != "net down" {
		s.up = control.Up
	}
	if control.Action != "net up" {
		s.down = control.Down
	}
	return s
}

// overrides is what tools have done to a room, and must be undone when they have gone.
type overrides struct {
	// everyone is for those who join later too.
	everyone netShape
	// If scaled, a tool changed the time scale from scaleWas to scaleSet.
	scaled             bool
	scaleWas, scaleSet float64
	// pausedFrom is the scale at which the room last ran before a tool changed it.
	pausedFrom float64
}

func (c *conn) takeControl(control report.Control) {
	r := c.Room
	if c.claimLimit.Rate = controlRate; !c.claimLimit.Allow(r.Now) {
		r.Stats.CommandsDropped++
		return
	}
	event := report.Event{Tick: r.Tick, Player: c.Who.Player, Peer: control.Peer, Name: proto.ClipText(control.Action, proto.MaxNameBytes)}
	switch control.Action {
	case "net":
		event.Detail = fmt.Sprintf("up %s; down %s", cmp.Or(control.Up, "off"), cmp.Or(control.Down, "off"))
	case "net up":
		event.Detail = cmp.Or(control.Up, "off")
	case "net down":
		event.Detail = cmp.Or(control.Down, "off")
	case "scale":
		event.Detail = fmt.Sprint(control.Scale)
	}
	log := r.Log.With("by", c.Who.Player, "addr", c.Who.Addr, "action", event.Name, "peer", control.Peer, "to", proto.ClipText(event.Detail, 3*maxSpecBytes))
	if err := r.control(control); err != nil {
		event.Refused = proto.ClipText(err.Error(), maxDetailBytes)
		log.Warn("debugger control refused", "err", event.Refused)
	} else {
		log.Warn("debugger control")
	}
	if r.observer != nil {
		r.observer.log(eventControl, nil, event)
	}
}

func (r *Debugger) control(control report.Control) error {
	if !r.Config.DebugControls {
		return errors.New("this room's controls are off; set RoomConfig.DebugControls")
	}
	if r.overrides == nil {
		r.overrides = &overrides{}
	}
	switch control.Action {
	case "net", "net up", "net down":
		return r.shapeLinks(control)
	case "scale":
		r.setScale(control.Scale)
	case "resume":
		r.setScale(cmp.Or(r.Scale, r.overrides.pausedFrom, 1))
	case "step":
		if !r.StepOnce() {
			return errors.New("the room is not paused, or has too many steps waiting")
		}
	default:
		return errors.New("the action is not net, net up, net down, scale, resume or step")
	}
	return nil
}

func (r *Debugger) setScale(scale float64) {
	m := r.overrides
	if !m.scaled || r.Scale != m.scaleSet {
		m.scaled, m.scaleWas = true, r.Scale
	}
	m.pausedFrom = cmp.Or(r.Scale, m.pausedFrom)
	r.SetTimeScale(scale)
	m.scaleSet = r.Scale
}

func (r *Debugger) shapeLinks(control report.Control) error {
	if len(control.Up) > maxSpecBytes || len(control.Down) > maxSpecBytes {
		return fmt.Errorf("a spec takes at most %d bytes", maxSpecBytes)
	}
	if peer := control.Peer; peer != 0 {
		c := connOf(r.Peer(peer))
		if c == nil {
			return fmt.Errorf("peer %d has no connection", peer)
		}
		return c.setShape(c.shape.after(control))
	}
	// A bad spec fails on every link, and a session that has just ended only on its own.
	failure, shaped := errors.New("no client is connected"), netShape{}.after(control) == netShape{}
	for _, c := range r.conns {
		if !c.Known() { // a tool, or one that may turn out to be
			continue
		}
		if err := c.setShape(c.shape.after(control)); err != nil {
			failure = err
		} else {
			shaped = true
		}
	}
	if !shaped {
		return failure
	}
	r.overrides.everyone = r.overrides.everyone.after(control)
	return nil
}

func (c *conn) setShape(shape netShape) error {
	err := c.Room.Host.Shape(c.Session, shape.up, shape.down)
	if err == nil {
		c.shape = shape
	}
	return err
}

// shapeNewcomer gives a player the network that everyone was given.
func (m *overrides) shapeNewcomer(c *conn) {
	if m != nil && m.everyone != (netShape{}) && c.shape == (netShape{}) {
		_ = c.setShape(m.everyone) // the specs have been accepted before
	}
}

// undoIfAlone keeps a debugger that crashed from leaving a room paused or lagging.
func (m *overrides) undoIfAlone(r *Debugger) {
	if m == nil || slices.ContainsFunc(r.Conns, func(c *server.Conn) bool { return c.Tool && c.Phase != server.Closed }) {
		return
	}
	for _, c := range r.conns {
		if c.shape != (netShape{}) {
			_ = c.setShape(netShape{}) // it fails only if the session is over
		}
	}
	if m.scaled && r.Scale == m.scaleSet {
		r.SetTimeScale(m.scaleWas)
	}
	r.overrides = nil
	r.Log.Warn("debugger controls undone, as the last tool has left")
}
