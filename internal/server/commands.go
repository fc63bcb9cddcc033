package server

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// maxMessagesPerUpdate bounds the time that one client can take from a tick.
const maxMessagesPerUpdate = 256

// commandPacer hands a peer's commands to the game no faster than their limits, however
// they arrive. It outlives a reload.
type commandPacer struct {
	all    guard.Limiter
	byType []guard.Limiter // by the declaration's index
	// paid says that the next message has been charged to all already.
	paid bool
}

func newCommandPacer(r *Room) commandPacer {
	// What accrues between two updates is kept, or a backlog would drain at less than the rate.
	limiter := func(rate float64, burst int) guard.Limiter {
		return guard.Limiter{Rate: guard.Rate{PerSecond: rate, Burst: float64(burst) + rate*r.Interval().Seconds()}}
	}
	p := commandPacer{all: limiter(float64(r.Config.CommandRate), r.Config.CommandRate)}
	for _, d := range r.Game.Decls {
		p.byType = append(p.byType, limiter(d.Rate, d.Burst))
	}
	return p
}

// takeMessages queues the client's messages for the simulation, as far as the limits
// allow. The rest wait in the backlog, and once that is full in the link, which in the end
// stops acknowledging them. So nothing reliable is lost to a limit.
func (c *Conn) takeMessages() {
	config := &c.Room.Config
	most := max(maxMessagesPerUpdate, config.CommandRate/config.TickRate+1)
	for n := 0; n < most && !c.backlog.full(); n++ {
		channel, message, ok := c.Link.Next()
		if !ok {
			break
		}
		id, body := proto.SplitMessage(message)
		if c.takeUnqueued(id, body) {
			continue
		}
		d := c.Table.Find(id)
		m := waitingMessage{id: id}
		if id != proto.MessageDebug && (d == nil || !proto.FreeOfRate(d, body)) {
			m.flooding = !c.checkQuota(d)
		}
		c.backlog.add(keyFor(channel, d), m, body)
	}
	if c.backlog.full() && c.backlog.flooding > 0 { // it hides the rest of the flood
		c.Violate(guard.RateExceeded, "commands")
	}
	c.backlog.unblock()
	for n := 0; n < most && c.takeOldest(); n++ {
		continue
	}
	if c.backlog.messages > 0 {
		c.Stats.Throttled++
		c.hitches.backlogUntil = c.Room.Now + hitchRecovery
	}
}

// takeUnqueued takes a message that is no concern of the game's, and reports whether it was one.
func (c *Conn) takeUnqueued(id int, body []byte) bool {
	switch d, killcams := c.Table.Find(id), c.Room.killcams; {
	case d != nil && d.Kind == proto.KindGrid:
		c.countMessage(true, id, body)
		c.takeTerrain(d, body)
	case c.watcher != nil:
		c.watcher.take(id, body)
	case id == proto.MessageTunnel && killcams != nil:
		killcams.receive(c, body)
	case id == proto.MessageFeed && c.Tool:
		c.startFeed()
	default:
		return false
	}
	return true
}

// checkQuota reports a message that an honest client would have refused to send. It
// returns false for one over the room's CommandRate.
func (c *Conn) checkQuota(d *proto.Decl) bool {
	now := c.Room.Now
	if d != nil && !c.quota.ByType[c.Table.WireIDs[d.Index]].Allow(now) {
		c.Violate(guard.RateExceeded, d.Name)
	}
	within := c.quota.All.Allow(now)
	if !within {
		c.Violate(guard.RateExceeded, "commands")
	}
	return within
}

// takeOldest takes the first message that is within the limits, and reports whether there was one.
func (c *Conn) takeOldest() bool {
	now, pacer := c.Room.Now, &c.pacer
	for q := c.backlog.oldest(); q != nil; q = c.backlog.oldest() {
		pacer.paid = pacer.paid || pacer.all.Allow(now)
		if !pacer.paid {
			return false
		}
		id := q.next().id
		switch d := c.Table.Find(id); {
		case d != nil && d.OwnerWritten && !c.backlog.admitsWrite(q, &c.Room.reader):
			q.blocked = true
			continue
		case d == nil || pacer.byType[d.Index].Allow(now):
			pacer.paid = c.takeMessage(id, c.backlog.take(q))
			if id == proto.MessageDebug && !pacer.paid {
				c.checkQuota(nil)
			}
		case d.Mode <= proto.ReliableUnordered:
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

// takeMessage applies the declaration's rules to one message, and reports whether
// it was free of the overall rate.
func (c *Conn) takeMessage(id int, body []byte) (free bool) {
	d := c.Table.Find(id)
	numbered, body := body, c.withoutSerial(d, body)
	c.countMessage(true, id, body)
	switch {
	case id == proto.MessageUndone && c.Peer.Mail.WentBack && len(body) <= proto.MaxUndoneBytes:
		c.Room.Enqueue(world.SimUndone, c.id, 0, body)
	case id == proto.MessageUndone:
	case id == proto.MessageDebug:
		return c.Room.Debugger.Take(c, body)
	case id == proto.MessageSkippedEffects:
		count, _ := binary.Uvarint(body)
		c.Stats.EffectsSkipped += count
	case d == nil:
		c.Room.Stats.Malformed++
		c.Violate(guard.Malformed, "a message of no known type")
	case !c.maySend(d):
		c.drop(guard.Forbidden, d, body)
		c.Violate(guard.Forbidden, d.Name)
	case len(body) > d.MaxClientBytes:
		// Padding would pass the decoder, and fill the recording.
		c.Room.Stats.Malformed++
		c.Violate(guard.Malformed, d.Name)
	default:
		c.Room.Debugger.Command(c.Peer, d, body, "")
		c.Room.Enqueue(world.SimMessage, c.id, uint64(d.Index), numbered)
		return proto.FreeOfRate(d, body)
	}
	return false
}

func (c *Conn) drop(kind guard.Kind, d *proto.Decl, body []byte) {
	c.Room.Debugger.Command(c.Peer, d, body, kind.String())
	c.Stats.CommandsDropped++
	c.Room.Stats.CommandsDropped++
}

// maySend goes by the server's declaration and the token alone.
func (c *Conn) maySend(d *proto.Decl) bool {
	if d.OwnerWritten {
		return true // the server chose the owner, and checks each write against that
	}
	return (d.Kind == proto.KindCommand || d.Kind == proto.KindRequest) && d.ToServer && c.Roles()&d.Roles != 0
}
