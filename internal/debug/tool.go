package debug

import (
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/report"
	"github.com/tickwire/tickwire/token"
)

// claimRate leaves room for an honest client's claims to bunch up behind a lost packet.
var claimRate = guard.Rate{PerSecond: 8, Burst: 16}

// takeDebug reads one debug message, and reports whether it was free of CommandRate.
func (c *conn) takeDebug(message []byte) (free bool) {
	switch {
	case len(message) == 0:
		c.Room.Stats.Malformed++
	case c.Tool && c.Roles().Has(token.Admin):
		c.takeToolMessage(message[0], message[1:])
	case message[0] != proto.OpClaims:
		c.Violate(guard.Forbidden, "the debugger")
	default:
		c.claimLimit.Rate = claimRate
		free = len(message) <= proto.MaxClaimBytes && c.claimLimit.Allow(c.Room.Now)
		if !free || !c.Room.observer.takeClaims(c, message[1:]) {
			c.Stats.ClaimsDropped++
		}
	}
	return free
}

func (c *conn) takeToolMessage(op byte, body []byte) {
	if !c.layoutSent {
		c.layoutSent = c.Post(proto.ChannelDebug, proto.MessageDebug, proto.AppendDebug(nil, proto.OpLayout, new(toolLayout()))) == nil
	}
	ok := false
	switch op {
	case proto.OpWatch:
		var request watchRequest
		if request, ok = proto.ParseDebug[watchRequest](body); ok {
			c.takeWatch(request)
		}
	case proto.OpControl:
		var control report.Control
		if control, ok = proto.ParseDebug[report.Control](body); ok {
			c.takeControl(control)
		}
	}
	if !ok {
		c.Room.Stats.Malformed++
	}
}

func (c *conn) takeWatch(request watchRequest) {
	c.watches = slices.DeleteFunc(c.watches, func(w *Watch) bool { return w.closed })
	i := slices.IndexFunc(c.watches, func(w *Watch) bool { return w.number == request.Number })
	switch {
	case i >= 0:
		c.watches[i].query, c.watches[i].closed = request.Query, request.Stop
	case !request.Stop && len(c.watches) < maxWatches:
		w := &Watch{number: request.Number, query: request.Query}
		c.watches = append(c.watches, w)
		c.Room.addWatcher(&watcher{Watch: w, tool: c, toolFrom: c.Since})
	}
}

// takeClaims keeps what a client says for display, and lets it decide nothing. Whose
// claims they are comes from the connection.
func (o *observer) takeClaims(c *conn, body []byte) (ok bool) {
	if o == nil || c.probe == nil {
		return true // its lease has yet to run out
	}
	m, ok := proto.ParseDebug[proto.ClaimsMessage](body)
	if !ok || len(m.Corrections) > proto.MaxClaimCorrections || len(m.Drawn) > proto.MaxClaimAnswers {
		return false
	}
	c.probe.claims = m.Figures
	for _, correction := range m.Corrections {
		if o.wants(eventCorrection, c.Peer) {
			o.log(eventCorrection, c.Peer, report.Event{
				Tick: correction.Tick, Name: proto.ClipText(correction.Type, proto.MaxNameBytes), Entity: correction.Entity,
				Fields: proto.ClipFields(correction.Fields), InputMissed: correction.InputMissed,
			})
		}
	}
	for _, w := range o.watchers {
		w.events.dropped += uint64(min(m.Omitted, proto.MaxTickRate))
	}
	for _, answer := range m.Drawn {
		o.completeShot(c, answer)
	}
	return true
}
