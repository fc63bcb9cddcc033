package client

import (
	"bytes"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

const (
	// The server may emit a predicted effect this many ticks sooner, or, as for a rocket that a
	// late press fired, this many seconds later.
	effectEarlyTicks  = 3
	effectLateSeconds = 2
	// It may emit a press's effect for another press this close, as when a cooldown is a little off.
	otherPressSeconds = 0.05
	// A prediction is kept this long for its copy, which an outage may hold up.
	predictedEffectSeconds = 30
	maxPredictedEffects    = 1 << 14
	// Whole numbers below this are taken to name kinds of effect, and not to measure.
	effectKinds = 16
)

// effectMatcher pairs the effects that a client predicted, and so has shown, with the
// server's copies of them.
//
// Copies arrive in any order, and among effects that only the server emits. So one that is
// not exact holds its prediction only until a closer one comes, and is then shown after all.
type effectMatcher struct {
	predictions []predictedEffect // oldest first
	// forgotten is the newest tick of a prediction that was given up without its copy.
	forgotten uint64
	displaced codedEffect
	a, b      schema.Row
	reader    schema.Reader
}

type predictedEffect struct {
	codedEffect
	// earliest is the first tick that its copy can have.
	earliest uint64
	madeAt   time.Duration
	// anySource says that a crash may have undone its entity, which has another id if it is made again.
	anySource bool
	// holder is the closest of the server's effects so far, and gap how close that is.
	holder codedEffect
	gap    effectGap
}

// effectGap is how much two effects differ. Their values count before their ticks.
type effectGap struct {
	value float64
	ticks uint64
}

var unmatched = effectGap{value: math.Inf(1)}

func (g effectGap) less(other effectGap) bool {
	return g.value < other.value || g.value == other.value && g.ticks < other.ticks
}

// effectWindow is effectLateSeconds and otherPressSeconds in ticks.
type effectWindow struct{ late, otherPress uint64 }

// ticksTo returns how far from a prediction an effect is, and whether it could be its copy. That
// of a press could be on any tick, since the press may have run late.
func (p *predictedEffect) ticksTo(e *codedEffect, reach uint64, w effectWindow) (ticks uint64, near bool) {
	apart := func(a, b uint64) uint64 { return max(a, b) - min(a, b) }
	switch {
	case e.press == 0 || p.press == 0:
		return apart(p.tick, e.tick), reach >= p.earliest && e.tick <= p.tick+w.late
	case e.press == p.press:
		return 0, true
	}
	ticks = max(apart(p.pressTick, e.pressTick), 1)
	return ticks, ticks <= w.otherPress
}

func (m *effectMatcher) predict(e codedEffect, now time.Duration) {
	p := proto.Extend(&m.predictions)
	p.set(e)
	p.earliest = e.tick - min(e.tick, effectEarlyTicks)
	p.gap, p.madeAt, p.anySource = unmatched, now, false
}

// goBack follows a client that had run ahead to a tick. The server runs its presses from
// after that at once.
func (m *effectMatcher) goBack(tick uint64) {
	for i := range m.predictions {
		if p := &m.predictions[i]; p.tick > tick {
			p.earliest = 0
		}
	}
}

// doubtSources follows a crash.
func (m *effectMatcher) doubtSources() {
	for i := range m.predictions {
		m.predictions[i].anySource = true
	}
}

// match takes an effect from the server, and returns one that is to be shown, if any:
// that one, or another whose place it took. The result is valid until the next call.
func (m *effectMatcher) match(e codedEffect, w effectWindow) (_ codedEffect, show bool) {
	// One that loses its prediction may have any that the winner could have had instead.
	for reach := e.tick; ; reach = max(reach, e.tick) {
		p, gap := m.closest(&e, reach, w)
		if p == nil {
			maybeShown := e.hasSource && m.forgotten != 0 && e.tick <= m.forgotten+w.late
			return e, !maybeShown
		}
		held := p.gap != unmatched
		m.displaced.set(e)
		p.holder, m.displaced = m.displaced, p.holder
		p.gap = gap
		if !held {
			return codedEffect{}, false
		}
		e = m.displaced
	}
}

// closest returns the prediction that is most like an effect, of those that have no closer holder.
func (m *effectMatcher) closest(e *codedEffect, reach uint64, w effectWindow) (best *predictedEffect, least effectGap) {
	for i := range m.predictions {
		p := &m.predictions[i]
		if !p.settled() && p.decl == e.decl && p.tick == e.tick && (!e.hasSource || p.source == e.source) && bytes.Equal(p.body, e.body) {
			return p, effectGap{}
		}
	}
	// An effect with no source can be a copy too, of an entity that the client has just lost.
	// Nothing short of the same tick and value tells it from another player's.
	if !e.hasSource {
		return nil, unmatched
	}
	least = unmatched
	for i := range m.predictions {
		p := &m.predictions[i]
		if p.settled() || p.decl != e.decl || p.source != e.source && !p.anySource {
			continue
		}
		ticks, near := p.ticksTo(e, reach, w)
		if !near {
			continue
		}
		gap := effectGap{m.distance(e.decl.Schemas[0], p.body, e.body), ticks}
		if gap.less(least) && gap.less(p.gap) {
			best, least = p, gap
		}
	}
	return best, least
}

// settled reports that the exact copy has come.
func (p *predictedEffect) settled() bool { return p.gap == effectGap{} }

// distance adds up to 2 for each field in which two values differ. It is infinite if they
// are different effects: if a flag, a text or a kind differs.
func (m *effectMatcher) distance(s *schema.Schema, a, b []byte) (sum float64) {
	if bytes.Equal(a, b) {
		return 0
	}
	if !m.decode(s, a, &m.a) || !m.decode(s, b, &m.b) {
		return unmatched.value
	}
	cells := s.Cells()
	for i := range cells {
		cell := &cells[i]
		if cell.Server || m.a.Cells[i] == m.b.Cells[i] {
			continue
		}
		x, y := cell.Float(m.a.Cells[i]), cell.Float(m.b.Cells[i])
		size := max(math.Abs(x), math.Abs(y), 1)
		if counts := !cell.Kind.IsFloat() && !cell.Lerp; counts && size < effectKinds {
			return unmatched.value
		} else if counts {
			sum++ // an id or a serial that differs says more than any place
		}
		if share := math.Abs(x-y) / (2 * size); share < 1 {
			sum += share
		} else {
			sum++
		}
	}
	for i, blob := range s.Blobs() {
		if blob.Server || m.a.Blobs[i] == m.b.Blobs[i] {
			continue
		}
		if blob.Kind == schema.StringBlob {
			return unmatched.value
		}
		sum++
	}
	return sum
}

func (m *effectMatcher) decode(s *schema.Schema, body []byte, into *schema.Row) bool {
	m.reader.Reset(body)
	return s.Decode(&m.reader, into) == nil
}

// forget drops the predictions that are settled, from before both a tick and a time, or over the limit.
func (m *effectMatcher) forget(tick uint64, at time.Duration) {
	kept, over := 0, len(m.predictions)-maxPredictedEffects
	for i := range m.predictions {
		p := &m.predictions[i]
		if p.settled() || p.tick < tick && p.madeAt < at || i < over {
			if p.gap == unmatched {
				m.forgotten = max(m.forgotten, p.tick)
			}
			p.release()
			p.holder.release()
			continue
		}
		// Swapping keeps every slot's buffers for later effects.
		m.predictions[kept], *p = *p, m.predictions[kept]
		kept++
	}
	m.predictions = m.predictions[:kept]
}
