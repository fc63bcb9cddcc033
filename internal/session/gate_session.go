package session

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
)

// unheardAfter is the silence after which the server says that it hears nothing.
// A client whose downlink still works has no other way to know.
const unheardAfter = 600 * time.Millisecond

// Unverified marks a player's or spectator's token whose holder proved
// nothing. It takes over no session and opens no private room, and no room sees the mark.
const Unverified token.Role = 1 << 7

var (
	errNameInUse = drive.Goodbye{Reason: drive.Refused, Text: "that name is in use; choose another"}
	errPrivate   = drive.Goodbye{Reason: drive.Refused, Text: "this room is private; get a grant from the game's back end"}
)

// origin ties together the connections that one dialer made from one grant.
type origin struct {
	process      uint64
	player, room string
	roles        token.Role
}

// session is the server's record of one client. Outside its outlet, the gate's
// lock guards it.
type session struct {
	outlet
	id     drive.ID
	claims token.Claims
	origin origin
	room   *Room
	// client is the hello that chose the current connection.
	client  hello
	welcome welcome
	acked   uint32
	// entersAt is the revision that must be acknowledged before the room hears of
	// the session, or zero once it has. Older packets than floor were for the last room.
	entersAt uint32
	floor    uint64

	heard, welcomed, warned, transferred time.Duration
	quota                                quota
	ended                                bool
	// unclaimed says that it was restored, and its client has yet to come.
	unclaimed bool
	// closedUntil is when its client may come.
	closedUntil time.Duration
	// standingBy says that its client has connected to the welcome's destination.
	standingBy bool
	// leftStored says that it was transferred from a stored room.
	leftStored bool
	unverified bool
}

// local reports whether its client has no IP address, as one in this process, and so may reach no other.
func (s *session) local() bool { return !s.conn.remote.Addr.IsValid() }

// yieldsTo reports whether a new handshake may take this session's address.
func (s *session) yieldsTo(pass *secure.Pass) bool {
	return s != nil && (s.away || pass.Resumes == s.welcome.ticket.Handle)
}

// greet answers the first hello on a connection.
func (g *Gate) greet(c *conn, h hello) error {
	if c.resumes != 0 {
		return g.resume(c, h)
	}
	claims, err := g.claims(c)
	if err != nil {
		g.cfg.Log.Warn("cannot read an authentic token's claims", "err", err)
		g.refuse(c, goodbyeFor(err, drive.Goodbye{Reason: drive.Refused, Text: "the server cannot read this token's claims"}))
		return nil
	}
	unverified := claims.Roles&^(token.Player|token.Spectator) == Unverified
	if unverified {
		claims.Roles &^= Unverified
	}
	from := origin{h.process, claims.Player, claims.Room, claims.Roles}
	if s := g.byOrigin[from]; s != nil {
		h.fresh = false // only a ticket takes a session from another process
		return g.move(s, c, h)
	}
	if unverified && claims.Player != "" && g.players[claims.Player] > 0 {
		g.refuse(c, errNameInUse)
		return nil
	}
	if len(g.byHandle) >= g.cfg.MaxSessions {
		g.refuse(c, drive.Goodbye{Reason: drive.Full})
		return nil
	}
	if g.shuts(claims.Room) {
		g.disconnect(c) // so that it asks for another grant
		return nil
	}
	room, err := g.findRoom(claims.Room)
	if err != nil {
		g.refuse(c, goodbyeFor(err, drive.Goodbye{Reason: drive.NoSuchRoom}))
		return nil
	}
	if unverified && room.private {
		g.refuse(c, errPrivate)
		return nil
	}
	s := &session{claims: claims, origin: from, client: h, heard: g.now, unverified: unverified}
	s.welcome.ticket = g.verifier.Ticket(randomID(g.cfg.Rand))
	g.register(s)
	g.stats.Opened++
	s.attach(c)
	g.assign(s, room)
	g.announce(s, drive.Event{Kind: drive.Opened})
	return nil
}

