package debug

import (
	"cmp"
	"strings"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

const (
	// eventsPerKind is a report's share for each kind, so that a flood of one hides none
	// of another. The query's peer has as many again.
	eventsPerKind  = 32
	maxDetailBytes = 240
	// maxShownMessage is the longest command whose content is decoded for the log.
	maxShownMessage = 2 << 10
)

type eventKind uint8

const (
	eventCorrection eventKind = iota
	eventCommand
	eventRefusal
	eventViolation
	eventShot
	eventControl
	eventKinds
)

var eventNames = [eventKinds]string{"correction", "command", "command", "violation", "shot", "control"}

type eventLog struct {
	list         []report.Event
	others, mine [eventKinds]int
	dropped      uint64
}

// share returns the count that an event would add to, or nil if that is full.
func (w *watcher) share(kind eventKind, p *world.Peer) *int {
	count := &w.events.others[kind]
	if p != nil && p.ID == w.query.Peer {
		count = &w.events.mine[kind]
	}
	if *count == eventsPerKind {
		return nil
	}
	return count
}

// wants reports whether an event is worth describing. If not, it is counted as dropped.
func (o *observer) wants(kind eventKind, p *world.Peer) bool {
	for _, w := range o.watchers {
		if w.share(kind, p) != nil && !w.stalled(o.room.Now) {
			return true
		}
	}
	for _, w := range o.watchers {
		w.events.dropped++
	}
	return false
}

func (o *observer) log(kind eventKind, p *world.Peer, event report.Event) {
	event.Kind, event.At = eventNames[kind], cmp.Or(event.At, o.room.Now)
	event.Detail = proto.ClipText(event.Detail, maxDetailBytes)
	if p != nil {
		event.Peer, event.Player = p.ID, p.Player
	}
	for _, w := range o.watchers {
		if count := w.share(kind, p); count != nil {
			*count++
			w.events.list = append(w.events.list, event)
		} else {
			w.events.dropped++
		}
	}
}

func (o *observer) logCommand(p *world.Peer, d *proto.Decl, body []byte, refused string) {
	kind := eventRefusal
	if refused == "" {
		if kind = eventCommand; d.OwnerWritten {
			return // state, which comes on every tick
		}
	}
	if o.wants(kind, p) {
		o.log(kind, p, report.Event{Tick: o.room.Tick, Name: d.Name, Detail: describeMessage(d, body), Refused: refused})
	}
}

func describeMessage(d *proto.Decl, body []byte) string {
	if d.Kind != proto.KindCommand && d.Kind != proto.KindRequest {
		return ""
	}
	if len(body) > maxShownMessage {
		return "(too long to show)"
	}
	var in schema.Reader
	if in.Reset(body); d.Kind == proto.KindRequest {
		in.ReadUvarint() // the request's number
	}
	row := d.Schemas[0].NewRow()
	if d.Schemas[0].Decode(&in, &row) != nil {
		return "(malformed)"
	}
	var text strings.Builder
	for path, value := range d.Schemas[0].Format(row) {
		if text.Len() > maxDetailBytes {
			break
		}
		if text.Len() > 0 {
			text.WriteString(", ")
		}
		if path != "" {
			text.WriteString(path + ": ")
		}
		text.WriteString(value)
	}
	return text.String()
}

func (o *observer) noteViolation(p *world.Peer, v guard.Violation, action guard.Action) {
	if !o.wants(eventViolation, p) {
		return
	}
	detail := strings.TrimSpace(strings.TrimPrefix(v.String(), v.Kind.String()))
	switch action {
	case guard.Warn:
		detail += "; warned"
	case guard.Kick:
		detail += "; kicked"
	}
	o.log(eventViolation, p, report.Event{Tick: o.room.Tick, Name: v.Kind.String(), Detail: strings.TrimPrefix(detail, "; ")})
}
