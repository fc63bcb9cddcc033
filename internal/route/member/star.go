package member

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/migration"
	"github.com/tickwire/tickwire/internal/route"
)

const (
	// firstTerm is the founder's, whether or not its room can migrate.
	firstTerm = 1
	// orphanTime is how long a guest that has no session with its host waits for a standby to take over.
	orphanTime = 10 * time.Second
	// unseatTime is the longest that a goodbye to a standby waits for the vote.
	unseatTime = 2 * time.Second
	// maxDeparted is how many goodbyes a standby remembers, for a room that has yet to hear of them.
	maxDeparted = 64
)

// star sorts the events of a player-hosted room's node, between its council, its own player's line
// and the room if that runs here. The member's lock guards it.
type star struct {
	m         *Member
	council   *migration.Council
	migration *migrating
	// own is the line that follows the room from host to host.
	own *line
	// room runs here, or is about to.
	room *Room

	sessions   []session
	departed   []drive.Event
	dismissals []dismissal
	// roster is the one that the node has acted on.
	roster migration.Roster
	// A guest that has lost its host ends with a goodbye at orphanedUntil.
	goodbye       drive.Goodbye
	orphanedUntil time.Duration
	// ending is a goodbye that the node is about to say, and closed says that it has.
	ending *drive.Goodbye
	closed bool

	wake   time.Duration
	packet []byte
}

type session struct {
	id   drive.ID
	who  drive.Who
	away bool
	// metIn is the term in which it opened.
	metIn uint64
}

func newStar(m *Member) *star {
	s := &star{m: m, wake: route.Never}
	s.council = migration.New(m.Now(), m.Self(), (*councilNetwork)(s))
	if m.founder {
		s.room = newRoom(m, firstTerm)
	} else {
		s.own = &line{m: m, guest: true}
	}
	return s
}

func (s *star) session(id drive.ID) *session {
	if i := slices.IndexFunc(s.sessions, func(o session) bool { return o.id == id }); i >= 0 {
		return &s.sessions[i]
	}
	return nil
}

// deliver takes an event of the node's, which it must not call.
func (s *star) deliver(ev drive.Event) {
	switch {
	case ev.Kind == drive.Packet && ev.From == 0:
		s.council.Notice(ev.Payload)
	case ev.Kind == drive.Packet && ev.Payload[0] == route.Aside:
		s.council.Receive(ev.At, ev.From, ev.Payload[1:])
		if s.room == nil && s.council.Phase() == migration.Guest {
			s.followHost()
		}
	case ev.Kind == drive.Packet:
		s.deliverPayload(ev)
		return
	case ev.From == 0:
		s.closed = true
		if s.room != nil && s.room.live {
			s.room.inbox.push(ev)
		} else if s.own != nil {
			s.own.end(ev.Goodbye)
		}
	default:
		s.noteSession(ev)
		if s.room != nil && s.room.live {
			s.room.inbox.push(ev)
		} else if s.own != nil {
			s.tellLine(ev)
		}
	}
	s.wake = ev.At
}

// send sends one of the game's payloads. After the first host's term it names the term, so that it
// reaches no other room's link, even between two nodes that each take the other for the host.
func (s *star) send(now time.Duration, to drive.ID, term uint64, payload []byte) {
	if term <= firstTerm {
		s.m.node.Send(now, to, payload)
		return
	}
	s.packet = append(binary.AppendUvarint(append(s.packet[:0], route.Tagged), term), payload...)
	s.m.node.SendAside(now, to, s.packet)
}

func (s *star) deliverPayload(ev drive.Event) {
	term := uint64(firstTerm)
	if ev.Payload[0] == route.Tagged {
		in := cursor.Cursor{Rest: ev.Payload[1:]}
		term, ev.Payload = in.Uvarint(), in.Rest
	}
	// A newcomer has yet to hear which term it is.
	switch l, r := s.own, s.room; {
	case len(ev.Payload) == 0 || len(ev.Payload) > drive.MaxPayload:
	case l != nil && ev.From == l.host && (term == l.term || l.term == 0):
		l.inbox.push(ev)
	case r != nil && (term == r.term || term == firstTerm && s.session(ev.From).metIn == r.term):
		r.inbox.push(ev)
	}
}

func (s *star) noteSession(ev drive.Event) {
	s.council.Session(ev)
	switch ev.Kind {
	case drive.Opened:
		s.sessions = append(s.sessions, session{id: ev.From, who: ev.Who, metIn: s.roster.Term})
	case drive.Closed:
		s.sessions = slices.DeleteFunc(s.sessions, func(o session) bool { return o.id == ev.From })
		if ev.Goodbye.Reason == drive.Left {
			s.departed = append(s.departed[max(len(s.departed)-maxDeparted+1, 0):], ev)
		}
	default:
		s.session(ev.From).away = ev.Kind == drive.Away
	}
}

func (s *star) tellLine(ev drive.Event) {
	l := s.own
	switch {
	case ev.Kind == drive.Opened && s.roster.Host == 0:
		s.council.Meet(ev.From)
		s.roster.Host = ev.From
		l.point(nil, ev.From)
		l.open(false)
	case ev.From != l.host:
	case ev.Kind == drive.Opened:
		s.orphanedUntil = 0
	case ev.Kind != drive.Closed:
		l.inbox.push(ev)
	case len(ev.Payload) > 0, s.council.Hopeful() && ev.Goodbye == drive.Goodbye{Reason: drive.TimedOut}: // a will says that the room may go on
		s.goodbye, s.orphanedUntil = ev.Goodbye, ev.At+orphanTime
	default:
		s.end(ev.Goodbye)
	}
}

