package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/guard"
)

const (
	// maxMessagesPerBeat bounds the time that one client can take from a tick.
	maxMessagesPerBeat = 256
	// floodTime is how long a client may stay over CommandRate before it is reported.
	floodTime = 10 * time.Second
	// longestDelay is how much of a rate a client may leave unused and send later, without blame.
	longestDelay = 30 * time.Second
)

// commandLimits is how much a client has been sending.
type commandLimits struct {
	since  time.Duration // when the session opened
	all    meter
	byType map[*declaration]*meter
	// paid says that the next message has been charged for already.
	paid bool
	// flooded is for how long there has been a backlog, not counting the room's stalls.
	flooded time.Duration
}

// meter holds a client to a rate, and tells a flood from a backlog. A network can bunch
// messages only by holding them up, so an honest bunch fits what went unused before it.
type meter struct {
	// allowed decides what the game is given, and unused what the sender is blamed for.
	allowed, unused guard.Limiter
}

func newMeter(since time.Duration, perSecond, burst float64) meter {
	saved := perSecond * longestDelay.Seconds()
	m := meter{
		allowed: guard.Limiter{Rate: guard.Rate{PerSecond: perSecond, Burst: burst}},
		unused:  guard.Limiter{Rate: guard.Rate{PerSecond: perSecond, Burst: burst + saved}},
	}
	m.unused.AllowN(since, saved) // nothing is held up from before the session
	return m
}

// takeMessages queues the client's messages for the simulation, as far as the limits
// allow. The rest stay in the link, which in the end stops acknowledging them, so
// nothing reliable is lost to the overall limit.
func (c *connection) takeMessages() {
	now, limits := c.room.now, &c.limits
	for range max(maxMessagesPerBeat, c.room.config.CommandRate/c.room.config.TickRate+1) {
		if !limits.paid {
			if limits.paid = limits.all.allowed.Allow(now); !limits.paid {
				break
			}
			limits.all.unused.Allow(now)
		}
		_, message, ok := c.link.Next()
		if !ok {
			limits.flooded = 0
			return
		}
		limits.paid = c.takeMessage(splitMessage(message))
	}
	c.stats.Throttled++
	limits.flooded += time.Duration(float64(c.room.interval()) / max(c.room.scale, 1)) // a fast room has more beats
	if limits.flooded > floodTime && !c.delayExplainsBacklog() {
		c.violate(guard.RateExceeded, "commands")
	}
}

// delayExplainsBacklog reports whether the waiting messages could have been sent within
// CommandRate. From a sender near that rate, they take far longer to clear than the delay.
func (c *connection) delayExplainsBacklog() bool {
	waiting, crowded := c.link.Waiting()
	unused := c.limits.all.unused // a copy, as they are charged when they are taken
	return !crowded && unused.AllowN(c.room.now, float64(waiting))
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
	case !c.withinRate(d):
		c.drop(guard.RateExceeded, d, body)
	default:
		c.room.observer.noteCommand(c.peer, d, body, "")
		c.room.queue.add(happenedMessage, c.stay, uint64(d.index), body)
		return d.ownerWritten && len(body) <= maxFreeWriteBytes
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

// withinRate charges a message to its RateLimit, and reports an excess that no delay explains.
func (c *connection) withinRate(d *declaration) bool {
	if d.rate == 0 {
		return true
	}
	l, now := &c.limits, c.room.now
	if l.byType[d] == nil {
		if l.byType == nil {
			l.byType = map[*declaration]*meter{}
		}
		l.byType[d] = new(newMeter(l.since, d.rate, float64(d.burst)))
	}
	m := l.byType[d]
	allowed, explained := m.allowed.Allow(now), m.unused.Allow(now)
	if !allowed && !explained && c.hitches.steady {
		c.violate(guard.RateExceeded, d.name)
	}
	return allowed
}

// maxFreeWriteBytes is the largest write that is not charged to the rate of commands.
const maxFreeWriteBytes = 8 << 10
