package tickwire

import (
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/wire"
)

const (
	// commandBacklog is how much of the room's CommandRate a client may send at once.
	commandBacklog = 11 * time.Second
	// mostHeldUp is the most messages that a delay can bunch: all that a send queue holds.
	mostHeldUp = link.DefaultQueueBytes / 32
	// maxFreeWriteBytes is the largest write that is not charged to the rate of commands.
	maxFreeWriteBytes = 8 << 10
	// clockSlack allows for a client's clock running fast.
	clockSlack = 1.05
)

// quota counts a client's messages against the room's limits. The client keeps one to
// refuse a Send, and the server keeps a more lenient one to report a client that does not.
type quota struct {
	all    guard.Limiter
	byType []guard.Limiter // by wire id
}

func newQuota(commandRate int, types []*declaration) quota {
	rate := float64(commandRate)
	q := quota{all: guard.Limiter{Rate: guard.Rate{PerSecond: rate, Burst: rate * commandBacklog.Seconds()}}}
	for _, d := range types {
		q.byType = append(q.byType, guard.Limiter{Rate: guard.Rate{PerSecond: d.rate, Burst: float64(d.burst)}})
	}
	return q
}

// allowDelays lets unused rate be spent later, from now on. A network can bunch messages
// only by holding them up, so an honest bunch fits what went unused before it.
func (q *quota) allowDelays(now time.Duration) {
	allow := func(l *guard.Limiter) {
		l.Rate = guard.Rate{PerSecond: l.Rate.PerSecond * clockSlack, Burst: l.Rate.Burst + mostHeldUp}
		l.AllowN(now, mostHeldUp)
	}
	allow(&q.all)
	for i := range q.byType {
		allow(&q.byType[i])
	}
}

// spend counts a message if it is within the limits and post succeeds.
func (q *quota) spend(now time.Duration, wireID int, post func() error) error {
	all, own := q.all, q.byType[wireID]
	switch {
	case !own.Allow(now):
		return fmt.Errorf("%w: its RateLimit is %v a second, with a burst of %v", ErrRateLimited, own.Rate.PerSecond, own.Rate.Burst)
	case !all.Allow(now):
		return fmt.Errorf("%w: the room's CommandRate is %v a second", ErrRateLimited, all.Rate.PerSecond)
	}
	if err := post(); err != nil {
		return err
	}
	q.all, q.byType[wireID] = all, own
	return nil
}

// write describes the limits, since the client's build may declare others.
func (q *quota) write(w *wire.Writer) {
	writeRate(w, q.all.Rate)
	w.WriteUvarint(uint64(len(q.byType)))
	for i := range q.byType {
		writeRate(w, q.byType[i].Rate)
	}
}

func readQuota(r *wire.Reader) (q quota) {
	q.all.Rate = readRate(r)
	for range min(r.ReadUvarint(), maxDeclarations) {
		q.byType = append(q.byType, guard.Limiter{Rate: readRate(r)})
	}
	return q
}

func writeRate(w *wire.Writer, rate guard.Rate) {
	w.WriteUvarint(uint64(rate.Burst))
	if rate.Burst > 0 {
		w.WriteBits(math.Float64bits(rate.PerSecond), 64)
	}
}

func readRate(r *wire.Reader) (rate guard.Rate) {
	rate.Burst = float64(r.ReadUvarint())
	if rate.Burst > 0 {
		rate.PerSecond = math.Float64frombits(r.ReadBits(64))
	}
	return rate
}

// freeOfRate reports whether a message is an owner's usual write, which no rate limits.
func freeOfRate(d *declaration, body []byte) bool {
	return d.ownerWritten && len(body) <= maxFreeWriteBytes
}
