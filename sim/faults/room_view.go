package faults

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file compares what one client holds with the truth.

// checkLatest verifies a state that a snapshot brought against the server's on that tick.
func (v *visit) checkLatest(e *inspect.Entity) {
	run, slot, l := v.room.run, v.slot, v.in.truth.byID[e.ID]
	if l == nil || l.typ.Name != e.Type.Name {
		run.fail(Truth, "%v holds %s %d, which the server does not know", v, e.Type.Name, e.ID)
		return
	}
	for len(l.checked) <= v.number {
		l.checked = append(l.checked, 0)
	}
	if l.checked[v.number] == e.Tick {
		return
	}
	l.checked[v.number] = e.Tick
	v.room.statesChecked++
	s := l.stateOn(e.Tick, e.Row, v.holder(l, e))
	if s == nil || e.Tick > v.in.truth.tick {
		run.fail(Truth, "%v holds %v for tick %d, when it did not exist", v, l, e.Tick)
	} else if l.mayOn(e.Tick)>>slot&1 == 0 {
		run.fail(Secrecy, "%v was sent %v for tick %d, when it was hidden or gone", v, l, e.Tick)
	} else if broken, field := l.compare(s, e.Row, v.holder(l, e)); broken != "" {
		run.fail(broken, "%v should not have that %s of %v for tick %d: it holds %s, and the server had %s",
			v, field, l, e.Tick, format(e.Type, e.Row), l.formatState(s))
	}
}

// checkBlended verifies a state that is being drawn from, which says nothing of its tick.
func (v *visit) checkBlended(e *inspect.Entity) {
	if l := v.in.truth.byID[e.ID]; l == nil {
		v.room.run.fail(Truth, "%v draws %s %d, which the server does not know", v, e.Type.Name, e.ID)
	} else if !l.among(l.states, e.Row, v.holder(l, e)) {
		v.room.run.fail(Truth, "%v draws %v from %s, which the server never had", v, l, format(e.Type, e.Row))
	}
}

// behind reports an entity of which the client knows only what had ended by a time.
func (v *visit) behind(by time.Duration) (err error) {
	truth, bit := v.in.truth, uint64(1)<<v.slot
	held := v.room.held
	clear(held)
	v.inside.Latest(func(e *inspect.Entity) {
		l := truth.byID[e.ID]
		switch held[e.ID] = true; {
		case l == nil:
			err = fmt.Errorf("it still holds %s %d, which is long gone", e.Type.Name, e.ID)
		case !slices.ContainsFunc(since(l.sights, by), func(s sight) bool { return s.may&bit != 0 }):
			err = fmt.Errorf("it still holds %v, which is hidden or gone", l)
		case err == nil:
			err = v.outdated(l, e, by)
		}
	})
	for _, l := range truth.live {
		if !held[l.id] && l.owed(bit, by) {
			return fmt.Errorf("it lacks %v, which is in its view", l)
		}
	}
	return err
}

// outdated reports a state that had ended by a time, of an entity that the client has been owed since.
func (v *visit) outdated(l *life, e *inspect.Entity, by time.Duration) error {
	if !l.owed(1<<v.slot, by) || l.among(since(l.states, by), e.Row, v.holder(l, e)) {
		return nil
	}
	return fmt.Errorf("it holds %v as %s from tick %d, and the server has %s",
		l, format(e.Type, e.Row), e.Tick, l.formatState(&l.states[len(l.states)-1]))
}

// heldUp reports an outdated entity that has no download to wait for.
func (v *visit) heldUp(by time.Duration) (err error) {
	if v.parting != nil {
		return nil // the last snapshot is one whole
	}
	v.inside.Latest(func(e *inspect.Entity) {
		if l := v.in.truth.byID[e.ID]; err == nil && l != nil && l.standsAlone() {
			err = v.outdated(l, e, by)
		}
	})
	return err
}

// standsAlone reports that it has no string or collection, and no field that could name an entity that has.
func (l *life) standsAlone() bool {
	mayName := func(c schema.Cell) bool { return c.Kind == schema.Uint && c.ExactBits == 64 }
	return len(l.typ.Schema.Blobs()) == 0 && !slices.ContainsFunc(l.typ.Schema.Cells(), mayName)
}

// owed reports whether a viewer has been owed the entity ever since a time.
func (l *life) owed(bit uint64, from time.Duration) bool {
	sights := since(l.sights, from)
	return sights[0].at <= from && !slices.ContainsFunc(sights, func(s sight) bool { return s.must&bit == 0 })
}

// misdrawn reports an entity that has not changed since a time, nor for as many ticks as
// the run's patience, and yet is not drawn as the server has it.
func (v *visit) misdrawn(by time.Duration) (err error) {
	ticks := uint64(patience/time.Second) * uint64(v.in.room.TickRate())
	byTick := v.in.truth.tick - min(ticks, v.in.truth.tick)
	bit := uint64(1) << v.slot
	v.inside.Drawn(func(e *inspect.Entity) {
		l := v.in.truth.byID[e.ID]
		if l == nil {
			return // a predicted spawn on its way out
		}
		s, seen := l.states[len(l.states)-1:], l.sights[len(l.sights)-1]
		switch {
		case l.changedAt() > by || max(s[0].tick, seen.tick) > byTick:
		case seen.may&bit == 0:
			err = fmt.Errorf("it still draws %v, which is hidden or gone", l)
		case seen.must&bit != 0 && !l.among(s, e.Row, v.holder(l, e)):
			err = fmt.Errorf("it draws %v as %s, and the server has %s", l, format(e.Type, e.Row), l.formatState(&s[0]))
		}
	})
	return err
}
