package faults

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// truth is what a room's entities have been, and who might see them. It is taken from
// the game's own values, and owes nothing to the code that replicates them.
type truth struct {
	byID       map[uint64]*life
	live, dead []*life
	tick       uint64
	now        time.Duration
	ticked     bool
	round      uint64
	visit      func(*inspect.Entity)
	// born, unless it is nil, hears of each new entity.
	born func(*inspect.Entity)
}

// life is one entity's past.
type life struct {
	id     uint64
	typ    *inspect.Type
	states []state
	sights []sight
	cells  []uint64 // spare storage for states
	round  uint64   // the last in which it was found
	// checked is the tick of the last state that was verified, for each visit.
	checked []uint64
	// converted has its last exact and quantised rows, for each other build.
	converted map[*schema.Mapping]*[2]conversion
}

// span is when a state or a sight began. It lasts until the next.
type span struct {
	tick uint64
	at   time.Duration
}

func (s span) start() span { return s }

type state struct {
	span
	round   uint64 // the first in which it was found
	amended bool   // it came after its tick had run
	owner   uint32
	cells   []uint64 // exact, and then as they are after quantising
	blobs   []string
}

type sight struct {
	span
	may, must uint64
}

// memory is how long the truth is kept: longer than any client is frozen or cut off.
const memory = 150 * time.Second

func newTruth() *truth {
	t := &truth{byID: map[uint64]*life{}}
	t.visit = t.note
	return t
}

// observe follows a room's step. What changes between ticks, as in a pause, counts as one
// more state of the tick before.
func (t *truth) observe(room inspect.Room, viewers []uint32, tick uint64, now time.Duration) {
	t.ticked, t.tick, t.now = tick != t.tick, tick, now
	t.round++
	room.Entities(viewers, t.visit)
	t.live = slices.DeleteFunc(t.live, func(l *life) bool {
		if l.round == t.round {
			return false
		}
		if !t.ticked {
			// Snapshots have it until the next tick, and the rules can no longer be asked.
			t.see(l, math.MaxUint64, 0)
			return false
		}
		t.see(l, 0, 0)
		t.dead = append(t.dead, l)
		return true
	})
}

func (t *truth) note(e *inspect.Entity) {
	l := t.byID[e.ID]
	if l == nil {
		l = &life{id: e.ID, typ: e.Type}
		t.byID[e.ID], t.live = l, append(t.live, l)
		if t.born != nil {
			t.born(e)
		}
	}
	l.round = t.round
	t.see(l, e.May, e.Must)
	n, now := len(e.Row.Cells), state{span: span{t.tick, t.now}, round: t.round, amended: !t.ticked, owner: e.Owner}
	if len(l.states) > 0 {
		last := &l.states[len(l.states)-1]
		if slices.Equal(last.blobs, e.Row.Blobs) {
			if now.blobs = last.blobs; last.owner == e.Owner && slices.Equal(last.cells[:n], e.Row.Cells) {
				return
			}
		}
	}
	if now.blobs == nil {
		now.blobs = slices.Clone(e.Row.Blobs)
	}
	if len(l.cells) < 2*n {
		l.cells = make([]uint64, 2*n*min(len(l.states)+2, 64))
	}
	now.cells, l.cells = l.cells[:2*n], l.cells[2*n:]
	copy(now.cells, e.Row.Cells)
	e.Type.Schema.Quantize(now.cells[n:], e.Row.Cells)
	e.Type.Schema.Restore(now.cells[n:], now.cells[n:])
	l.states = append(l.states, now)
}

func (t *truth) see(l *life, may, must uint64) {
	if len(l.sights) > 0 {
		last := l.sights[len(l.sights)-1]
		if !t.ticked {
			may, must = may|last.may, must&last.must
		}
		if may == last.may && must == last.must {
			return
		}
	}
	l.sights = append(l.sights, sight{span{t.tick, t.now}, may, must})
}