// resume answers the hello of a client that has a ticket.
func (g *Gate) resume(c *conn, h hello) error {
	s, expected, parked := g.byHandle[c.resumes], g.expected[c.resumes], g.parked[c.resumes]
	switch {
	case s != nil && (s.unclaimed || !h.standby):
		return g.move(s, c, h)
	case s != nil:
	case expected != nil:
		expected.conn, expected.hello, c.deadline = c, h, g.now+helloTimeout
	case parked != nil:
		g.forward(c, parked)
	case h.standby: // the session may be well, on a server that it has not left
		g.disconnect(c)
	default:
		g.sayGoodbye(c, g.departed.find(c.resumes))
	}
	return nil
}

func (g *Gate) register(s *session) {
	g.byHandle[s.welcome.ticket.Handle], g.byOrigin[s.origin] = s, s
	g.sessions = append(g.sessions, s)
	g.players[s.claims.Player]++
}

func (s *session) who() drive.Who {
	return drive.Who{Player: s.claims.Player, Roles: uint32(s.claims.Roles), Data: s.claims.Data}
}

// HasPlayer reports whether a session, in any room and away or not, has this name.
func (g *Gate) HasPlayer(name string) bool {
	g.lock()
	defer g.mu.Unlock()
	return g.players[name] > 0
}

func (g *Gate) refuse(c *conn, why drive.Goodbye) {
	g.stats.Refused++
	g.sayGoodbye(c, why)
}

// assign puts a session in a room under a new id, and tells the client.
func (g *Gate) assign(s *session, room *Room) {
	g.lastID++
	s.id, s.room = g.lastID, room
	room.count(s, 1)
	g.revise(s)
}

func (g *Gate) revise(s *session) {
	s.welcome.revision++
	s.welcome.window, s.welcome.restorable = s.room.window, s.room.restorable
	s.welcome.next = s.room.giver.announcement()
	g.sendWelcome(s)
}

func (g *Gate) sendWelcome(s *session) {
	if s.conn != nil {
		s.welcomed = g.now
		g.send(s.conn, secure.Payload, s.welcome.append(g.message))
	}
}

// announce tells a session's room about it, once the session has entered.
func (g *Gate) announce(s *session, ev drive.Event) {
	if s.entersAt != 0 {
		return
	}
	ev.From, ev.At = s.id, g.now
	if ev.Kind == drive.Opened || ev.Kind == drive.Back {
		ev.Who = s.who()
		ev.Who.Transport = s.conn.remote.Socket.Transport()
		if addr := s.conn.remote.Addr; addr.IsValid() {
			ev.Who.Addr = addr.String()
		}
	}
	s.room.inbox.post(notice{Event: ev, seat: seat{s, s.tenure}})
}

// move puts a session on the connection that sent h, if h is the latest word.
func (g *Gate) move(s *session, c *conn, h hello) error {
	fresh := h.process != s.client.process
	switch {
	case fresh && !h.fresh && !s.unclaimed:
		g.sayGoodbye(c, drive.Goodbye{Reason: drive.Superseded})
		return nil
	case !fresh && h.move <= s.client.move:
		g.hangUp(c)
		return secure.ErrStray
	case s.room.inbox.backlogged() || s.shape.dark(g.now) || g.now < s.closedUntil:
		return secure.ErrLimited
	}
	if fresh {
		s.endTenure()
		s.acked, s.standingBy = 0, false
	}
	if old := s.attach(c); old != nil && fresh {
		g.sayGoodbye(old, drive.Goodbye{Reason: drive.Superseded})
	} else if old != nil {
		g.hangUp(old)
	}
	s.client, s.heard = h, g.now
	s.setAway(false)
	g.stats.Resumed++
	copies := 1
	if s.unclaimed {
		s.unclaimed, copies = false, urgentCopies
	}
	for range copies {
		g.sendWelcome(s)
	}
	g.announce(s, drive.Event{Kind: drive.Back, Fresh: fresh})
	return nil
}

