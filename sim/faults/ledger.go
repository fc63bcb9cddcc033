package faults

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/inspect"
)

// ledger holds the messages that one end has sent and the other has yet to take.
type ledger struct {
	channels []*channelLedger // in order of first use
	seed     maphash.Seed
}

type channelLedger struct {
	number   int
	delivery inspect.Delivery
	waiting  []letter
	// loose has the unreliable messages, most of which may never come.
	loose   map[uint64]int
	takenAt time.Duration
}

type letter struct {
	sum  uint64
	name string
	at   time.Duration
}

func (l *ledger) channel(m *inspect.Message) *channelLedger {
	for _, c := range l.channels {
		if c.number == m.Channel {
			return c
		}
	}
	if l.channels == nil {
		l.seed = maphash.MakeSeed()
	}
	c := &channelLedger{number: m.Channel, delivery: m.Delivery, loose: map[uint64]int{}}
	l.channels = append(l.channels, c)
	return c
}

// note records a message that was sent, or checks one that was taken.
func (l *ledger) note(m *inspect.Message, now time.Duration) error {
	c := l.channel(m)
	sum := maphash.Bytes(l.seed, m.Body) ^ maphash.String(l.seed, m.Name)*3
	switch {
	case m.Sent && c.delivery == inspect.Unreliable:
		c.loose[sum]++
		return nil
	case m.Sent:
		c.waiting = append(c.waiting, letter{sum, m.Name, now})
		return nil
	case c.loose[sum] > 1:
		c.loose[sum]--
		return nil
	case c.loose[sum] == 1:
		delete(c.loose, sum)
		return nil
	}
	c.takenAt = now
	switch i := slices.IndexFunc(c.waiting, func(w letter) bool { return w.sum == sum }); {
	case i < 0 && c.delivery == inspect.Sequenced:
		return fmt.Errorf("%q arrived twice, after a newer one, or without being sent", m.Name)
	case i < 0:
		return fmt.Errorf("%q arrived twice, or without being sent", m.Name)
	case i > 0 && c.delivery == inspect.Ordered:
		return fmt.Errorf("%q overtook %d earlier messages, the first a %q from %v", m.Name, i, c.waiting[0].name, c.waiting[0].at)
	case c.delivery == inspect.Unordered:
		c.waiting = slices.Delete(c.waiting, i, i+1)
	default:
		c.waiting = c.waiting[i+1:]
	}
	return nil
}

// overdue reports a reliable message from before sentBy that has not arrived, on a
// channel that has delivered nothing since idleSince.
func (l *ledger) overdue(sentBy, idleSince time.Duration) error {
	for _, c := range l.channels {
		if c.delivery <= inspect.Unordered && len(c.waiting) > 0 && c.waiting[0].at < sentBy && c.takenAt <= idleSince {
			return fmt.Errorf("%q, sent at %v, has not arrived", c.waiting[0].name, c.waiting[0].at)
		}
	}
	return nil
}
