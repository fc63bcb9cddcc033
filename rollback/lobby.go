package rollback

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// lobby is the seats that the founder would give if the match started now.
type lobby struct {
	seats    roster
	version  int  // on the founder, it counts changes
	starting bool // Start was called
}

// Start makes the next Update start the match with the players who have come, as Players
// lists them. Only the founder can, and it needs two.
func (s *Session[S, I]) Start() error {
	if err := s.checkFounding("Start"); err != nil {
		return err
	}
	if len(s.lobby.seats) < 2 {
		return errors.New("rollback: a match needs two players; wait until Players lists them")
	}
	s.lobby.starting = true
	return nil
}

// SetSetup replaces Config.Setup before the match starts. Only the founder can.
func (s *Session[S, I]) SetSetup(setup string) error {
	err := errors.Join(s.checkFounding("SetSetup"), within("Setup's length", len(setup), 0, MaxSetup))
	if err == nil {
		s.config.Setup = setup
	}
	return err
}

func (s *Session[S, I]) checkFounding(call string) error {
	switch {
	case s.err != nil:
		return s.err
	case s.members.seats != nil:
		return fmt.Errorf("rollback: it is too late for %s: the match has started", call)
	case s.mesh == nil || !s.founding():
		return fmt.Errorf("rollback: %s is for the session that created the match", call)
	}
	return nil
}

// found keeps the lobby, and starts the match when it is time.
func (s *Session[S, I]) found() {
	l := &s.lobby
	var room [MaxPlayers]seat
	if seats := s.place(room[:0]); !slices.Equal(seats, l.seats) {
		l.seats, l.version = append(l.seats[:0], seats...), l.version+1
	}
	s.match = Match{Players: s.config.Players, Setup: s.config.Setup}
	start := l.starting && len(l.seats) >= 2 || len(l.seats) == s.config.Players && !s.config.ManualStart
	if l.starting = false; !start {
		for _, p := range s.peers {
			s.sendLobby(p)
		}
		return
	}
	s.adoptRoster(Match{Seed: s.mesh.Seed(), Players: len(l.seats), Setup: s.config.Setup}, l.seats)
	if !s.members.seated {
		for _, p := range s.peers {
			s.sendReport(p)
		}
	}
}

// place seats the founder's players first, and the others in the order of their names,
// then of their arrival.
func (s *Session[S, I]) place(seats roster) roster {
	add := func(node drive.ID, name string, count int) {
		if len(seats)+count > s.config.Players {
			return
		}
		for range count {
			seats = append(seats, seat{node: node, name: name})
		}
	}
	add(s.mesh.Self(), s.config.Name, len(s.local))
	slices.SortStableFunc(s.peers, func(a, b *peer) int { return strings.Compare(a.name, b.name) })
	for _, p := range s.peers {
		if p.greeted && !p.broken && !p.away && !s.replaced(p) {
			add(p.id, p.name, p.wants)
		}
	}
	return seats
}

// sendLobby waits for its last news to arrive, so that quick changes cannot pile up.
func (s *Session[S, I]) sendLobby(p *peer) {
	if !p.greeted || p.link.Unacked() > 0 {
		return
	}
	if s.sendSetup(p); p.lobbySent == s.lobby.version+1 {
		return
	}
	p.lobbySent = s.lobby.version + 1
	w := s.compose(lobbyMessage, int64(s.config.Players), int64(len(s.lobby.seats)))
	for _, seat := range s.lobby.seats {
		w.WriteBits(uint64(seat.node), 64)
		w.WriteString(seat.name)
	}
	s.post(p, controlChannel)
}

func (s *Session[S, I]) readLobby(p *peer, r *wire.Reader) {
	players := readNumber(r, MaxPlayers)
	seats := make(roster, readNumber(r, players))
	for i := range seats {
		seats[i] = seat{node: drive.ID(r.ReadBits(64)), name: r.ReadString(maxName)}
	}
	if r.Err() == nil && s.waitsFor(p) {
		s.lobby.seats, s.match.Players = seats, int(players)
	}
}

// sendSetup goes before a report, which is urgent and so does not repeat it.
func (s *Session[S, I]) sendSetup(p *peer) {
	if p.setupSent != s.match.Setup {
		p.setupSent = s.match.Setup
		s.compose(setupMessage).WriteString(s.match.Setup)
		s.post(p, controlChannel)
	}
}

func (s *Session[S, I]) readSetup(p *peer, r *wire.Reader) {
	if p.setup = r.ReadString(MaxSetup); r.Err() == nil && s.waitsFor(p) {
		s.match.Setup = p.setup
	}
}

// waitsFor reports whether this node is in a peer's lobby.
func (s *Session[S, I]) waitsFor(p *peer) bool {
	return p.founder && s.members.seats == nil && !s.founding()
}