// deliver handles an authentic keep-alive or payload from a session's client.
func (g *Gate) deliver(at time.Duration, s *session, p secure.Packet) error {
	s.heard = g.now
	if s.away {
		s.setAway(false)
		g.send(s.conn, secure.KeepAlive, nil)
		g.announce(s, drive.Event{Kind: drive.Back})
	}
	switch {
	case p.Kind == secure.KeepAlive:
	case p.Body[0] == kindHello:
		g.sendWelcome(s)
	case p.Body[0] == kindAck:
		return g.acknowledged(s, p)
	case !isPayload(p.Body):
		return secure.ErrMalformed
	case s.entersAt != 0 || p.Sequence < s.floor:
		return secure.ErrStray
	case !s.room.inbox.postPacket(&s.quota, s.id, at, p.Body):
		g.stats.Dropped.Overflowed++
	}
	return nil
}

func (g *Gate) acknowledged(s *session, p secure.Packet) error {
	a, ok := parseAck(p.Body)
	if !ok || a.revision > s.welcome.revision {
		return secure.ErrMalformed
	}
	s.acked = max(s.acked, a.revision)
	s.standingBy = s.standingBy || a.standingBy && a.revision == s.welcome.revision
	if s.entersAt != 0 && s.acked >= s.entersAt {
		s.entersAt, s.floor = 0, p.Sequence
		g.announce(s, drive.Event{Kind: drive.Opened, Transferred: true})
	}
	return nil
}

func (g *Gate) tendSession(s *session) {
	if s.ended {
		return
	}
	silence := g.now - s.heard
	if silence >= g.cfg.Timeout && !s.away {
		s.setAway(true)
		g.stats.Timeouts++
		if s.room.window > 0 {
			g.announce(s, drive.Event{Kind: drive.Away})
		}
	}
	switch {
	case silence-g.cfg.Timeout >= s.room.window:
		g.lose(s, drive.Goodbye{Reason: drive.TimedOut})
	case s.entersAt != 0 && g.now-s.transferred-g.cfg.Timeout > s.room.window:
		// No room has this session, so none would ever time it out.
		g.lose(s, drive.Goodbye{Reason: drive.TimedOut, Text: "the client never acknowledged its transfer"})
	case s.away || s.conn == nil:
	case silence >= unheardAfter && g.now-s.warned >= keepAliveInterval:
		s.warned = g.now
		g.send(s.conn, secure.Payload, append(g.message, kindUnheard))
	case s.acked < s.welcome.revision && g.now-s.welcomed >= 2*repeatInterval:
		g.sendWelcome(s)
	case g.now-s.lastSent() >= keepAliveInterval:
		g.send(s.conn, secure.KeepAlive, nil)
	}
}

// lose ends a session for a reason that its room does not know yet.
func (g *Gate) lose(s *session, why drive.Goodbye) {
	g.announce(s, drive.Event{Kind: drive.Closed, Goodbye: why})
	g.end(s, why)
}

func (g *Gate) end(s *session, why drive.Goodbye) {
	s.ended = true
	g.leaveRoom(s)
	g.setShape(s, netsim.Spec{}, netsim.Spec{})
	handle := s.welcome.ticket.Handle
	delete(g.byHandle, handle)
	delete(g.byOrigin, s.origin)
	g.players[s.claims.Player]--
	if g.players[s.claims.Player] == 0 {
		delete(g.players, s.claims.Player)
	}
	if why.Reason != drive.TimedOut && why.Reason != drive.Left {
		g.departed.add(handle, why, g.now+g.cfg.Timeout+s.room.window)
	}
	if s.welcome.restored != 0 {
		g.retireTicket(handle)
	}
	if c := s.attach(nil); c != nil {
		g.sayGoodbye(c, why)
	}
	s.addSent(&g.stats.Traffic)
}

func (g *Gate) leaveRoom(s *session) {
	s.endTenure()
	s.room.count(s, -1)
	s.room.emptySince = g.now
}

// transfer moves a session to another room. That room hears nothing until the
// client has acknowledged the move, so neither core sees the other room's packets.
func (g *Gate) transfer(s *session, name string) error {
	room, err := g.findRoom(name)
	if err != nil {
		return err
	}
	g.moveToRoom(s, room)
	g.stats.Transfers++
	return nil
}

func (g *Gate) moveToRoom(s *session, room *Room) {
	s.leftStored = s.room.restorable
	g.leaveRoom(s)
	s.welcome.stay++
	g.assign(s, room)
	s.entersAt, s.quota, s.transferred = s.welcome.revision, quota{}, g.now
}
