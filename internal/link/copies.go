package link

import (
	"bytes"
	"slices"
	"time"
)

// Insist covers the packets with messages that leave within insistTime, up to insistBytes. Each goes
// extraCopies more times, at least copyGap apart, since losses come in bursts.
const (
	insistTime  = 40 * time.Millisecond
	insistBytes = 16 << 10
	extraCopies = 2
	copyGap     = 5 * time.Millisecond
)

// copies are the packets that are sent again as they were. The peer drops all but the first to arrive.
type copies struct {
	until time.Duration
	room  int
	list  []packetCopy // soonest first
}

type packetCopy struct {
	data []byte
	due  time.Duration
	left int
}

// Insist sends the next few packets with messages several times over. It is for a handshake that
// a player is waiting on, where a loss would otherwise cost a timeout of a link that knows no round trip.
func (l *Link) Insist(now time.Duration) {
	l.copies.until, l.copies.room = now+insistTime, insistBytes
}

func (c *copies) keep(now time.Duration, packet []byte) {
	if len(packet) <= c.room && now <= c.until {
		c.room -= len(packet)
		c.list = append(c.list, packetCopy{bytes.Clone(packet), now + copyGap, extraCopies})
	}
}

func (l *Link) copyIsDue() bool {
	list := l.copies.list
	return len(list) > 0 && list[0].due <= l.now && len(list[0].data)+l.cfg.Overhead <= l.pacer.budgeted()
}

func (l *Link) appendCopy(dst []byte) []byte {
	c := &l.copies
	next := c.list[0]
	c.list = slices.Delete(c.list, 0, 1)
	if next.left > 1 {
		c.list = append(c.list, packetCopy{next.data, l.now + copyGap, next.left - 1})
	}
	l.pacer.charge(len(next.data)+l.cfg.Overhead, 0, 0)
	l.stats.Sent.add(len(next.data), 0, 0)
	return append(dst, next.data...)
}
