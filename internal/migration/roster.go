package migration

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// A roster is repeated quickly so many times, and slowly after that, until it is reported.
const (
	quickRosters            = 40
	rosterQuick, rosterSlow = 25 * time.Millisecond, 500 * time.Millisecond
)

// claimTime is how long a node that is not listed must claim the room before it is followed. A host
// that is back within reach, or a standby that takes over, is heard sooner.
const claimTime = 2 * time.Second

// Roster says who hosts the room, and who may next. It must not be changed.
type Roster struct {
	edition
	Host drive.ID
	// Standbys includes the guests that are about to be.
	Standbys []drive.ID
}

// edition orders rosters. A term is the number of the view that admitted its host, and is zero in
// a room that cannot migrate. Only that host gives out versions above zero.
type edition struct{ Term, Version uint64 }

func (e edition) before(other edition) bool {
	return e.Term < other.Term || e.Term == other.Term && e.Version < other.Version
}

func (r *Roster) lists(id drive.ID) bool { return id == r.Host || slices.Contains(r.Standbys, id) }

func rosterOf(view *membership.View) Roster {
	members := membersOf(view)
	term := view.Seats[view.SeatOf(members[0])].Since
	return Roster{edition{Term: term}, members[0], members[1:]}
}

// Roster returns the one that the node follows.
func (c *Council) Roster() Roster { return c.roster }

// Meet names the host that a new guest has found.
func (c *Council) Meet(host drive.ID) { c.roster.Host = host }

// Seeking reports that the host is out of reach, so that any other will do, as for a new guest.
func (c *Council) Seeking() bool {
	host := c.contact(c.roster.Host)
	return c.roster.Term > 0 && c.phase == Guest && (host == nil || host.session != open)
}

// Hopeful reports whether a standby is within reach, or this node is one.
func (c *Council) Hopeful() bool {
	return slices.ContainsFunc(c.roster.Standbys, func(id drive.ID) bool {
		o := c.contact(id)
		return id == c.self || o != nil && o.session == open
	})
}

// follow takes another host's roster.
func (c *Council) follow(roster Roster) {
	switch c.phase {
	case Heir, Hosting:
		c.enter(Guest)
	case Leaving, HandingOver:
		c.enter(Finished)
	}
	if c.phase == Guest {
		c.feeds = feeds{}
	}
	c.publish(roster)
}

func (c *Council) publish(roster Roster) {
	c.roster = roster
	for _, o := range c.contacts {
		o.rosterAt, o.rostersSent = c.elapsed, 0
	}
}

func (c *Council) takeRoster(from *contact, body []byte) {
	in := cursor.Cursor{Rest: body}
	roster := Roster{edition: edition{in.Uvarint(), in.Uvarint()}, Host: drive.ID(in.Uvarint())}
	for range in.UvarintUpTo(MaxStandbys) {
		roster.Standbys = append(roster.Standbys, drive.ID(in.Uvarint()))
	}
	if in.Failed {
		return
	}
	from.owedReport = true
	claims := from.id == roster.Host && (c.roster.lists(from.id) || c.yieldsToStranger())
	newer := c.roster.before(roster.edition) && (roster.Term > c.roster.Term || roster.Host == c.roster.Host)
	// A node hosts by its own election, and not by another's word.
	if (claims || from.id == c.roster.Host) && newer && roster.Host != c.self && c.phase != Loading {
		c.follow(roster)
	}
}

// takeWill finds the next host for a newcomer whose own has left before it sent a roster.
func (c *Council) takeWill(from *contact) {
	view := &from.status.View
	if heir := hostOf(view); c.roster.Term == 0 && from.id == c.roster.Host && heir != 0 && heir != c.self {
		c.follow(rosterOf(view))
	}
}

// yieldsToStranger notes a claim by a node that is not listed, as a host is to a guest that has missed its rise.
func (c *Council) yieldsToStranger() bool {
	if !c.Seeking() {
		return false
	}
	c.yieldAt = cmp.Or(c.yieldAt, c.now+claimTime)
	return c.now >= c.yieldAt
}

func (o *contact) takeReport(body []byte) {
	in := cursor.Cursor{Rest: body}
	follows, able := edition{in.Uvarint(), in.Uvarint()}, in.UvarintUpTo(1) == 1
	if !in.Failed && !follows.before(o.follows) {
		o.follows, o.able = follows, able
	}
}

// sendRosters tells guests of their host. A former host does so too, for those who still follow it.
func (c *Council) sendRosters() {
	r := &c.roster
	for _, o := range c.contacts {
		if o.owedReport {
			o.owedReport = false
			c.net.Send(o.id, cursor.AppendUvarints(append(c.packet[:0], reportPacket), r.Term, r.Version, uint64(min(c.standbys, 1))))
		}
		behind := o.follows.Term < r.Term && o.id != r.Host || r.Host == c.self && o.follows.before(r.edition)
		if !c.hosted || !behind || o.session >= lost || c.elapsed < o.rosterAt {
			continue
		}
		o.rostersSent++
		o.rosterAt = c.elapsed + rosterQuick
		if o.rostersSent > quickRosters {
			o.rosterAt = c.elapsed + rosterSlow
		}
		c.packet = cursor.AppendUvarints(append(c.packet[:0], rosterPacket), r.Term, r.Version, uint64(r.Host), uint64(len(r.Standbys)))
		for _, id := range r.Standbys {
			c.packet = cursor.AppendUvarints(c.packet, uint64(id))
		}
		c.net.Send(o.id, c.packet)
		if o.rostersSent == 1 && o.follows.Term > 0 && o.follows.Term < r.Term {
			c.net.Send(o.id, c.packet) // the guest has no snapshots until it hears
		}
	}
}
