package client

import (
	"bytes"
	"math"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

const (
	// The server may emit a predicted effect this many ticks sooner, or, as for a press
	// that came late, this many seconds later.
	effectEarlyTicks  = 3
	effectLateSeconds = 2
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

func (m *effectMatcher) predict(e codedEffect) {
	p := proto.Extend(&m.predictions)
	p.set(e)
	p.earliest = e.tick - min(e.tick, effectEarlyTicks)
	p.gap = unmatched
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

// match takes an effect from the server, and returns one that is to be shown, if any:
// that one, or another whose place it took. The result is valid until the next call.
func (m *effectMatcher) match(e codedEffect, lateTicks uint64) (_ codedEffect, show bool) {
	// One that loses its prediction may have any that the winner could have had instead.
	for reach := e.tick; ; reach = max(reach, e.tick) {
		p, gap := m.closest(&e, reach, lateTicks)
		if p == nil {
			maybeShown := e.hasSource && m.forgotten != 0 && e.tick <= m.forgotten+lateTicks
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
func (m *effectMatcher) closest(e *codedEffect, reach, lateTicks uint64) (best *predictedEffect, least effectGap) {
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
		if p.settled() || p.decl != e.decl || p.source != e.source || reach < p.earliest || e.tick > p.tick+lateTicks {
			continue
		}
		gap := effectGap{m.distance(e.decl.Schemas[0], p.body, e.body), max(p.tick, e.tick) - min(p.tick, e.tick)}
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

// forget drops the predictions that are settled, from before a tick, or over the limit.
func (m *effectMatcher) forget(before uint64) {
	kept, over := 0, len(m.predictions)-maxPredictedEffects
	for i := range m.predictions {
		p := &m.predictions[i]
		if p.settled() || p.tick < before || i < over {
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
