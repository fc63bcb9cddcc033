package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/guard"
)

// claimRate leaves room for an honest client's claims to bunch up behind a lost packet.
var claimRate = guard.Rate{PerSecond: 8, Burst: 16}

// admitTool welcomes a tool behind the simulation's back. It has no stay and takes no
// PeerID, so neither the game nor a recording can tell that it was there.
func (c *connection) admitTool() {
	c.peer = &Peer{arrival: arrival{roles: c.roles()}, room: c.room, id: maxPeerID, stage: peerLoading}
	c.welcome()
}

// takeDebug reads one debug message, and reports whether it was free of CommandRate.
func (c *connection) takeDebug(message []byte) (free bool) {
	switch {
	case len(message) == 0:
		c.room.stats.Malformed++
	case c.tool:
		c.takeToolMessage(message[0], message[1:])
	case message[0] != debugClaims:
		c.violate(guard.Forbidden, "the debugger")
	default:
		c.claimLimit.Rate = claimRate
		free = len(message) <= maxClaimBytes && c.claimLimit.Allow(c.room.now)
		if !free || !c.room.observer.takeClaims(c, message[1:]) {
			c.stats.ClaimsDropped++
		}
	}
	return free
}

func (c *connection) takeToolMessage(op byte, body []byte) {
	if !c.layoutSent {
		c.layoutSent = c.post(channelDebug, messageDebug, appendDebug(nil, debugLayout, new(toolLayout()))) == nil
	}
	ok := false
	switch op {
	case debugWatch:
		var request watchRequest
		if request, ok = parseDebug[watchRequest](body); ok {
			c.takeWatch(request)
		}
	case debugControl:
		var control DebugControl
		if control, ok = parseDebug[DebugControl](body); ok {
			c.takeControl(control)
		}
	}
	if !ok {
		c.room.stats.Malformed++
	}
}

func (c *connection) takeWatch(request watchRequest) {
	c.watches = slices.DeleteFunc(c.watches, func(w *Watch) bool { return w.closed })
	i := slices.IndexFunc(c.watches, func(w *Watch) bool { return w.number == request.Number })
	switch {
	case i >= 0:
		c.watches[i].query, c.watches[i].closed = request.Query, request.Stop
	case !request.Stop && len(c.watches) < maxWatches:
		w := &Watch{number: request.Number, query: request.Query}
		c.watches = append(c.watches, w)
		c.room.addWatcher(&watcher{Watch: w, tool: c, toolFrom: c.since})
	}
}

// takeClaims keeps what a client says for display, and lets it decide nothing. Whose
// claims they are comes from the connection.
func (o *observer) takeClaims(c *connection, body []byte) (ok bool) {
	if o == nil || c.probe == nil {
		return true // its lease has yet to run out
	}
	m, ok := parseDebug[claimsMessage](body)
	if !ok || len(m.Corrections) > maxClaimCorrections || len(m.Drawn) > maxClaimAnswers {
		return false
	}
	c.probe.claims = m.Figures
	for _, correction := range m.Corrections {
		if o.wants(eventCorrection, c.peer) {
			o.log(eventCorrection, c.peer, DebugEvent{
				Tick: correction.Tick, Name: clipText(correction.Type, maxNameBytes), Entity: correction.Entity,
				Fields: clipFields(correction.Fields), InputMissed: correction.InputMissed,
			})
		}
	}
	for _, w := range o.watchers {
		w.events.dropped += uint64(min(m.Omitted, MaxTickRate))
	}
	for _, answer := range m.Drawn {
		o.completeShot(c, answer)
	}
	return true
}
