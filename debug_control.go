package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/guard"
)

const maxSpecBytes = 256

// controlRate bounds what a tool can write to the server's log.
var controlRate = guard.Rate{PerSecond: 30, Burst: 60}

// netShape is a simulated network, as the specs of its two directions.
type netShape struct{ up, down string }

// meddling is what tools have done to a room, and must be undone when they have gone.
type meddling struct {
	// everyone is for those who join later too.
	everyone netShape
	// If scaled, a tool changed the time scale from scaleWas to scaleSet.
	scaled             bool
	scaleWas, scaleSet float64
}

func (c *connection) takeControl(control DebugControl) {
	r := c.room
	if c.claimLimit.Rate = controlRate; !c.claimLimit.Allow(r.now) {
		r.stats.CommandsDropped++
		return
	}
	event := DebugEvent{Tick: r.tick, Player: c.who.Player, Peer: control.Peer, Name: clipText(control.Action, maxNameBytes)}
	switch control.Action {
	case "net":
		event.Detail = fmt.Sprintf("up %s; down %s", cmp.Or(control.Up, "off"), cmp.Or(control.Down, "off"))
	case "scale":
		event.Detail = fmt.Sprint(control.Scale)
	}
	log := r.config.Log.With("by", c.who.Player, "addr", c.who.Addr, "action", event.Name, "peer", control.Peer, "to", clipText(event.Detail, 3*maxSpecBytes))
	if err := r.control(control); err != nil {
		event.Refused = clipText(err.Error(), maxDetailBytes)
		log.Warn("debugger control refused", "err", event.Refused)
	} else {
		log.Warn("debugger control")
	}
	if r.observer != nil {
		r.observer.log(eventControl, nil, event)
	}
}

func (r *Room) control(control DebugControl) error {
	if !r.config.DebugControls {
		return errors.New("this room's controls are off; set RoomConfig.DebugControls")
	}
	if r.meddling == nil {
		r.meddling = &meddling{}
	}
	switch m := r.meddling; control.Action {
	case "net":
		return r.shapeLinks(control.Peer, netShape{control.Up, control.Down})
	case "scale":
		if !m.scaled || r.scale != m.scaleSet {
			m.scaled, m.scaleWas = true, r.scale
		}
		r.SetTimeScale(control.Scale)
		m.scaleSet = r.scale
	case "step":
		if !r.StepOnce() {
			return errors.New("the room is not paused, or has too many steps waiting")
		}
	default:
		return errors.New("the action is not net, scale or step")
	}
	return nil
}

func (r *Room) shapeLinks(peer PeerID, shape netShape) error {
	if len(shape.up) > maxSpecBytes || len(shape.down) > maxSpecBytes {
		return fmt.Errorf("a spec takes at most %d bytes", maxSpecBytes)
	}
	if peer != 0 {
		p := r.Peer(peer)
		if p == nil || p.conn == nil {
			return fmt.Errorf("peer %d has no connection", peer)
		}
		return p.conn.setShape(shape)
	}
	// A bad spec fails on every link, and a session that has just ended only on its own.
	failure, shaped := errors.New("no client is connected"), shape == netShape{}
	for _, c := range r.conns {
		if c.stay == 0 { // a tool, or one that may turn out to be
			continue
		}
		if err := c.setShape(shape); err != nil {
			failure = err
		} else {
			shaped = true
		}
	}
	if !shaped {
		return failure
	}
	r.meddling.everyone = shape
	return nil
}

func (c *connection) setShape(shape netShape) error {
	err := c.room.host.Shape(c.session, shape.up, shape.down)
	if err == nil {
		c.shape = shape
	}
	return err
}

// shapeNewcomer gives a player the network that everyone was given.
func (m *meddling) shapeNewcomer(c *connection) {
	if m != nil && m.everyone != (netShape{}) && c.shape == (netShape{}) {
		_ = c.setShape(m.everyone) // the specs have been accepted before
	}
}

// undoIfAlone keeps a debugger that crashed from leaving a room paused or lagging.
func (m *meddling) undoIfAlone(r *Room) {
	if m == nil || slices.ContainsFunc(r.conns, func(c *connection) bool { return c.tool && c.stage != connClosed }) {
		return
	}
	for _, c := range r.conns {
		if c.shape != (netShape{}) {
			_ = c.setShape(netShape{}) // it fails only if the session is over
		}
	}
	if m.scaled && r.scale == m.scaleSet {
		r.SetTimeScale(m.scaleWas)
	}
	r.meddling = nil
	r.config.Log.Warn("debugger controls undone, as the last tool has left")
}
