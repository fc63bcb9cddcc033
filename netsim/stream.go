package netsim

import (
	"cmp"
	"slices"
	"time"
)

// A stream models TCP's recovery: a first loss is repaired a little over a round
// trip later, and each further one after a timeout that doubles. All of a packet's
// tries are drawn when it is pushed.

const (
	minRTO     = 200 * time.Millisecond
	maxRetries = 15
)

// segment is the tries of one packet, in the caller's time.
type segment struct {
	ready   time.Duration // when it left the bottleneck
	first   time.Duration // later than that, if its tries began again behind another's
	rtt     time.Duration
	retries int
	arrives time.Duration // if nothing ahead of it holds it up
}

// try returns when the packet is sent for the nth time, from 0.
func (g *segment) try(n int) time.Duration {
	at, wait := g.first, g.rtt+max(g.rtt/4, 10*time.Millisecond)
	for range n {
		at, wait = at+wait, max(2*wait, minRTO+g.rtt)
	}
	return at
}

func (l *Link) pushStream(now time.Duration, s *Settings, packet []byte) {
	_, out := l.neck.pass(l.spec, l.cfg.Direction, now, len(packet))
	g := segment{ready: l.cfg.Start + out, first: l.cfg.Start + out, rtt: s.RTT}
	l.persist(&g, s, l.lose(s))
	l.lastDue = max(l.lastDue, g.arrives)
	l.flight.add(l.lastDue, packet, g)
}

// persist adds tries until one gets through, given whether the latest is lost.
func (l *Link) persist(g *segment, s *Settings, lost bool) {
	out := g.try(g.retries) - l.cfg.Start
	for g.retries < maxRetries && (lost || l.spec.Dark(out)) {
		l.stats.Resent++
		g.retries++
		out = g.try(g.retries) - l.cfg.Start
		lost = l.chance(l.spec.at(out).Loss)
	}
	g.arrives = l.cfg.Start + out + l.delay(s)
}

// replan draws again the tries that are still to come, under a new spec. Otherwise a
// moment of total loss would hold a stream up for hours. The oldest such packet keeps
// its backoff, and the rest follow as soon as it is through.
func (l *Link) replan(now time.Duration) {
	queue := l.flight.heap
	// A stream's packets are due in order, so this is still a heap.
	slices.SortFunc(queue, func(a, b *parcel) int { return cmp.Compare(a.order, b.order) })
	var resumed time.Duration
	oldest := true
	for i := range queue {
		g := &queue[i].segment
		if (g.retries > 0 || g.first > g.ready) && g.try(g.retries) > now {
			for g.retries > 0 && g.try(g.retries-1) > now {
				g.retries--
				l.stats.Resent--
			}
			if !oldest {
				g.first, g.retries = max(resumed, g.ready), 0
			}
			s := l.spec.at(g.try(g.retries) - now)
			if l.persist(g, s, l.chance(s.Loss)); oldest {
				resumed, oldest = g.try(g.retries), false
			}
		}
		if queue[i].due = g.arrives; i > 0 {
			queue[i].due = max(g.arrives, queue[i-1].due)
		}
		l.lastDue = queue[i].due
	}
}
