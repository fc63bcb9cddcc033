package matchmaker

import (
	"cmp"
	"math"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

const (
	firstCooldown   = 30 * time.Second
	longestCooldown = 30 * time.Minute
	// forgivenAfter is how long a player must miss no match to start afresh.
	forgivenAfter = 24 * time.Hour
)

// startCooldown keeps a player who missed a match from the queues, twice as long each time.
func (t *txn) startCooldown(player string) {
	cooldown := firstCooldown
	if last := t.tx.Absences().Get(player); last != nil && t.now.Sub(last.Time) < forgivenAfter {
		cooldown = min(2*last.Until.Sub(last.Time), longestCooldown)
	}
	t.tx.Absences().Put(player, &store.Absence{Time: t.now, Until: t.now.Add(cooldown)})
	t.count("cooldown_started")
}

// queueAfter returns zero for a player who may queue now.
func (t *txn) queueAfter(player string) time.Time {
	if last := t.tx.Absences().Get(player); last != nil && last.Until.After(t.now) {
		return last.Until
	}
	return time.Time{}
}

func (t *txn) checkCooldown(p match.Player) error {
	until := t.queueAfter(p.ID)
	if until.IsZero() {
		return nil
	}
	seconds := math.Ceil(until.Sub(t.now).Seconds())
	return refuse(match.ErrCooldown, "%s did not turn up for a match, and can queue again in %.0f s", cmp.Or(p.Name, p.ID), seconds)
}
