package session

import (
	"cmp"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// This file moves sessions from one process to the next.

// The bits of SaveRoom's byte.
const (
	savedPrivate = 1 << iota
	savedKept
)

// SaveRoom implements drive.SessionKeeper.
func (h roomHost) SaveRoom() []byte {
	return []byte{flag(h.private)*savedPrivate | flag(h.kept || !h.onDemand)*savedKept}
}

// roomRestored gives a room from Open what it was in its last process.
func (g *Gate) roomRestored(r *Room, saved []byte) {
	if !r.onDemand || len(saved) == 0 {
		return
	}
	g.lock()
	defer g.mu.Unlock()
	r.private, r.kept = saved[0]&savedPrivate != 0, saved[0]&savedKept != 0
	for _, s := range g.sessions {
		if s.room == r && r.private && s.unverified && !s.ended {
			g.lose(s, errPrivate)
		}
	}
}

// SaveSession implements drive.SessionKeeper. Stored rooms hold the result.
func (h roomHost) SaveSession(id drive.ID) (saved []byte) {
	_ = h.withSession(id, func(_ *Gate, s *session) error {
		w := &s.welcome
		saved = cursor.AppendUvarints(nil, w.ticket.Handle, uint64(w.revision), uint64(w.stay), s.client.process, uint64(s.claims.Roles))
		for _, field := range [][]byte{w.ticket.Key[:], []byte(s.claims.Player), []byte(s.claims.Room), s.claims.Data} {
			saved = append(cursor.AppendUvarints(saved, uint64(len(field))), field...)
		}
		return nil
	})
	return saved
}

func parseSession(saved []byte) (*session, bool) {
	in, s := cursor.Cursor{Rest: saved}, new(session)
	w := &s.welcome
	w.ticket.Handle = in.Uvarint()
	w.revision, w.stay = uint32(in.Uvarint()), uint32(in.Uvarint())
	s.client.process = in.Uvarint()
	s.claims.Roles = token.Role(in.Uvarint())
	copy(w.ticket.Key[:], in.Bytes(in.Uvarint()))
	s.claims.Player, s.claims.Room = string(in.Bytes(in.Uvarint())), string(in.Bytes(in.Uvarint()))
	s.claims.Data = append([]byte(nil), in.Bytes(in.Uvarint())...)
	s.origin = origin{s.client.process, s.claims.Player, s.claims.Room, s.claims.Roles}
	return s, !in.Failed && w.ticket.Handle != 0
}

// rivalTime lets the other rooms start. A client that was welcomed sooner into a room that it had left would
// take that for a transfer, and so would not carry on in its own.
const rivalTime = time.Second

// RestoreSession implements drive.SessionKeeper.
func (h roomHost) RestoreSession(saved []byte, sentAway bool) (drive.ID, drive.Who, bool) {
	s, ok := parseSession(saved)
	if !ok {
		return 0, drive.Who{}, false
	}
	g := h.gate
	g.lock()
	defer g.mu.Unlock()
	// After a transfer two rooms may have the session, and the later one keeps it.
	if other := g.byHandle[s.welcome.ticket.Handle]; other != nil {
		if other.welcome.stay >= s.welcome.stay {
			return 0, drive.Who{}, false
		}
		g.announce(other, drive.Event{Kind: drive.Closed, Goodbye: drive.Goodbye{Reason: drive.Transferred, Text: h.name}})
		s.welcome.revision = max(s.welcome.revision, other.welcome.revision)
		g.park(other, nil)
	}
	s.heard, s.unclaimed = g.now, true
	if sentAway {
		s.closedUntil = g.now + rivalTime
	}
	s.welcome.restored = uint32(randomID(g.cfg.Rand)) | 1
	delete(g.parked, s.welcome.ticket.Handle)
	g.verifier.Adopt(s.welcome.ticket)
	g.register(s)
	g.assign(s, h.Room)
	h.seats[s.id] = seat{s, s.tenure}
	if e := g.expected[s.welcome.ticket.Handle]; e != nil && e.conn != nil && !e.conn.gone {
		_ = g.move(s, e.conn, e.hello) // the client repeats its hello
	}
	return s.id, s.who(), true
}

// retireTicket goes on honouring another process's ticket whose session has ended. Its client could
// otherwise not be told so, and would search for the whole of the resume window.
func (g *Gate) retireTicket(handle uint64) {
	if g.retired = append(g.retired, handle); len(g.retired) <= maxFarewells {
		return
	}
	oldest := g.retired[0]
	g.retired = g.retired[1:]
	if g.byHandle[oldest] == nil && g.parked[oldest] == nil && g.expected[oldest] == nil {
		g.verifier.Disown(oldest)
	}
}

// expectation is a session that a handover is to bring, and the connection that stands by for it.
type expectation struct {
	conn  *conn
	hello hello
}

// expect lets the holders of a held room's tickets connect, in place of those that it had.
func (g *Gate) expect(r *Room, tickets []secure.Ticket) {
	stale := map[uint64]bool{}
	for _, t := range r.tickets {
		stale[t.Handle] = true
	}
	for _, t := range tickets {
		delete(stale, t.Handle)
		delete(g.parked, t.Handle)
		g.verifier.Adopt(t)
		g.expected[t.Handle] = cmp.Or(g.expected[t.Handle], new(expectation))
	}
	for handle := range stale {
		delete(g.expected, handle)
		if g.byHandle[handle] == nil {
			g.verifier.Disown(handle)
		}
	}
	r.tickets = tickets
}

// parking is a session that has left for another process.
type parking struct {
	until time.Duration
	// notice, if set, says where, and told that the client knows.
	notice []byte
	told   bool
}

// suspendSession parks the session of a room that will go on, unless no record has it. One that is
// entering is only in the record of the room that it left.
func (g *Gate) suspendSession(s *session, notice []byte) {
	if s.entersAt == 0 || s.leftStored && g.draining {
		g.park(s, notice)
	} else {
		g.end(s, drive.Goodbye{Reason: drive.Shutdown})
	}
}

// park ends a session here, and has its client look for the process that will have it next.
func (g *Gate) park(s *session, notice []byte) {
	p := &parking{until: s.heard + g.cfg.Timeout + s.room.window, notice: notice, told: s.standingBy}
	g.parked[s.welcome.ticket.Handle] = p
	if c := s.attach(nil); c != nil {
		g.forward(c, p)
	}
	g.end(s, drive.Goodbye{Reason: drive.TimedOut})
	g.verifier.Adopt(s.welcome.ticket)
}

func (g *Gate) forward(c *conn, p *parking) {
	if p.notice == nil {
		g.disconnect(c)
		return
	}
	c.forwards = p
	for range disconnectRepeats { // the port may close next
		g.repeat(c, p.notice)
	}
}

func (g *Gate) expireParked() {
	for handle, p := range g.parked {
		if p.until <= g.now {
			delete(g.parked, handle)
			g.verifier.Disown(handle)
		}
	}
}

// Forwarding reports whether a client has yet to learn where its room has gone, and may still ask.
func (g *Gate) Forwarding() bool {
	g.lock()
	defer g.mu.Unlock()
	for _, p := range g.parked {
		if p.notice != nil && !p.told {
			return true
		}
	}
	return g.gaveAll && g.now < g.joiningUntil
}
