package guard

import (
	"math"
	"time"
)

// Vec is a position or a direction. A game in 2D leaves the last number 0.
type Vec = [3]float64

// Response is what a check does with a move that fails it.
type Response uint8

// The responses. The zero value is the check's own default.
const (
	Clamp  Response = iota + 1 // go as far towards the claim as is allowed
	Reject                     // stay put
)

// MoveRules limits the positions that a client may claim.
type MoveRules struct {
	// Speed is the fastest honest movement, in units a second. At 0 nothing
	// may move.
	Speed float64
	// Tolerance is the share by which Speed may be exceeded. The default is
	// 0.1, and a negative value is none.
	Tolerance float64
	// Slack is a distance that absorbs rounding: give it twice the step of
	// quantised positions. It is lent, so it adds nothing to the speed.
	Slack float64
	// Jump is the longest single move, however much time it took. The default
	// is the distance covered at Speed in twice the Backlog.
	Jump float64
	// Backlog is as for [Pace]. It bounds what saving up can gain.
	Backlog time.Duration
	// OnSpeed defaults to Clamp, and OnTeleport to Reject.
	OnSpeed, OnTeleport Response
}

// Move is the verdict on a claimed position.
type Move struct {
	// Position is where the entity now is. If Corrected, tell the client.
	Position  Vec
	Corrected bool
	// Violated says whether Violation is set. A move can be corrected without
	// blame, when it was sent before the client heard of a Place.
	Violated  bool
	Violation Violation
}

// placeGrace is how long moves from before a Place may keep arriving.
const placeGrace = 2 * time.Second

// Mover checks the movement of one entity whose client reports its position.
// Its Rules may be changed at any time, as for a sprint.
//
// Over any period, it lets a player cover what Speed and its Tolerance would in that period
// plus one Backlog, with 0.1% more for clock drift. Unlike a room, it reports whatever is
// delayed by more than that.
type Mover struct {
	Rules MoveRules

	position Vec
	pace     Pace
	borrowed float64 // of the slack
	bonus    float64
	placed   moment
}

// NewMover returns a Mover for an entity at start.
func NewMover(rules MoveRules, start Vec) *Mover { return &Mover{Rules: rules, position: start} }

// Position returns the last position accepted.
func (m *Mover) Position() Vec { return m.position }

// Place moves the entity on the server's authority, as for a respawn. Until the
// client follows, for up to 2 s, its moves are rejected without blame.
func (m *Mover) Place(now time.Duration, position Vec) {
	m.position, m.bonus, m.placed = position, 0, moment{now, true}
}

// Grant allows an extra distance, as for a knock-back or a dash. It lasts
// until it is used or another Grant replaces it.
func (m *Mover) Grant(distance float64) { m.bonus = orDefault(distance, 0) }

// Check judges a position that arrived at now, with no time of its own. A
// client that stood still can then cover a Backlog's distance in one move;
// CheckTimed is stricter.
func (m *Mover) Check(now time.Duration, to Vec) Move {
	m.pace.Backlog = m.Rules.Backlog
	available := m.pace.available(now)
	move, used := m.judge(now, to, available, available)
	m.pace.Take(now, used)
	return move
}

// CheckTimed judges a position that the client says it reached in elapsed
// since its last. The move must fit that time, and the times must fit the
// server's clock.
func (m *Mover) CheckTimed(now, elapsed time.Duration, to Vec) Move {
	m.pace.Backlog = m.Rules.Backlog
	move, _ := m.judge(now, to, m.pace.Take(now, elapsed), elapsed)
	return move
}

// judge also returns how much of the granted time the move needed.
func (m *Mover) judge(now time.Duration, to Vec, granted, claimed time.Duration) (move Move, used time.Duration) {
	rules := &m.Rules
	speed := rules.topSpeed()
	earned := float64(speed * granted.Seconds())
	slack := orDefault(rules.Slack, 0)
	allowed := earned + m.bonus + max(slack-m.borrowed, 0)
	jump := orDefault(rules.Jump, float64(2*rules.Speed*orDefault(rules.Backlog, defaultBacklog).Seconds())) + m.bonus + slack

	distance := length(minus(to, m.position))
	v, reject := Violation{Kind: Speed, Amount: distance, Limit: allowed}, rules.OnSpeed == Reject
	switch {
	case !(distance <= math.MaxFloat64):
		v, reject = Violation{Kind: Malformed, Detail: "position is not a finite number"}, true
	case distance > jump:
		v.Kind, v.Limit, reject = Teleport, jump, rules.OnTeleport != Clamp
	case distance <= allowed*(1+1e-6):
		m.position, m.placed = to, moment{}
		return Move{Position: to}, m.spend(distance, earned, granted)
	case distance <= float64(speed*claimed.Seconds()):
		v = Violation{Kind: FastClock, Amount: claimed.Seconds(), Limit: granted.Seconds()}
	}
	if m.placed.within(placeGrace, now) && v.Kind != Malformed {
		return Move{Position: m.position, Corrected: true}, 0
	}
	if !reject {
		reach := min(allowed, jump, distance)
		for i, d := range minus(to, m.position) {
			m.position[i] += float64(d / distance * reach)
		}
		used = m.spend(reach, earned, granted)
	}
	return Move{Position: m.position, Corrected: true, Violated: true, Violation: v}, used
}

func (r *MoveRules) topSpeed() float64 {
	tolerance := r.Tolerance
	if tolerance == 0 {
		tolerance = 0.1
	}
	return orDefault(r.Speed, 0) * (1 + orDefault(tolerance, 0))
}

// spend pays for a distance: from time first, then the bonus, then the slack.
// Time that is left over repays the slack.
func (m *Mover) spend(distance, earned float64, granted time.Duration) (used time.Duration) {
	fromBonus := min(max(distance-earned, 0), m.bonus)
	m.bonus -= fromBonus
	due := distance - fromBonus + m.borrowed
	if m.borrowed = max(due-earned, 0); due >= earned {
		return granted
	}
	return time.Duration(math.Ceil(float64(granted) * due / earned))
}

func minus(a, b Vec) Vec { return Vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// length rounds each product, so that every processor gives the same verdict.
func length(v Vec) float64 {
	return math.Sqrt(float64(v[0]*v[0]) + float64(v[1]*v[1]) + float64(v[2]*v[2]))
}
