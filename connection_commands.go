package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/guard"
)

const (
	// maxMessagesPerBeat bounds the time that one client can take from a tick.
	maxMessagesPerBeat = 256
	// floodTime is how long a client may stay over CommandRate before it is reported.
	// An honest backlog is gone sooner.
	floodTime = 10 * time.Second
)

// commandLimits is how much a client has been sending.
type commandLimits struct {
	all    guard.Limiter
	byType map[*declaration]*guard.Limiter
	// paid says that the next message has been charged for already.
	paid bool
	// flooded is for how long there has been a backlog, not counting the room's stalls.
	flooded time.Duration
}

// takeMessages queues the client's messages for the simulation, as far as the limits
// allow. The rest stay in the link, which in the end stops acknowledging them, so
// nothing reliable is lost to the overall limit.
func (c *connection) takeMessages() {
	now, limits := c.room.now, &c.limits
	for range max(maxMessagesPerBeat, c.room.config.CommandRate/c.room.config.TickRate+1) {
		if limits.paid = limits.paid || limits.all.Allow(now); !limits.paid {
			break
		}
		_, message, ok := c.link.Next()
		if !ok {
			limits.flooded = 0
			return
		}
		limits.paid = c.takeMessage(splitMessage(message))
	}
	c.stats.Throttled++
	if limits.flooded += c.room.interval(); limits.flooded > floodTime {
		c.violate(guard.RateExceeded, "commands")
	}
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
	case len(body) > maxMessageHeader+d.schemas[0].MaxBits()/8:
		// Padding would pass the decoder, and fill the recording.
		c.room.stats.Malformed++
		c.violate(guard.Malformed, d.name)
	case !c.limits.allow(d, c.room.now):
		c.drop(guard.RateExceeded, d, body)
	default:
		c.room.observer.noteCommand(c.peer, d, body, "")
		c.room.queue.add(happenedMessage, c.stay, uint64(d.index), body)
		return d.ownerWritten && len(body) <= maxEffectBytes
	}
	return false
}

func (c *connection) drop(kind guard.Kind, d *declaration, body []byte) {
	c.room.observer.noteCommand(c.peer, d, body, kind.String())
	c.stats.CommandsDropped++
	c.room.stats.CommandsDropped++
	if kind != guard.RateExceeded || c.hitches.steady {
		c.violate(kind, d.name)
	}
}

// maySend goes by the server's declaration and the token alone.
func (c *connection) maySend(d *declaration) bool {
	if d.ownerWritten {
		return true // the server chose the owner, and checks each write against that
	}
	return (d.kind == kindCommand || d.kind == kindRequest) && d.toServer && c.roles()&d.roles != 0
}

func (l *commandLimits) allow(d *declaration, now time.Duration) bool {
	if d.rate == 0 {
		return true
	}
	if l.byType[d] == nil {
		if l.byType == nil {
			l.byType = map[*declaration]*guard.Limiter{}
		}
		l.byType[d] = &guard.Limiter{Rate: guard.Rate{PerSecond: d.rate, Burst: float64(d.burst)}}
	}
	return l.byType[d].Allow(now)
}
