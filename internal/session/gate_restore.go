package session

import (
	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// This file moves sessions from one process to the next.

// skippedRevisions is more than a session can have had since it was saved.
const skippedRevisions = 1 << 12

// SaveSession implements drive.SessionKeeper. Stored rooms hold the result.
func (h roomHost) SaveSession(id drive.ID) (saved []byte) {
	_ = h.withSession(id, func(_ *Gate, s *session) error {
		w := &s.welcome
		saved = cursor.AppendUvarints(nil, w.ticket.Handle, uint64(w.revision), uint64(w.stay), uint64(w.restores), s.client.process, uint64(s.claims.Roles))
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
	w.revision, w.stay, w.restores = uint32(in.Uvarint()), uint32(in.Uvarint()), uint32(in.Uvarint())
	s.client.process = in.Uvarint()
	s.claims.Roles = token.Role(in.Uvarint())
	copy(w.ticket.Key[:], in.Bytes(in.Uvarint()))
	s.claims.Player, s.claims.Room = string(in.Bytes(in.Uvarint())), string(in.Bytes(in.Uvarint()))
	s.claims.Data = append([]byte(nil), in.Bytes(in.Uvarint())...)
	s.origin = origin{s.client.process, s.claims.Player, s.claims.Room, s.claims.Roles}
	return s, !in.Failed && w.ticket.Handle != 0
}

// RestoreSession implements drive.SessionKeeper.
func (h roomHost) RestoreSession(saved []byte) (drive.ID, drive.Who, bool) {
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
		g.park(other)
	}
	s.heard, s.unclaimed = g.now, true
	s.welcome.revision += skippedRevisions
	s.welcome.restores++
	delete(g.parked, s.welcome.ticket.Handle)
	g.verifier.Adopt(s.welcome.ticket)
	g.register(s)
	g.assign(s, h.Room)
	h.seats[s.id] = seat{s, s.tenure}
	return s.id, s.who(), true
}

// park ends a session here, and has its client look for the process that will have it next.
func (g *Gate) park(s *session) {
	g.parked[s.welcome.ticket.Handle] = g.now + g.cfg.Timeout + s.room.window
	if c := s.attach(nil); c != nil {
		for range disconnectRepeats {
			g.send(c, secure.Disconnect, nil)
		}
		g.hangUp(c)
	}
	g.end(s, drive.Goodbye{Reason: drive.TimedOut})
}
