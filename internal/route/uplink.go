package route

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
)

const (
	knockPeriod = 150 * time.Millisecond
	// Each of a relay's endpoints is tried this long after the one before it.
	stagger = 400 * time.Millisecond
	// A founder with a choice of relays goes on timing them this long after the
	// first answer.
	surveyTime = 400 * time.Millisecond
	keepPeriod = time.Second
	keepTries  = 4 // in each period, while unanswered
	// After this much silence the node tries all of its relay's endpoints again.
	relayLost = 2 * time.Second
	// StreamPatience is how long a question may go unanswered on a stream that is not in use,
	// before it is dialled again.
	StreamPatience = 2 * time.Second
	// A node with no relay and no peer gives up after this long.
	relayGone = 30 * time.Second
	// The first wait before a node on a fallback tries the better endpoints again.
	upgradeWait = 10 * time.Second
)

// uplink is a node's membership of a room on a relay.
type uplink struct {
	relays []*relay
	// current is where the node last joined. It stays in use during a search.
	current  *endpoint
	tag      frame.Tag
	host     drive.ID
	arbiter  uint64
	first    bool // the room did not exist when the node first asked to join
	observed netip.AddrPort

	claim  frame.Claim
	serial uint32
	asked  *relay // where the last Join went
	mask   uint64 // hides the time in a nonce, so that only the relay can echo one

	searching                   bool
	searchFrom, firstAnswer     time.Duration
	joinedAt, heard, keepAt     time.Duration
	upgradeAt, upgradeBackedOff time.Duration
}

type relay struct {
	endpoints []*endpoint
	rtt       time.Duration // the least seen; zero until it has answered
	refusal   refusal       // its last, unless it has admitted the node since
	occupied  bool          // it had the room when it last answered
	// One endpoint joins at a time, since each Join moves the membership.
	joining   *endpoint
	joiningAt time.Duration
}

type endpoint struct {
	relay   *relay
	addr    Addr
	knockAt time.Duration
	// twin is a second stream to the same place. TCP waits twice as long after each loss, and
	// minutes after a change of network, so a new stream races one that has stalled.
	twin *endpoint
	// asking is set from a question, at askedAt, until any answer.
	asking  bool
	askedAt time.Duration
}

// hopeless reports whether asking again could not help.
func (r *relay) hopeless() bool { return r.refusal.final() }

// Joined reports whether the node has a place in its room, and on which relay and
// through which of its endpoints.
func (n *Node) Joined() (relay int, through Addr, ok bool) {
	for i, r := range n.up.relays {
		if e := n.up.current; e != nil && e.relay == r {
			return i, e.addr, true
		}
	}
	return 0, Addr{}, false
}

// RelayRTT returns the shortest round trip to one of the relays, if it answered.
func (n *Node) RelayRTT(relay int) (time.Duration, bool) {
	if relay >= len(n.up.relays) {
		return 0, false
	}
	rtt := n.up.relays[relay].rtt
	return rtt, rtt > 0
}

// Start gives the node its relays, once, each with its endpoints from best to worst.
// A founder takes the nearest relay, and the others take whichever has the room. The Conn
// after a stream's must stand for another stream to the same place.
func (n *Node) Start(now time.Duration, relays [][]Addr) {
	n.now, n.started = now, now
	u := &n.up
	for _, addrs := range relays {
		r := &relay{}
		for _, addr := range addrs {
			e := &endpoint{relay: r, addr: addr}
			if addr.Conn != 0 && addr != loopback {
				e.twin = &endpoint{relay: r, addr: Addr{Conn: addr.Conn + 1}, twin: e}
			}
			r.endpoints = append(r.endpoints, e)
		}
		u.relays = append(u.relays, r)
	}
	n.fill(u.claim[:])
	u.mask, u.firstAnswer, u.upgradeBackedOff = n.random.Uint64(), Never, upgradeWait
	n.search()
}

func (n *Node) search() {
	if u := &n.up; !u.searching {
		u.searching, u.searchFrom, n.wake = true, n.now, n.now
	}
}

func (n *Node) advanceUplink() {
	u := &n.up
	switch {
	case len(u.relays) == 0:
	case n.closing && len(n.peers) == 0:
		if u.current != nil {
			n.transmit(u.current.addr, frame.AppendTagged(n.out, frame.KindLeave, u.tag))
			u.current = nil
		}
		return
	case u.current == nil:
		if !n.cfg.Survey && !n.hosts() && n.due(n.started+n.cfg.JoinTimeout) {
			n.failToJoin()
			return
		}
	case n.closing:
	case !n.met && !n.cfg.Founder && n.due(n.started+n.cfg.JoinTimeout):
		n.failToMeet()
		return
	case len(n.peers) == 0 && u.searching && !n.hosts() && n.due(u.searchFrom+relayGone):
		n.fail(drive.TimedOut, "the relay is gone")
		return
	default:
		n.keepUplink()
		n.announce()
	}
	if u.searching {
		n.knockAround()
	}
}

