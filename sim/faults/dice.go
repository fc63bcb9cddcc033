package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

// dice draws what both ways to play have in common.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(d.Int64N(int64(most-least)))).Round(time.Millisecond)
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// length is sometimes long enough for 16-bit counts of frames to wrap at 60 Hz.
func (d dice) length() time.Duration {
	if d.oneIn(80) {
		return d.between(20*time.Minute, 25*time.Minute)
	}
	return d.between(time.Minute, 5*time.Minute)
}

// gap is the mean time between one machine's faults, from a storm to a quiet day.
func (d dice) gap() time.Duration { return pick[time.Duration](d, 6, 15, 30, 60, 120) * time.Second }

// outage is a length of time on either side of the timeouts.
func (d dice) outage() time.Duration {
	return d.between(20*time.Millisecond, pick[time.Duration](d, 1, 1, 3, 7, 15, 40)*time.Second)
}

func (d dice) drift() float64 { return (2*d.Float64() - 1) * pick(d, 0, 1e-4, 1e-4, 1e-3, 1e-2) }

// frameRate is below, at or above a tick rate, and seldom a multiple of it.
func (d dice) frameRate(tickRate int) float64 {
	return max(float64(tickRate)*pick(d, 0.5, 0.77, 1, 1, 1, 1, 1, 1, 1.2, 2.4), 8)
}

// nearWrap returns a count that passes a power of two within about soon steps, or else 0.
func (d dice) nearWrap(soon uint64) uint64 {
	if d.oneIn(4) {
		return 0
	}
	return 1<<pick(d, 15, 16, 16, 16, 24, 31, 32, 32) - 1 - d.Uint64N(soon)
}

// cleanLinks only delay.
var cleanLinks = []string{"rtt=4ms", "rtt=70ms", "rtt=250ms"}

// throughput is the bytes of large state a second that a link from dice.link must carry, at any tick
// rate. A room sends once a tick, so at a low rate it can fill a short queue only that often.
func throughput(link string) int {
	net := netsim.MustParse(link).At(0)
	bytes := 200 << 10
	switch {
	case net.Loss >= 0.1 || net.Jitter > 40*time.Millisecond:
		bytes = 8 << 10
	case net.Loss > 0 || net.Jitter > 0:
		bytes = 40 << 10
	}
	if net.Rate > 0 {
		return min(bytes, int(net.Rate/8/5))
	}
	return bytes
}

// link returns a network on which a game can be played, however badly.
func (d dice) link() string {
	if d.oneIn(4) {
		return pick(d, cleanLinks...)
	}
	if d.oneIn(3) {
		return pick(d, "lan", "wifi", "mobile", "awful", "rtt=100ms,jitter=10ms,loss=5%")
	}
	rtt := 1 + d.IntN(pick(d, 40, 150, 400))
	spec := fmt.Sprintf("rtt=%dms,jitter=%dms,loss=%d%%,burst=%d,dup=%d%%,reorder=%d%%", rtt, d.IntN(1+rtt/pick(d, 3, 10)),
		pick(d, 0, 1, 2, 5, 10, 20), pick(d, 1, 1, 2, 3), pick(d, 0, 0, 1, 10), pick(d, 0, 0, 1, 10))
	if d.oneIn(8) {
		spec += fmt.Sprintf(",rate=%dkbit,queue=%dms", pick(d, 256, 512, 2000), pick(d, 50, 200, 500))
	}
	return spec
}

// harshLink returns a network that is close to an outage.
func (d dice) harshLink() string {
	return pick(d, "rtt=200ms,loss=60%,burst=4", "rtt=1500ms,jitter=300ms", "rtt=80ms,rate=16kbit,queue=2s",
		"rtt=600ms,jitter=300ms,dup=50%,reorder=50%", "rtt=60ms,mtu=200")
}

// goodLink is every machine's network once the faults are over.
var goodLink = netsim.MustParse("rtt=40ms,jitter=2ms,loss=1%")

// trouble is the latest stretch of faults that a machine has had.
type trouble struct {
	// until is when it last could not play properly, or will again be able to.
	until time.Duration
	// cutFrom and cutUntil span its latest outages, with the recoveries between them.
	cutFrom, cutUntil time.Duration
	wasCut            bool
	// earlier has the spans before that one. A later fault must not hide them.
	earlier []outageSpan
}

// outageSpan is a run of outages: how long it was, and when the machine could play again.
type outageSpan struct{ length, until time.Duration }

func (s outageSpan) explains(now, silence time.Duration) bool {
	return s.length >= silence && now <= s.until+silence+patience
}

func (t *trouble) latest() outageSpan { return outageSpan{t.cutUntil + recovery - t.cutFrom, t.until} }

// recovery is how long a connection may stay silent after its network is back.
const recovery = 8 * time.Second

func (t *trouble) disturb(now, d time.Duration) { t.until = max(t.until, now+d) }

func (t *trouble) cut(now, d time.Duration) {
	if !t.wasCut || now > t.cutUntil+recovery {
		if t.wasCut {
			t.earlier = append(slices.Clip(t.earlier), t.latest())
		}
		t.cutFrom = now
	}
	t.wasCut, t.cutUntil = true, max(t.cutUntil, now+d)
	t.disturb(now, d+recovery)
}

// explains reports whether a silence of some length may have just ended a connection.
func (t *trouble) explains(now, silence time.Duration) bool {
	explains := func(s outageSpan) bool { return s.explains(now, silence) }
	return t.wasCut && explains(t.latest()) || slices.ContainsFunc(t.earlier, explains)
}

func (t *trouble) healthy(now time.Duration) bool { return now >= t.until+patience }
