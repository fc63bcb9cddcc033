// Package migration lets a player-hosted room outlive its host. It has no game, socket or clock in it.
//
// The host streams the room's journal to a few guests, its standbys (feed.go, replica.go). They and
// the host are the members of a view, which package membership chooses (vote.go), and the member that
// has been one longest is the host. Every guest follows a roster of who those are (roster.go).
//
// # Invariants
//
//  1. A record is durable only once every member of the writer's view has it, and every guest that
//     the writer has proposed as a member.
//  2. A guest is proposed only when it has every durable record.
//  3. A member acknowledges no record once it has begun to take over.
//
// So each new host has every durable record, and no earlier host can make another durable.
package migration

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// MaxStandbys is the most that a room can have.
const MaxStandbys = 4

// never is the wake time of a council that has nothing to do.
const never = time.Duration(1<<63 - 1)

const (
	// silence is how long a member may go unheard before the others wish it out.
	silence = 800 * time.Millisecond
	// longestStep is the most that one Advance counts as, so that a process that has stalled blames nobody.
	longestStep = 200 * time.Millisecond
	busyPeriod  = 10 * time.Millisecond
	idlePeriod  = 25 * time.Millisecond
	// leaveTime is the longest that a host looks for a successor, or that one waits for its last record.
	leaveTime = 10 * time.Second
)

// Network is what a driver does for a council. It is called only from Advance.
type Network interface {
	// Send sends a datagram, which it does not keep, to a node that has a session.
	Send(to drive.ID, packet []byte)
	// Ask sends a request to the relay's arbiter. Arbiter is its ID, or zero if there is none within reach.
	Ask(request []byte)
	Arbiter() uint64
	// RoundTrip is that to a node, and whether it goes by a relay.
	RoundTrip(to drive.ID) (rtt time.Duration, relayed bool)
}

// Phase is a node's part in the room.
type Phase uint8

// The phases.
const (
	// Guest follows a host, and may be its standby.
	Guest Phase = iota
	// Heir has been elected, and waits for the last record of a host that is leaving.
	Heir
	// Loading waits for the driver to load the Journal, and to call Host or Decline.
	Loading
	Hosting
	// Leaving is a host that looks for a successor. It ends with HandOver, or as Alone or Finished.
	Leaving
	// HandingOver waits for the successor to take the last record, and to say that it hosts.
	HandingOver
	// Finished is a host whose room may go on elsewhere.
	Finished
	// Alone is a host whose room can go on nowhere.
	Alone
)

// Council is one node's part in keeping a room alive. It is not safe for concurrent use.
type Council struct {
	self  drive.ID
	net   Network
	phase Phase
	// now is the driver's clock. The council judges others by elapsed, which skips its own stalls.
	now, elapsed time.Duration
	phaseAt      time.Duration

	contacts []*contact
	roster   Roster
	// yieldAt, unless it is zero, is when a guest that is Seeking follows any node that claims the room.
	yieldAt time.Duration
	// hosted says that the node does, or has.
	hosted bool
	// standbys is how many it wants as a host. It is zero if the node cannot host.
	standbys int

	voter   voter
	history history
	feeds   feeds
	replica replica

	deflater deflater
	packet   []byte
}

// contact is another node, which has a session or has had one.
type contact struct {
	id      drive.ID
	session sessionState
	// follows is the newest roster that it is known to have, and able says that it can host.
	follows edition
	able    bool
	// The node owes it a report or a status, and next sends it the roster at rosterAt.
	owedReport, owedStatus bool
	rosterAt               time.Duration
	rostersSent            int

	status  status
	heardAt time.Duration
	// shunnedUntil is when it may be a standby again.
	shunnedUntil time.Duration
}

type sessionState uint8

const (
	open sessionState = iota
	away
	lost
	// left means that it has said goodbye with a will, which is its last status.
	left
)

// New returns the council of a guest.
func New(now time.Duration, self drive.ID, net Network) *Council {
	return &Council{self: self, net: net, now: now}
}

// Volunteer says that the node can host, and how many standbys it then wants.
func (c *Council) Volunteer(standbys int) { c.standbys = standbys }

// Found makes a volunteer the room's first host.
func (c *Council) Found() {
	view := membership.View{Number: 1, Size: 1 + MaxStandbys}
	for i := range view.Size {
		view.Seats[i] = membership.Seat{Holder: c.self, State: membership.Vacant, Since: 1}
	}
	view.Seats[0].State = membership.Active
	c.voter.join(c.self, uint32(c.self), view)
	c.enter(Loading)
	c.Host()
}

