// Package queue forms fair matches from waiting tickets. It is pure: it has no
// clock, storage or randomness, and the same tickets give the same matches.
package queue

import (
	"cmp"
	"time"
)

// Ticket is a player, or a party that must share a team, waiting for a match.
type Ticket struct {
	ID string
	// Players names the members of the party.
	Players []string
	// Rating is the party's mean rating.
	Rating float64
	Wait   time.Duration
	// Pings holds the round trip to each region, for a party its worst. A
	// ticket with none can play anywhere; one with some, only in those.
	Pings map[string]time.Duration
	// Pool keeps tickets apart, as by game version: a match has only one.
	Pool string
	// Attributes are for a custom Quality.
	Attributes map[string]string
}

// Pairing is two tickets that might share a match, on either side.
type Pairing struct {
	A, B      *Ticket
	Region    string
	RatingGap float64
	// Wait is that of the ticket that the match is being built around, which
	// is usually its oldest.
	Wait time.Duration
}

// Rules say what makes a match. The zero value is a duel.
type Rules struct {
	// Teams and TeamSize default to 2 and 1. A free-for-all has teams of 1.
	Teams, TeamSize int
	// MaxGap and MaxWait scale the terms of DefaultQuality. The defaults are 400
	// points and 60 s. They are not hard limits.
	MaxGap  float64
	MaxWait time.Duration
	// MaxPingGap says how much worse than its best region a ticket accepts: half
	// of it at once, and one more of it for each MaxWait. The default is 100 ms.
	MaxPingGap time.Duration
	// MaxPing, if set, is a hard limit on a player's ping to the match.
	MaxPing time.Duration
	// MinQuality is what every pairing in a match must reach. The default is
	// 0.8, and a negative value accepts anything.
	MinQuality float64
	// Quality replaces DefaultQuality. It must not keep the tickets.
	Quality func(Pairing) float64
	// Window is how many tickets of each party size, nearest by rating, are
	// considered beyond those that a match could hold. The default is 16. Raise
	// it if Quality refuses most pairings for reasons other than rating.
	Window int
}

// WithDefaults returns the rules with each zero field filled in.
func (r Rules) WithDefaults() Rules {
	r.Teams, r.TeamSize = cmp.Or(r.Teams, 2), cmp.Or(r.TeamSize, 1)
	r.MaxGap = cmp.Or(r.MaxGap, 400)
	r.MaxPingGap = cmp.Or(r.MaxPingGap, 100*time.Millisecond)
	r.MaxWait = cmp.Or(r.MaxWait, time.Minute)
	r.MinQuality = cmp.Or(r.MinQuality, 0.8)
	r.Window = cmp.Or(r.Window, 16)
	return r
}

// DefaultQuality scores a pairing from 0 to 1. A gap in rating lowers it and
// waiting raises it, so every ticket finds a match in the end. Pings have no part:
// they are the client's word, by which friends could pick each other out.
//
// The score is 1 − 0.5 × gap / MaxGap + 0.2 × Wait / MaxWait, kept within 0 and 1.
func (r Rules) DefaultQuality(p Pairing) float64 {
	r = r.WithDefaults()
	return r.defaultQuality(&p)
}

func (r *Rules) defaultQuality(p *Pairing) float64 {
	// The conversions keep processors with a fused multiply-add in agreement.
	q := 1 - float64(0.5*(p.RatingGap/r.MaxGap)) + float64(0.2*(float64(p.Wait)/float64(r.MaxWait)))
	return min(max(q, 0), 1)
}

// reach is how much worse than its best region a ticket will accept. Without
// it, two players far from each other would meet at once in a region that is
// equally bad for both.
func (r *Rules) reach(wait time.Duration) time.Duration {
	return time.Duration(min(float64(r.MaxPingGap)*(0.5+float64(wait)/float64(r.MaxWait)), float64(time.Hour)))
}

// Vacancy is a running match that wants replacements.
type Vacancy struct {
	// Match stands for the match in each Pairing: its ID, mean rating and pool,
	// and how long it has been short. Its Players are all who have been in it,
	// and none of them is offered it again.
	Match  Ticket
	Region string
	// Open counts the free places in each team.
	Open []int
}

// Match is a group of tickets that can play together.
type Match struct {
	// Teams holds the tickets, as pointers into the slice that was searched.
	Teams  [][]*Ticket
	Region string
	// Fills is set when the tickets are replacements, and may not fill every place.
	Fills *Vacancy
}