func (n *Node) keepUplink() {
	u := &n.up
	if n.due(u.heard + relayLost) {
		n.search()
	}
	// Forwarded packets prove only one direction, so they do not put this off.
	period := min(keepPeriod, n.cfg.Timeout/5)
	if n.due(u.heard+period) && n.every(&u.keepAt, n.slowed(period/keepTries)) {
		n.ask(u.current, frame.AppendTagged(n.out, frame.KindKeep, u.tag))
	}
	if u.current.addr.Conn == 0 || u.current == u.current.relay.endpoints[0] || !n.due(u.upgradeAt) {
		return
	}
	u.upgradeBackedOff = min(2*u.upgradeBackedOff, 5*time.Minute)
	u.upgradeAt = n.now + u.upgradeBackedOff
	for _, e := range u.current.relay.endpoints {
		if e == u.current {
			break
		}
		n.knock(e)
	}
}

func (n *Node) hearRelay() {
	n.up.heard = n.now
	n.up.searching = false
}

// First reports whether the node found no room, and so made it.
func (n *Node) First() bool { return n.up.first }

// Arbiter returns the ID of the room's arbiter, or zero before the node has joined.
func (n *Node) Arbiter() uint64 { return n.up.arbiter }

// NoRelay reports whether a node serves the room itself.
func (n *Node) NoRelay() bool { return n.up.host != 0 }

// Ask sends a request to the room's arbiter, and does not keep it.
func (n *Node) Ask(now time.Duration, request []byte) {
	n.now = now
	if u := &n.up; u.current != nil {
		n.transmit(u.current.addr, append(frame.AppendTagged(n.out, frame.KindAsk, u.tag), request...))
		n.drainHub()
	}
}

// slowed stretches a retry period as a search drags on, to spare a relay that is
// coming back up.
func (n *Node) slowed(period time.Duration) time.Duration {
	if !n.up.searching {
		return period
	}
	return min(max(period, (n.now-n.up.searchFrom)/10), time.Second)
}

func (n *Node) knockAround() {
	u := &n.up
	for _, r := range u.relays {
		if u.current != nil && u.current.relay != r || u.current == nil && r.hopeless() && !n.hosts() {
			continue
		}
		for i, e := range r.endpoints {
			n.knockFrom(e, u.searchFrom+time.Duration(i)*stagger)
			if e == u.current && e.twin != nil {
				n.knockFrom(e.twin, u.heard+relayLost)
			}
		}
	}
}

func (n *Node) knockFrom(e *endpoint, start time.Duration) {
	// A later endpoint is a fallback, and is left alone while another answers.
	if r := e.relay; r.joining != nil && r.joining != e && !n.due(r.joiningAt+time.Second) {
		return
	}
	if n.due(start) && n.every(&e.knockAt, n.slowed(knockPeriod)) {
		n.knock(e)
	}
}

func (n *Node) knock(e *endpoint) {
	n.ask(e, frame.Knock{Version: frame.Version, Nonce: n.nonce(), Room: n.cfg.Keys.Room}.Append(n.out))
}

// ask sends what the relay answers at once. Only that proves both directions of a stream.
func (n *Node) ask(e *endpoint, question []byte) {
	switch {
	case !e.asking:
		e.asking, e.askedAt = true, n.now
	case e.twin != nil && e != n.up.current && n.now-e.askedAt >= StreamPatience:
		n.driver.Redial(e.addr)
	}
	n.transmit(e.addr, question)
}

func (n *Node) nonce() uint64 { return uint64(n.now) ^ n.up.mask }

// answered finds the endpoint that a fresh answer came from.
func (n *Node) answered(from Addr, nonce uint64) (e *endpoint, sent time.Duration) {
	sent = time.Duration(nonce ^ n.up.mask)
	if sent <= n.now && sent > n.now-10*time.Second {
		for _, r := range n.up.relays {
			for _, e := range r.endpoints {
				if e.twin != nil && e.twin.addr == from {
					e = e.twin
				}
				if e.addr == from && (n.up.current == nil || n.up.current.relay == r) {
					e.asking = false
					return e, sent
				}
			}
		}
	}
	n.stats.Rejected++
	return nil, 0
}

