package proto

import (
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/schema"
)

const (
	// commandBacklog is how much of the room's CommandRate a client may send at once.
	commandBacklog = 11 * time.Second
	// MostHeldUp is the most messages that a delay can bunch: all that a send queue holds.
	MostHeldUp = link.DefaultQueueBytes / 32
	// maxFreeWriteBytes is the largest write that is not charged to the rate of commands.
	maxFreeWriteBytes = 8 << 10
	// clockSlack allows for a client's clock running fast.
	clockSlack = 1.05
)

// Quota counts a client's messages against the room's limits. The client keeps one to
// refuse a Send, and the server keeps a more lenient one to report a client that does not.
type Quota struct {
	All    guard.Limiter
	ByType []guard.Limiter // by wire id
}

// NewQuota returns the limits for a connection's types.
func NewQuota(commandRate int, types []*Decl) Quota {
	rate := float64(commandRate)
	q := Quota{All: guard.Limiter{Rate: guard.Rate{PerSecond: rate, Burst: rate * commandBacklog.Seconds()}}}
	for _, d := range types {
		q.ByType = append(q.ByType, guard.Limiter{Rate: guard.Rate{PerSecond: d.Rate, Burst: float64(d.Burst)}})
	}
	return q
}

// AllowDelays lets unused rate be spent later, from now on. A network can bunch messages
// only by holding them up, so an honest bunch fits what went unused before it. A client that
// follows a restored room may have a bunch already.
func (q *Quota) AllowDelays(now time.Duration, bunched bool) {
	allow := func(l *guard.Limiter) {
		l.Rate = guard.Rate{PerSecond: l.Rate.PerSecond * clockSlack, Burst: l.Rate.Burst + MostHeldUp}
		if !bunched {
			l.AllowN(now, MostHeldUp)
		}
	}
	allow(&q.All)
	for i := range q.ByType {
		allow(&q.ByType[i])
	}
}

// Spend counts a message if it is within the limits and post succeeds.
func (q *Quota) Spend(now time.Duration, wireID int, post func() error) error {
	all, own := q.All, q.ByType[wireID]
	switch {
	case !own.Allow(now):
		return fmt.Errorf("%w: its RateLimit is %v a second, with a burst of %v", ErrRateLimited, own.Rate.PerSecond, own.Rate.Burst)
	case !all.Allow(now):
		return fmt.Errorf("%w: the room's CommandRate is %v a second", ErrRateLimited, all.Rate.PerSecond)
	}
	if err := post(); err != nil {
		return err
	}
	q.All, q.ByType[wireID] = all, own
	return nil
}

// write describes the limits, since the client's build may declare others.
func (q *Quota) write(w *schema.Writer) {
	writeRate(w, q.All.Rate)
	w.WriteUvarint(uint64(len(q.ByType)))
	for i := range q.ByType {
		writeRate(w, q.ByType[i].Rate)
	}
}

func readQuota(r *schema.Reader) (q Quota) {
	q.All.Rate = readRate(r)
	for range min(r.ReadUvarint(), maxDeclarations) {
		q.ByType = append(q.ByType, guard.Limiter{Rate: readRate(r)})
	}
	return q
}

func writeRate(w *schema.Writer, rate guard.Rate) {
	w.WriteUvarint(uint64(rate.Burst))
	if rate.Burst > 0 {
		w.WriteBits(math.Float64bits(rate.PerSecond), 64)
	}
}

func readRate(r *schema.Reader) (rate guard.Rate) {
	rate.Burst = float64(r.ReadUvarint())
	if rate.Burst > 0 {
		rate.PerSecond = math.Float64frombits(r.ReadBits(64))
	}
	return rate
}

// FreeOfRate reports whether a message is an owner's usual write, which no rate limits.
func FreeOfRate(d *Decl, body []byte) bool {
	return d.OwnerWritten && len(body) <= maxFreeWriteBytes
}