// end gives a guest a goodbye. Its council takes no further step, so it never takes over a room that has ended.
func (s *star) end(why drive.Goodbye) {
	s.own.end(why)
	s.ending = &drive.Goodbye{Reason: drive.Left}
}

// advance does what is due.
func (s *star) advance(now time.Duration) {
	s.wake = route.Never
	switch {
	case s.closed || s.ending != nil:
	case s.orphanedUntil != 0 && now >= s.orphanedUntil:
		s.end(s.goodbye)
	default:
		s.wake = min(s.council.Advance(now), cmp.Or(s.orphanedUntil, route.Never))
		s.followCouncil(now)
		s.sendDismissals(now)
	}
	if s.ending != nil {
		s.close(*s.ending, true)
	}
}

func (s *star) followCouncil(now time.Duration) {
	switch phase := s.council.Phase(); {
	case phase == migration.Guest && s.room != nil && s.migration != nil:
		s.depose()
	case phase == migration.Guest && s.council.Stranded():
		s.end(drive.Goodbye{Reason: drive.RoomFailed, Text: "its host has gone, and this machine cannot load it"})
	case (phase == migration.Heir || phase == migration.Loading) && s.room == nil:
		s.room = newRoom(s.m, s.council.Term()) // for the packets of guests who hear first
	}
	if s.council.Phase() == migration.Loading || s.council.Untried() {
		s.migration.wake()
	}
	if s.room == nil {
		s.followHost()
	}
	if roster := s.council.Roster(); roster.Term > 0 && s.council.Phase() < migration.HandingOver {
		s.m.node.SetCentre(now, roster.Host, roster.Standbys, s.council.Seeking())
	}
}

// depose takes the room from a node that has been voted out.
func (s *star) depose() {
	r := s.room
	s.room, s.dismissals = nil, nil
	if !r.live {
		return
	}
	for _, l := range r.locals {
		if l != s.own {
			l.end(replaced)
		}
	}
	clear(r.locals)
	if s.own == nil || s.own.closed {
		s.own = nil
		s.ending = &drive.Goodbye{Reason: drive.Left}
	} else {
		s.own.guest = true
	}
}

// followHost moves the line to a new host.
func (s *star) followHost() {
	old, roster := s.roster, s.council.Roster()
	s.roster = roster
	if s.own == nil || s.ending != nil || s.closed {
		return
	}
	s.own.term = roster.Term
	if roster.Host == old.Host && (old.Term == 0 || roster.Term == old.Term) {
		return
	}
	now := s.m.Now()
	s.own.point(nil, roster.Host)
	s.own.open(true)
	s.orphanedUntil = 0
	if host := s.session(roster.Host); host == nil {
		s.goodbye, s.orphanedUntil = drive.Goodbye{Reason: drive.TimedOut, Text: "the new host cannot be reached"}, now+orphanTime
	} else if host.away {
		s.own.inbox.push(drive.Event{Kind: drive.Away, At: now})
	}
}

// leave has the node go, once any room that it hosts for others has been handed over.
func (s *star) leave() {
	if s.room != nil && s.room.live && s.migration != nil {
		s.room.Shutdown()
	} else {
		s.close(drive.Goodbye{Reason: drive.Left}, true)
	}
}

// close says goodbye. If the room may go on, that carries the council's will.
func (s *star) close(why drive.Goodbye, goesOn bool) {
	s.sendDismissals(route.Never)
	if goesOn && !s.closed {
		s.m.node.SetWill(s.council.Will())
	}
	s.closed, s.ending = true, nil
	s.m.node.Close(s.m.Now(), why)
	if s.migration != nil {
		s.migration.wake()
	}
}

// dismissal is a goodbye that the node owes a guest, by a time.
type dismissal struct {
	id  drive.ID
	why drive.Goodbye
	by  time.Duration
}

// dismiss ends one guest's session. A standby first helps to vote itself out, or it would count as lost.
func (s *star) dismiss(id drive.ID, why drive.Goodbye) {
	now := s.m.Now()
	s.dismissals, s.wake = append(s.dismissals, dismissal{id, why, now + unseatTime}), now
	s.sendDismissals(now)
}

// sendDismissals sends those that are due by a time, or that need wait no longer.
func (s *star) sendDismissals(by time.Duration) {
	now := s.m.Now()
	s.dismissals = slices.DeleteFunc(s.dismissals, func(d dismissal) bool {
		switch {
		case s.session(d.id) == nil:
		case by < d.by && s.council.Votes(d.id):
			return false
		default:
			s.m.node.Dismiss(now, d.id, d.why)
			s.noteSession(drive.Event{Kind: drive.Closed, From: d.id, At: now})
		}
		return true
	})
}

// councilNetwork is the face that a star shows its council.
type councilNetwork star

func (n *councilNetwork) Send(to drive.ID, packet []byte) {
	n.packet = append(append(n.packet[:0], route.Aside), packet...)
	n.m.node.SendAside(n.m.Now(), to, n.packet)
}

func (n *councilNetwork) Ask(request []byte) { n.m.node.Ask(n.m.Now(), request) }

func (n *councilNetwork) Arbiter() uint64 {
	if node := n.m.node; !node.NoRelay() && node.Trouble(n.m.Now()) == nil {
		return node.Arbiter()
	}
	return 0
}

func (n *councilNetwork) RoundTrip(to drive.ID) (time.Duration, bool) {
	peer := n.m.node.Peer(to)
	return peer.RTT, peer.Path == "relayed"
}