// Phase returns the present one.
func (c *Council) Phase() Phase { return c.phase }

func (c *Council) enter(phase Phase) { c.phase, c.phaseAt = phase, c.elapsed }

// runsRoom reports whether the node writes the journal.
func (c *Council) runsRoom() bool { return c.phase >= Hosting && c.phase <= HandingOver }

func (c *Council) contact(id drive.ID) *contact {
	for _, o := range c.contacts {
		if o.id == id {
			return o
		}
	}
	return nil
}

// hears reports whether a node's statuses are arriving.
func (c *Council) hears(id drive.ID) bool {
	o := c.contact(id)
	return o != nil && o.session == open && c.elapsed-o.heardAt < silence
}

// Session takes an Opened, an Away, a Back or a Closed.
func (c *Council) Session(ev drive.Event) {
	o := c.contact(ev.From)
	if o == nil {
		o = &contact{id: ev.From, heardAt: c.elapsed - silence}
		c.contacts = append(c.contacts, o)
	}
	switch ev.Kind {
	case drive.Away:
		o.session = away
	case drive.Closed:
		o.session = lost
		if will, ok := readStatus(ev.Payload); ok {
			o.session, o.status = left, will
			c.takeWill(o)
		}
	default:
		o.session = open
	}
}

// The first byte of each packet.
const (
	rosterPacket = iota
	reportPacket
	statusPacket
	feedPacket
)

// Receive takes a packet from another council, and does not keep it. Advance should follow.
func (c *Council) Receive(at time.Duration, from drive.ID, packet []byte) {
	c.count(at)
	o := c.contact(from)
	if o == nil || len(packet) == 0 {
		return
	}
	switch kind, body := packet[0], packet[1:]; kind {
	case rosterPacket:
		c.takeRoster(o, body)
	case reportPacket:
		o.takeReport(body)
	case statusPacket:
		c.takeStatus(o, body)
	case feedPacket:
		c.takeFeed(o, body)
	}
}

func (c *Council) count(now time.Duration) {
	c.elapsed += min(max(now-c.now, 0), longestStep)
	c.now = max(c.now, now)
}

// Advance does what is due, and returns when it next wants to run.
func (c *Council) Advance(now time.Duration) (wake time.Duration) {
	c.count(now)
	if !c.Seeking() {
		c.yieldAt = 0
	}
	wake = never
	if c.voter.node != nil {
		c.tendFeeds()
		c.vote()
		c.tendPhase()
		c.tendReplica()
		c.sendStatuses()
		wake = now + idlePeriod
	}
	c.sendRosters()
	c.contacts = slices.DeleteFunc(c.contacts, func(o *contact) bool { return o.session >= lost && !c.counts(o.id) })
	if c.replica.link != nil && now-c.replica.heardAt < idlePeriod || slices.ContainsFunc(c.feeds.list, (*feed).busy) {
		return now + busyPeriod
	}
	return wake
}

// elected reports whether the view names this node as the host, and no roster is of a later one.
func (c *Council) elected() bool {
	return hostOf(c.view()) == c.self && c.Term() >= c.roster.Term
}

// Term returns that of the view's host.
func (c *Council) Term() uint64 {
	view := c.view()
	return view.Seats[view.SeatOf(hostOf(view))].Since
}

// tendPhase acts on the view.
func (c *Council) tendPhase() {
	view := c.view()
	elected := c.elected()
	overdue := c.elapsed-c.phaseAt > leaveTime
	switch c.phase {
	case Guest:
		if elected && c.standbys > 0 && c.replica.record.Checkpoint != nil {
			c.enter(Heir)
			c.tendPhase()
		}
	case Heir:
		if !elected {
			c.enter(Guest)
		} else if overdue || !c.awaitsLastRecord() {
			c.replica.link = nil
			c.enter(Loading)
		}
	case Hosting:
		if !elected {
			c.follow(rosterOf(view))
		}
	case Leaving:
		c.tendLeaving(overdue)
	case HandingOver:
		if overdue || !c.hears(c.feeds.heir) || hostOf(view) != c.feeds.heir {
			c.enter(Finished)
		}
	}
}

// Stranded reports that the node is the only member, and cannot host.
func (c *Council) Stranded() bool {
	return c.phase == Guest && c.standbys == 0 && c.voter.node != nil && slices.Equal(membersOf(c.view()), []drive.ID{c.self})
}
