package guard

import "time"

// defaultBacklog is how far a client may fall behind and still catch up.
const defaultBacklog = 500 * time.Millisecond

// Pace keeps a client from playing more time than has passed, whether it runs
// its clock fast or holds inputs back to send them together. Over any period,
// it grants that period, a thousandth more for clock drift, and Backlog.
type Pace struct {
	// Backlog must cover the link's jitter plus the time between two messages.
	// The default is 500 ms.
	Backlog time.Duration

	owed time.Duration
	last moment
}

// available returns the most that Take would grant at now.
func (p *Pace) available(now time.Duration) time.Duration {
	passed := p.last.advance(now)
	p.owed = max(p.owed-passed-passed/1000, 0)
	return max(orDefault(p.Backlog, defaultBacklog)-p.owed, 0)
}

// Take returns how much of the time that a message claims may be simulated.
func (p *Pace) Take(now, claimed time.Duration) (granted time.Duration) {
	granted = min(max(claimed, 0), p.available(now))
	p.owed += granted
	return granted
}

// Allow takes one whole step, such as an input's tick, if there is time for
// it, and reports whether there was.
func (p *Pace) Allow(now, step time.Duration) bool {
	return step <= p.available(now) && p.Take(now, step) == step
}
