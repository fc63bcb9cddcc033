package rollback

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/wire"
)

// lobby is the seats that the founder would give if the match started now.
type lobby struct {
	seats    roster
	version  int  // on the founder, it counts changes
	starting bool // Start was called
	met      bool // some peer has been reached
	// unled is how long there has been neither a founder nor a match.
	unled time.Duration
}

// Start makes the next Update start the match with the players who have come, as Players
// lists them. Only the founder can, and it needs two.
func (s *session) Start() error {
	if err := s.checkFounding("Start"); err != nil {
		return err
	}
	if s.lobby.seats.players() < 2 {
		return errors.New("rollback: a match needs two players; wait until Players lists them")
	}
	s.lobby.starting = true
	return nil
}

// SetSetup replaces Config.Setup before the match starts. Only the founder can.
func (s *session) SetSetup(setup string) error {
	err := errors.Join(s.checkFounding("SetSetup"), within("Setup's length", len(setup), 0, MaxSetup))
	if err == nil {
		s.config.Setup = setup
	}
	return err
}

func (s *session) checkFounding(call string) error {
	switch {
	case s.err != nil:
		return s.err
	case s.started():
		return fmt.Errorf("rollback: it is too late for %s: the match has started", call)
	case s.mesh == nil || !s.founding():
		return fmt.Errorf("rollback: %s is for the session that created the match", call)
	}
	return nil
}

// founding reports whether it is for this node to start the match. A founder that meets a match
// under way joins it like any other node.
func (s *session) founding() bool {
	return s.mesh.Founder() && !slices.ContainsFunc(s.peers, func(p *peer) bool {
		return p.present() && (p.inMatch || p.founder && s.yieldsTo(p) && !s.superseded(p, 0))
	})
}

// yieldsTo reports whether, of two founders, a peer leads: the one that made the room, or else the lower ID.
func (s *session) yieldsTo(p *peer) bool {
	if p.first != s.mesh.First() {
		return p.first
	}
	return p.id < s.mesh.Self()
}

// awaitFounder gives a founder that has gone the time to start again.
func (s *session) awaitFounder(elapsed time.Duration) {
	l := &s.lobby
	leads := func(p *peer) bool { return p.present() && (p.founder || p.inMatch) }
	if !l.met || slices.ContainsFunc(s.peers, leads) {
		l.unled = 0
		return
	}
	// A peer greets from its game's loop, which may be loading. It may also be one more guest, so
	// the wait does not start again.
	if slices.ContainsFunc(s.peers, func(p *peer) bool { return p.contact == connected && !p.greeted }) {
		return
	}
	l.seats = nil
	l.unled += elapsed
	if l.unled > s.config.ResumeWindow {
		s.fail(fmt.Errorf("%w: its founder left before it started", ErrEnded))
	}
}

// found keeps the lobby, and starts the match when it is time.
func (s *session) found() {
	l := &s.lobby
	var room [MaxPlayers]seat
	if seats := s.place(room[:0]); !slices.Equal(seats, l.seats) {
		l.seats = append(l.seats[:0], seats...)
		l.version++
	}
	s.match = Match{Players: s.config.Players, Setup: s.config.Setup}
	players := l.seats.players()
	start := l.starting && players >= 2 || players == s.config.Players && !s.config.ManualStart
	l.starting = false
	if !start {
		for _, p := range s.peers {
			s.sendLobby(p)
		}
		return
	}
	s.adopt(&offer{match: Match{s.mesh.Seed(), players, s.config.Setup}, roster: slices.Clone(l.seats), view: l.seats.firstView(s.mesh.Arbiter())})
	for _, p := range s.peers {
		s.sendOffer(p)
	}
}

// place seats the founder's players first, and the others in the order of their names,
// then of their arrival.
func (s *session) place(seats roster) roster {
	add := func(next seat) {
		next.first = seats.players()
		if next.count > 0 && next.first+next.count <= s.config.Players {
			seats = append(seats, next)
		}
	}
	add(seat{node: s.mesh.Self(), key: s.key, signer: s.signer(), name: s.config.Name, count: len(s.local)})
	slices.SortStableFunc(s.peers, func(a, b *peer) int { return strings.Compare(a.name, b.name) })
	for _, p := range s.peers {
		if p.present() && !s.superseded(p, 0) {
			add(seat{node: p.id, key: p.key, signer: p.signer, name: p.name, count: p.wants})
		}
	}
	return seats
}

// sendLobby waits for its last news to arrive, so that quick changes cannot pile up.
func (s *session) sendLobby(p *peer) {
	if !p.greeted || p.link.Unacked() > 0 {
		return
	}
	if s.sendSetup(p); p.lobbySent == s.lobby.version+1 {
		return
	}
	p.lobbySent = s.lobby.version + 1
	s.lobby.seats.write(s.compose(lobbyMessage, int64(s.config.Players)))
	s.post(p, controlChannel)
}

func (s *session) readLobby(p *peer, r *wire.Reader) {
	players := r.ReadUpTo(MaxPlayers)
	seats := readRoster(r)
	if r.Err() == nil && s.waitsFor(p) {
		s.lobby.seats, s.match.Players = seats, int(players)
	}
}

// sendSetup goes before a lobby or an offer, unless the peer has this one already.
func (s *session) sendSetup(p *peer) {
	if p.setupSent != s.match.Setup {
		p.setupSent = s.match.Setup
		s.compose(setupMessage).WriteString(s.match.Setup)
		s.post(p, controlChannel)
	}
}

func (s *session) readSetup(p *peer, r *wire.Reader) {
	if p.setup = r.ReadString(MaxSetup); r.Err() == nil && s.waitsFor(p) {
		s.match.Setup = p.setup
	}
}

// waitsFor reports whether this node is in a peer's lobby.
func (s *session) waitsFor(p *peer) bool {
	return p.founder && !s.started() && !s.founding()
}
