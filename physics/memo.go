package physics

import (
	"math"
	"slices"
)

// memo remembers recent solves. An island at rest is the same on every step, and a client's replay
// repeats most others. A solve depends on nothing else, so the memo changes no result.
type memo struct {
	entries []solution // by hash; a new one takes an old one's place
}

const (
	// memoEntries is room for some tens of islands on each tick of a replay.
	memoEntries = 1024
	// largestMoving bounds the memory: a larger island is kept only if it is at rest.
	largestMoving = 32
)

// settings is what a solve depends on besides its bodies.
type settings struct {
	dt         float64
	iterations int
	// An island in which nothing is faster than restSpeed stays where it is. With no impulses from the
	// last step to start from, a solve leaves a little of gravity over, and a stack would creep.
	restSpeed float64
}

// solution is an island before and after a solve.
type solution struct {
	hash uint64
	settings
	before   []state
	after    []motion
	contacts []Contact
	resting  bool
}

// place returns the entry that may hold an island's solution.
func (m *memo) place(hash uint64) *solution {
	if m.entries == nil {
		m.entries = make([]solution, memoEntries)
	}
	return &m.entries[hash>>32%memoEntries]
}

// answers reports whether s is the solution to another's problem.
func (s *solution) answers(other *solution) bool {
	return s.hash == other.hash && s.settings == other.settings && slices.Equal(s.before, other.before)
}

// keep makes s a copy of another, if that is worth its memory.
func (s *solution) keep(other *solution) {
	if len(other.before) > largestMoving && !other.resting {
		return
	}
	if cap(s.before) > 2*max(len(other.before), largestMoving) {
		*s = solution{}
	}
	*s = solution{
		hash:     other.hash,
		settings: other.settings,
		before:   append(s.before[:0], other.before...),
		after:    append(s.after[:0], other.after...),
		contacts: append(s.contacts[:0], other.contacts...),
		resting:  other.resting,
	}
}

// hashStates goes by the bits, so it also tells 0 from -0, which == does not.
func hashStates(states []state) (hash uint64) {
	for i := range states {
		m := &states[i].motion
		for _, v := range [...]float64{m.x, m.y, m.angle, m.vx, m.vy, m.spin} {
			hash = (hash ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
	}
	return hash * 0x9e3779b97f4a7c15
}
