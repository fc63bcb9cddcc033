package member

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
)

// This file moves a room's sessions from one host to the next. Each is named by its guest's node,
// which has a session of its own with the next host.

// inheritance is how a room that has been taken over found its node.
type inheritance struct {
	handedOver bool
	since      time.Duration
	own        drive.ID
	sessions   []session
	departed   []drive.Event
	// restored lists the room's sessions until it has started, and then those whose node is missing.
	restored []session
}

// SaveRoom implements drive.SessionKeeper.
func (h *host) SaveRoom() []byte { return nil }

// SaveSession implements drive.SessionKeeper.
func (h *host) SaveSession(id drive.ID) []byte {
	who, known := h.guests[id]
	h.m.mu.Lock()
	defer h.m.mu.Unlock()
	switch l := h.locals[id]; {
	case !known || l != nil && l != h.m.star.own:
		return nil
	case l != nil:
		id = h.m.Self()
	}
	return slices.Concat(cursor.AppendUvarints(nil, uint64(id), uint64(len(who.Player))), []byte(who.Player), who.Data)
}

// RestoreSession implements drive.SessionKeeper.
func (h *host) RestoreSession(saved []byte, _ bool) (drive.ID, drive.Who, bool) {
	in := cursor.Cursor{Rest: saved}
	id := drive.ID(in.Uvarint())
	who := drive.Who{Player: string(in.Bytes(in.Uvarint())), Roles: uint32(token.Player), Data: in.Rest, Transport: "peer"}
	if _, twice := h.guests[id]; in.Failed || twice || h.inherited == nil {
		return 0, who, false
	}
	if id == h.m.Self() {
		id, who.Transport = h.inherited.own, "local"
		who.Roles |= uint32(token.Admin)
	}
	h.guests[id] = who
	h.inherited.restored = append(h.inherited.restored, session{id: id, who: who})
	return id, who, true
}

// meetInherited tells a room that has just started how each session stands.
func (r *Room) meetInherited(now time.Duration) {
	in := r.inherited
	own := line{player: r.m.node.Player()}
	for _, s := range append(in.sessions, session{id: in.own, who: own.who(nil)}) {
		r.handle(drive.Event{Kind: drive.Opened, From: s.id, At: now, Who: s.who, Transferred: true})
		if s.away {
			r.handle(drive.Event{Kind: drive.Away, From: s.id, At: now})
		}
	}
	for _, ev := range in.departed {
		if in.claim(ev.From) {
			r.handle(drive.Event{Kind: drive.Closed, From: ev.From, At: now, Goodbye: ev.Goodbye})
		}
	}
	in.sessions, in.departed = nil, nil
}

// claim reports whether the room had been waiting for a session's node, and ends that.
func (in *inheritance) claim(id drive.ID) bool {
	if in == nil {
		return false
	}
	before := len(in.restored)
	in.restored = slices.DeleteFunc(in.restored, func(s session) bool { return s.id == id })
	return len(in.restored) < before
}

// awaitMissing times out the sessions whose node has not come, as the node would have.
func (r *Room) awaitMissing(now time.Duration) {
	in := r.inherited
	if in == nil || len(in.restored) == 0 {
		return
	}
	r.m.mu.Lock()
	timeout, linger := r.m.node.Patience()
	r.m.mu.Unlock()
	for _, s := range slices.Clone(in.restored) {
		switch waited := now - in.since; {
		case waited >= timeout+linger:
			in.claim(s.id)
			r.handle(drive.Event{Kind: drive.Closed, From: s.id, At: now, Goodbye: drive.Goodbye{Reason: drive.TimedOut}})
		case waited >= timeout && !s.away:
			r.handle(drive.Event{Kind: drive.Away, From: s.id, At: now})
		}
	}
	for i := range in.restored {
		in.restored[i].away = now-in.since >= timeout
	}
}