// bulk is the bytes of all the strings and collections that the room has now.
func (t *truth) bulk() (bytes int) {
	for _, l := range t.live {
		for _, blob := range l.states[len(l.states)-1].blobs {
			bytes += len(blob)
		}
	}
	return bytes
}

// trim forgets what no client can still be sent.
func (t *truth) trim() {
	horizon := t.now - memory
	for _, l := range t.live {
		l.states, l.sights = since(l.states, horizon), since(l.sights, horizon)
	}
	for len(t.dead) > 0 && t.dead[0].changedAt() < horizon {
		delete(t.byID, t.dead[0].id)
		t.dead[0], t.dead = nil, t.dead[1:]
	}
}

func (l *life) changedAt() time.Duration {
	return max(l.states[len(l.states)-1].at, l.sights[len(l.sights)-1].at)
}

// since returns the spans that have been current at or after a time.
func since[S interface{ start() span }](spans []S, at time.Duration) []S {
	i, _ := slices.BinarySearchFunc(spans, at, func(s S, at time.Duration) int {
		if s.start().at <= at {
			return -1
		}
		return 1
	})
	return spans[max(i-1, 0):]
}

// stateOn returns the state of a tick, or nil. Of several it prefers the one that row is.
func (l *life) stateOn(tick uint64, row wire.Row, h holder) (found *state) {
	for i := len(l.states) - 1; i >= 0; i-- {
		s := &l.states[i]
		if s.tick > tick {
			continue
		}
		if broken, _ := l.compare(s, row, h); broken == "" || s.tick < tick || !s.amended {
			return s
		}
		found = s
	}
	return found
}

// stateIn returns the state that a round found, or nil.
func (l *life) stateIn(round uint64) *state {
	for i := len(l.states) - 1; i >= 0 && round <= l.round; i-- {
		if l.states[i].round <= round {
			return &l.states[i]
		}
	}
	return nil
}

func (l *life) mayOn(tick uint64) uint64 {
	for i := len(l.sights) - 1; i >= 0; i-- {
		if l.sights[i].tick <= tick {
			return l.sights[i].may
		}
	}
	return 0
}

// compare returns the invariant that a peer breaks by holding row for a state, and the
// field at fault. It returns nothing if the row is that state, exact or quantised.
func (l *life) compare(s *state, row wire.Row, h holder) (broken Invariant, field string) {
	if h.mapping != nil {
		return l.compareMapped(s, row, h)
	}
	own, stranger := l.typ.Schema, s.owner != h.peer
	cells, blobs := own.Cells(), own.Blobs()
	for i, got := range row.Cells {
		if cell := &cells[i]; cell.Server || cell.Owner && stranger {
			if got != 0 {
				return Secrecy, cell.Path
			}
		} else if got != s.cells[len(cells)+i] && got != s.cells[i] {
			broken, field = Truth, cell.Path
		}
	}
	for i, got := range row.Blobs {
		if blob := &blobs[i]; blob.Server || blob.Owner && stranger {
			if got != "" {
				return Secrecy, blob.Path
			}
		} else if got != s.blobs[i] && got != own.QuantizeBlob(i, s.blobs[i]) {
			broken, field = Truth, blob.Path
		}
	}
	return broken, field
}

// among reports whether row is one of some states.
func (l *life) among(states []state, row wire.Row, h holder) bool {
	for i := len(states) - 1; i >= 0; i-- {
		if broken, _ := l.compare(&states[i], row, h); broken == "" {
			return true
		}
	}
	return false
}

func (l *life) String() string { return fmt.Sprintf("%s %d", l.typ.Name, l.id) }

func format(typ *inspect.Type, row wire.Row) string {
	var fields []string
	for path, text := range typ.Schema.Format(row) {
		fields = append(fields, fmt.Sprintf("%s:%.60s", path, text))
	}
	return "{" + strings.Join(fields, " ") + "}"
}

func (l *life) formatState(s *state) string {
	return fmt.Sprintf("%s, owned by peer %d, since tick %d", format(l.typ, wire.Row{Cells: s.cells[:len(s.cells)/2], Blobs: s.blobs}), s.owner, s.tick)
}
