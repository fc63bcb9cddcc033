package udp

import "time"

const (
	// restTime is how long a busy reader lets datagrams gather.
	restTime = time.Millisecond
	// A socket is busy between these rates, in datagrams a second. Below them a rest
	// saves little. Above them batches fill anyway, and a rest could overrun the buffer.
	busyRate, floodRate = 4_000, 100_000
	rateWindow          = 50 * time.Millisecond
)

// pace decides when a reader rests.
type pace struct {
	busy, drained bool
	since         time.Duration
	count         int
}

func (p *pace) note(datagrams int, drained bool) { p.count, p.drained = p.count+datagrams, drained }

func (p *pace) shouldRest(now time.Duration) bool {
	if elapsed := now - p.since; elapsed >= rateWindow {
		rate := float64(p.count) / elapsed.Seconds()
		p.busy, p.since, p.count = rate >= busyRate && rate < floodRate, now, 0
	}
	return p.busy && p.drained
}
