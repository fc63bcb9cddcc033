package guard

import (
	"strconv"
	"time"
)

// Action is what a [Policy] asks for after a violation.
type Action uint8

// The actions.
const (
	Ignore Action = iota
	Warn
	Kick
)

// String returns the action in lower case.
func (a Action) String() string {
	if a > Kick {
		return "action " + strconv.Itoa(int(a))
	}
	return [...]string{"ignore", "warn", "kick"}[a]
}

// Policy turns violations into strikes, which wear off. The zero value warns
// at 3 strikes and kicks at 10.
type Policy struct {
	WarnAt, KickAt float64
	// Forgive is the time in which one strike wears off. The default is 4 s.
	Forgive time.Duration
	// Spacing is the least time between two strikes of one kind, so that the
	// burst after a network stall counts once. It is also the least time
	// between the warning and the kick. The default is 500 ms.
	Spacing time.Duration
	// Weights replaces the strikes for a kind. The defaults are 3 for Forbidden and Malformed,
	// 2 for Teleport, 0.25 for FutureInput, 0 for ViewTime, which a slow link causes, and 1
	// for the rest. SuspectAim never counts.
	Weights map[Kind]float64
	// NeverKick stops at the warning.
	NeverKick bool
}

// defaultWeight returns the strikes for one violation. A kind weighs less the
// more easily a bad connection can cause it.
func defaultWeight(k Kind) float64 {
	switch k {
	case Forbidden, Malformed:
		return 3
	case Teleport:
		return 2
	case FutureInput:
		return 0.25
	case ViewTime, SuspectAim: // honest on a slow link, and honest when skilled
		return 0
	}
	return 1
}

func (p *Policy) weight(k Kind) float64 {
	if weight, ok := p.Weights[k]; ok && k != SuspectAim {
		return weight
	}
	return defaultWeight(k)
}

// Strikes is one player's record under a policy. The zero value is a clean
// record under the default policy.
type Strikes struct {
	Policy Policy

	level     float64
	at        time.Duration // when level was right
	counts    [kinds]uint64
	struck    [kinds]moment
	warned    moment
	condemned bool
}

// moment is a time that may not have come yet.
type moment struct {
	at  time.Duration
	set bool
}

// advance moves m forward to now and returns by how much. A time that is
// earlier than one already seen moves nothing.
func (m *moment) advance(now time.Duration) (passed time.Duration) {
	if m.set {
		if passed = now - m.at; passed <= 0 {
			return 0
		}
	}
	*m = moment{now, true}
	return passed
}

func (m moment) within(span, now time.Duration) bool { return m.set && now-m.at < span }

// Add records a violation and says what to do. Warn comes once, and again only
// after every strike has worn off. Kick comes only after a Warn, and from then
// on is the answer to everything.
func (s *Strikes) Add(now time.Duration, v Violation) Action {
	kind := v.Kind
	if kind >= kinds {
		kind = Other
	}
	s.counts[kind]++
	if s.condemned {
		return Kick
	}
	p := &s.Policy
	weight, spacing := p.weight(v.Kind), orDefault(p.Spacing, 500*time.Millisecond)
	if !(weight > 0) || s.struck[kind].within(spacing, now) {
		return Ignore
	}
	if s.level, s.at = s.Level(now), now; s.level == 0 {
		s.warned = moment{}
	}
	kickAt := orDefault(p.KickAt, max(10, p.WarnAt))
	s.level, s.struck[kind] = min(s.level+weight, kickAt), moment{now, true}
	switch {
	case !s.warned.set && s.level >= min(orDefault(p.WarnAt, 3), kickAt):
		s.warned = moment{now, true}
		return Warn
	case s.level >= kickAt && !p.NeverKick && !s.warned.within(spacing, now):
		s.condemned = true
		return Kick
	}
	return Ignore
}

// Level returns the strikes that have not worn off by now.
func (s *Strikes) Level(now time.Duration) float64 {
	worn := float64(max(now-s.at, 0)) / float64(orDefault(s.Policy.Forgive, 4*time.Second))
	return max(s.level-worn, 0)
}

// Count returns how many violations of a kind were added, strikes or not.
func (s *Strikes) Count(k Kind) uint64 {
	if k >= kinds {
		return 0
	}
	return s.counts[k]
}
