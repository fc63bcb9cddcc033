package tickwire

import (
	"github.com/tickwire/tickwire/guard"
)

// maxMessagesPerBeat bounds the time that one client can take from a tick.
const maxMessagesPerBeat = 256

// commandPacer hands a peer's commands to the game no faster than their limits, however
// they arrive. It outlives a reload.
type commandPacer struct {
	all    guard.Limiter
	byType []guard.Limiter // by the declaration's index
	// paid says that the next message has been charged to all already.
	paid bool
}

func newCommandPacer(r *Room) commandPacer {
	// What accrues between two beats is kept, or a backlog would drain at less than the rate.
	limiter := func(rate float64, burst int) guard.Limiter {
		return guard.Limiter{Rate: guard.Rate{PerSecond: rate, Burst: float64(burst) + rate*r.interval().Seconds()}}
	}
	p := commandPacer{all: limiter(float64(r.config.CommandRate), r.config.CommandRate)}
	for _, d := range r.game.decls {
		p.byType = append(p.byType, limiter(d.rate, d.burst))
	}
	return p
}

// takeMessages queues the client's messages for the simulation, as far as the limits
// allow. The rest wait in the backlog, and once that is full in the link, which in the end
// stops acknowledging them. So nothing reliable is lost to a limit.
func (c *connection) takeMessages() {
	config := &c.room.config
	most := max(maxMessagesPerBeat, config.CommandRate/config.TickRate+1)
	for n := 0; n < most && !c.backlog.full(); n++ {
		channel, message, ok := c.link.Next()
		if !ok {
			break
		}
		id, body := splitMessage(message)
		d := c.table.find(id)
		m := waitingMessage{id: id}
		if id != messageDebug && (d == nil || !freeOfRate(d, body)) {
			m.flooding = !c.checkQuota(d)
		}
		c.backlog.add(keyFor(channel, d), m, body)
	}
	if c.backlog.full() && c.backlog.flooding > 0 { // it hides the rest of the flood
		c.violate(guard.RateExceeded, "commands")
	}
	c.backlog.unblock()
	for n := 0; n < most && c.takeOldest(); n++ {
		continue
	}
	if c.backlog.messages > 0 {
		c.stats.Throttled++
		c.hitches.backlogUntil = c.room.now + hitchRecovery
	}
}

// checkQuota reports a message that an honest client would have refused to send. It
// returns false for one over the room's CommandRate.
func (c *connection) checkQuota(d *declaration) bool {
	now := c.room.now
	if d != nil && !c.quota.byType[c.table.wireIDs[d.index]].Allow(now) {
		c.violate(guard.RateExceeded, d.name)
	}
	within := c.quota.all.Allow(now)
	if !within {
		c.violate(guard.RateExceeded, "commands")
	}
	return within
}

// takeOldest takes the first message that is within the limits, and reports whether there was one.
func (c *connection) takeOldest() bool {
	now, pacer := c.room.now, &c.pacer
	for q := c.backlog.oldest(); q != nil; q = c.backlog.oldest() {
		pacer.paid = pacer.paid || pacer.all.Allow(now)
		if !pacer.paid {
			return false
		}
		id := q.next().id
		switch d := c.table.find(id); {
		case d != nil && d.ownerWritten && !c.backlog.admitsWrite(q, &c.room.reader):
			q.blocked = true
			continue
		case d == nil || pacer.byType[d.index].Allow(now):
			pacer.paid = c.takeMessage(id, c.backlog.take(q))
			if id == messageDebug && !pacer.paid {
				c.checkQuota(nil)
			}
		case d.mode <= ReliableUnordered:
			q.blocked = true
			continue
		default: // an unreliable one is worth more on time or not at all
			body := c.backlog.take(q)
			c.countMessage(true, id, body)
			c.drop(guard.RateExceeded, d, body)
			pacer.paid = false
		}
		return true
	}
	return false
}

// dropBacklog counts what was still waiting when its client was replaced.
func (c *connection) dropBacklog() {
	c.stats.CommandsDropped += uint64(c.backlog.messages)
	c.room.stats.CommandsDropped += uint64(c.backlog.messages)
	c.backlog = backlog{}
}

// takeMessage applies the declaration's rules to one message, and reports whether
// it was free of the overall rate.
func (c *connection) takeMessage(id int, body []byte) (free bool) {
	d := c.table.find(id)
	c.countMessage(true, id, body)
	switch {
	case id == messageDebug:
		return c.takeDebug(body)
	case d == nil:
		c.room.stats.Malformed++
		c.violate(guard.Malformed, "a message of no known type")
	case !c.maySend(d):
		c.drop(guard.Forbidden, d, body)
		c.violate(guard.Forbidden, d.name)
	case len(body) > d.maxClientBytes:
		// Padding would pass the decoder, and fill the recording.
		c.room.stats.Malformed++
		c.violate(guard.Malformed, d.name)
	default:
		c.room.observer.noteCommand(c.peer, d, body, "")
		c.room.queue.add(happenedMessage, c.stay, uint64(d.index), body)
		return freeOfRate(d, body)
	}
	return false
}

func (c *connection) drop(kind guard.Kind, d *declaration, body []byte) {
	c.room.observer.noteCommand(c.peer, d, body, kind.String())
	c.stats.CommandsDropped++
	c.room.stats.CommandsDropped++
}

// maySend goes by the server's declaration and the token alone.
func (c *connection) maySend(d *declaration) bool {
	if d.ownerWritten {
		return true // the server chose the owner, and checks each write against that
	}
	return (d.kind == kindCommand || d.kind == kindRequest) && d.toServer && c.roles()&d.roles != 0
}