func (n *Node) fromRelay(from Addr, b []byte) {
	u := &n.up
	tag, _ := frame.ReadTag(b)
	current := u.current != nil && u.current.addr == from
	switch b[0] {
	case frame.KindForwarded:
		// A stream that the node has just left still delivers what it held up.
		drains := u.current != nil && u.current.twin != nil && u.current.twin.addr == from
		if (current || drains) && len(b) > frame.ForwardedHeader && b[1] != frame.Everyone {
			n.fromMember(place(b[1]), b[frame.ForwardedHeader:])
			return
		}
	case frame.KindKept:
		if current && tag == u.tag {
			u.current.asking = false
			n.hearRelay()
			return
		}
	case frame.KindNotice:
		if current && tag == u.tag {
			n.driver.Deliver(drive.Event{Kind: drive.Packet, At: n.now, Payload: b[frame.TaggedSize:]})
			return
		}
	case frame.KindUnknown:
		if current && tag == u.tag {
			n.search()
			return
		}
	case frame.KindChallenge:
		if challenge, ok := frame.ReadChallenge(b); ok {
			n.challenged(from, challenge)
			return
		}
	case frame.KindWelcome:
		if welcome, ok := frame.ReadWelcome(b); ok {
			n.welcomed(from, welcome)
			return
		}
	case frame.KindRefusal:
		if refusal, ok := frame.ReadRefusal(b); ok {
			n.refused(from, refusal)
			return
		}
	}
	n.stats.Rejected++
}

func (n *Node) challenged(from Addr, challenge frame.Challenge) {
	u := &n.up
	e, sent := n.answered(from, challenge.Nonce)
	if e == nil {
		return
	}
	r, rtt := e.relay, max(n.now-sent, 1)
	r.rtt, u.firstAnswer = min(cmp.Or(r.rtt, rtt), rtt), min(u.firstAnswer, n.now)
	r.occupied = challenge.Occupied
	if r.joining != nil && r.joining != e && n.now < r.joiningAt+time.Second || !u.searching && (sent <= u.joinedAt || !u.prefers(e)) {
		return
	}
	r.joining, r.joiningAt = e, n.now
	if n.cfg.Survey || u.current == nil && n.cfg.Founder && !n.chosen(r) {
		return
	}
	if u.serial == 0 {
		u.first = !r.occupied
	}
	u.serial, u.asked = u.serial+1, r
	join := frame.Join{
		Nonce: n.nonce(), Cookie: challenge.Cookie, Claim: u.claim, Serial: u.serial,
		// Any member makes the room again after the relay has restarted.
		Create:    n.cfg.Founder || n.cfg.Listen || u.current != nil,
		Spectator: n.givesWay(),
		Ticket:    cmp.Or(challenge.Ticket, n.cfg.Ticket),
	}
	n.transmit(from, join.Append(n.out))
}

// prefers reports whether an endpoint is worth a move from one that works. A move loses what is
// on its way to the relay.
func (u *uplink) prefers(e *endpoint) bool {
	rank := slices.Index(e.relay.endpoints, e)
	return rank >= 0 && rank <= slices.Index(e.relay.endpoints, u.current)
}

func (n *Node) givesWay() bool { return n.cfg.Spectator && !n.cfg.Founder && !n.cfg.Listen }

// chosen reports whether the founder has settled on r: the relay where others already wait on
// its code, or else the nearest.
func (n *Node) chosen(r *relay) bool {
	// A Join whose Welcome is lost has still made the room. A second room on another
	// relay would leave that one empty, for the others to find.
	if asked := n.up.asked; asked != nil && !asked.hopeless() && n.now < asked.joiningAt+relayLost {
		return r == asked
	}
	for _, other := range n.up.relays {
		live := other.rtt > 0 && n.now < other.joiningAt+time.Second
		better := other.occupied && !r.occupied || other.occupied == r.occupied && other.rtt < r.rtt
		if other != r && !other.hopeless() && (n.now < n.up.firstAnswer+surveyTime || live && better) {
			return false
		}
	}
	return true
}

func (n *Node) welcomed(from Addr, welcome frame.Welcome) {
	u := &n.up
	e, sent := n.answered(from, welcome.Nonce)
	if e == nil || e.relay.joining != e || u.current != nil && sent < u.joinedAt || n.Done() {
		return
	}
	n.hearRelay()
	if i := slices.Index(e.relay.endpoints, e.twin); i >= 0 {
		e.relay.endpoints[i] = e
	}
	u.current, u.tag, u.host = e, welcome.Tag, drive.ID(welcome.Host)
	e.relay.refusal = refusal{}
	u.arbiter = welcome.Arbiter
	u.joinedAt, u.upgradeAt = n.now, n.now+u.upgradeBackedOff
	n.helloAt, n.wake = n.now, n.now
	if welcome.Observed != u.observed {
		u.observed = welcome.Observed
		n.addressesChanged()
	}
}

func (n *Node) refused(from Addr, answer frame.Refusal) {
	e, sent := n.answered(from, answer.Nonce)
	if e != nil && n.up.current != nil && sent > n.up.joinedAt && answer.Cause == frame.RoomFull && n.givesWay() {
		n.fail(drive.Full, "the relay's room is full, and a player needed this spectator's place")
	}
	if e == nil || n.up.current != nil || n.closing {
		return
	}
	e.relay.refusal = refusal{answer.Cause, n.now}
	if n.turnedAway() && !n.hosts() {
		n.failToJoin()
	}
}
