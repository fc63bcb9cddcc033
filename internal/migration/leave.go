package migration

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/journal"
)

// A host that leaves has its successor elected while it plays on. Only then does it stop the room,
// and it sends the last record and its guests on their way at once.

// joinTime is how long a host with no standby waits for a guest to become eligible.
const joinTime = 2 * time.Second

// Leave has a host look for a successor.
func (c *Council) Leave() {
	if c.phase == Hosting {
		c.enter(Leaving)
	}
}

func (c *Council) tendLeaving(overdue bool) {
	view := c.view()
	host := hostOf(view)
	switch {
	case host != c.self:
		if overdue || !resigned(view, c.self) || len(membersOf(view)) == 1 && !c.hears(host) {
			c.enter(Finished)
		}
	case len(membersOf(view)) > 1:
		if overdue {
			c.enter(Finished)
		}
	case overdue || len(c.feeds.list) == 0 && !c.expectsRecruit():
		c.enter(Alone)
	}
}

// expectsRecruit reports whether a guest that can host may be just about to join the game.
func (c *Council) expectsRecruit() bool {
	return c.elapsed-c.phaseAt < joinTime && slices.ContainsFunc(c.contacts, func(o *contact) bool { return o.able && o.session == open })
}

// heirWaits reports whether a leaving host's successor knows that it is.
func (c *Council) heirWaits() bool {
	if c.phase != Leaving || c.member(c.self) {
		return false
	}
	heir := hostOf(c.view())
	return c.hears(heir) && hostOf(&c.contact(heir).status.View) == heir
}

// MayHandOver reports whether the successor is waiting, with every record so far.
func (c *Council) MayHandOver() bool {
	if !c.heirWaits() {
		return false
	}
	f := c.feeds.to(hostOf(c.view()))
	return f != nil && f.held == c.feeds.written
}

// HandOver sends the room's last record. Only the successor gets it, since any other member
// could not tell whether that had run the room.
func (c *Council) HandOver(last journal.Record) {
	if c.phase != Leaving {
		return
	}
	c.Write(last, c.feeds.eligible)
	c.enter(HandingOver)
	c.publish(rosterOf(c.view()))
	c.feeds.heir = c.roster.Host
}

// awaitsLastRecord reports whether an Heir has one to come.
func (c *Council) awaitsLastRecord() bool {
	source := c.replica.source
	if c.replica.record.Final || !resigned(c.view(), source) || !c.hears(source) {
		return false
	}
	heir := c.contact(source).status.heir
	return heir == 0 || heir == c.self
}
