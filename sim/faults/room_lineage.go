package faults

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// lineage is one room's past, in all the processes that have run it.
type lineage struct {
	name   string
	config tickwire.RoomConfig
	busy   *float64 // for SetBusy, unless it is nil
	// latest is the last to have run an update.
	latest *watchedRoom

	// These three reach further back than a room may go.
	moments []moment
	undos   []step[func()]
	deeds   []step[func(*watchedRoom)]
	// logged is the update that a journal is known to have, durable that of its checkpoint, and
	// confirmed the tick that the game was told of.
	logged, durable, confirmed uint64

	// restoredTo lists the ticks that it has gone on from.
	restoredTo []uint64
	// entities has each id that has been used, and players who has had each peer's.
	entities map[uint64]bool
	players  map[tickwire.PeerID]string
}

// moment is a state that the room had between two updates.
type moment struct {
	updates, hash uint64
	// truth found it in this round.
	truth *truth
	round uint64
}

// step is something that belongs to one update.
type step[F any] struct {
	update uint64
	do     F
}

// keptSeconds is how far a lineage reaches, which is past any saved game that a run loads.
const keptSeconds = 40

func newLineage(name string, config tickwire.RoomConfig) *lineage {
	return &lineage{name: name, config: config, entities: map[uint64]bool{}, players: map[tickwire.PeerID]string{}}
}

// Live reports whether a room's code is running for the first time, and for real. With Room.Saving
// it also runs as a new process catches up, and in copies that check the saves.
func (r *Run) Live(room *tickwire.Room) bool {
	w := r.served[room]
	return w != nil && w.settle() == live
}

// IfUndone calls undo if a restore takes back the update that a room is running. The last that was
// added is called first, and all come before the restored room's code.
func (r *Run) IfUndone(room *tickwire.Room, undo func()) {
	switch w := r.served[room]; {
	case w == nil || !w.server.game.Saving:
	case w.settle() == replaced:
		undo()
	default:
		w.past.undos = append(w.past.undos, step[func()]{w.inside.Updates(), undo})
	}
}

// Durable notes that a room has been told that a tick is durable, as by WhenDurable or the start of
// a job's work. The run then checks [Durability].
func (r *Run) Durable(room *tickwire.Room, tick uint64) {
	switch w := r.served[room]; {
	case w == nil:
	case w.journalled && !w.stopped && tick > w.durable.tick:
		r.fail(Durability, "a process confirmed tick %d, and its journal has only tick %d", tick, w.durable.tick)
	case w.phase != replaced:
		r.Count("confirmations")
		w.server.noteConfirmation()
		w.past.confirmed = max(w.past.confirmed, tick)
	case tick > w.succeededAt.tick:
		r.fail(Durability, "a process confirmed tick %d, after another had gone on from tick %d", tick, w.succeededAt.tick)
	}
}

// noteMoment follows each change to a room that can be saved.
func (w *watchedRoom) noteMoment() {
	h, now := w.past, w.inside.Updates()
	if w.phase == replaced {
		w.checkLoss(w.Tick(), w.succeededAt.tick)
		return
	}
	h.moments = append(h.moments, moment{now, w.room.Hash(), w.truth, w.truth.round})
	if kept := uint64(keptSeconds * w.room.TickRate()); now > h.moments[0].updates+2*kept {
		h.keep(func(update uint64) bool { return update+kept >= now })
	}
}

func (h *lineage) keep(wanted func(update uint64) bool) {
	h.moments = slices.DeleteFunc(h.moments, func(m moment) bool { return !wanted(m.updates) })
	h.undos = slices.DeleteFunc(h.undos, func(s step[func()]) bool { return !wanted(s.update) })
	h.deeds = slices.DeleteFunc(h.deeds, func(s step[func(*watchedRoom)]) bool { return !wanted(s.update) })
}

// goBackTo undoes the updates after one.
func (h *lineage) goBackTo(update uint64) {
	for _, s := range slices.Backward(h.undos) {
		if s.update > update {
			s.do()
		}
	}
	h.keep(func(other uint64) bool { return other <= update })
	h.logged = min(h.logged, update)
}

func (w *watchedRoom) madeDurable(at position, checkpoint bool) {
	update := at.updates
	if checkpoint {
		w.durable = at
	}
	if w.phase != replaced {
		w.past.logged = max(w.past.logged, update)
		w.past.durable = max(w.past.durable, w.durable.updates)
	} else if update > w.succeededAt.updates {
		w.server.run.fail(Durability, "a process made update %d durable, after another had gone on from update %d", update, w.succeededAt.updates)
	}
}

func (w *watchedRoom) checkLoss(reached, restored uint64) {
	if w.server.expected != loaded && reached > restored+uint64(w.room.TickRate()) {
		w.server.run.fail(Continuity, "the room reached tick %d, and went on from tick %d, over a second before", reached, restored)
	}
}

// checkRestored judges the state that a room has loaded.
func (w *watchedRoom) checkRestored() {
	run, h, old := w.server.run, w.past, w.past.latest
	updates, tick := w.inside.Updates(), w.Tick()
	same := updates == old.inside.Updates()
	durable := h.durable
	if w.build == old.build { // only that one need play the logged updates again
		durable = max(durable, h.logged)
	} else if !same {
		run.Count("crashes followed by another build")
	}
	run.Count("restores checked")
	run.trace("restored", "room", h.name, "tick", tick, "of", old.Tick(), "update", updates, "build", w.build)
	switch {
	case !same && w.server.expected == lossless:
		run.fail(Continuity, "the room stopped in good order after update %d, on tick %d, and went on from update %d, on tick %d",
			old.inside.Updates(), old.Tick(), updates, tick)
	case w.server.expected != loaded && (updates < durable || tick < h.confirmed):
		run.fail(Durability, "update %d and tick %d were durable, and the room went back to update %d, on tick %d", durable, h.confirmed, updates, tick)
	case updates == 0: // nothing had been saved, and nobody welcomed
	case w.build == old.build && !h.had(updates, w.room.Hash()):
		run.fail(Continuity, "the room went on from a state that it never had, after update %d, on tick %d", updates, tick)
	case w.server.expected == lossless:
		if err := w.differenceFrom(old.truth, old.truth.round); err != nil {
			run.fail(Continuity, "the room stopped in good order on tick %d, and %v", tick, err)
		}
	case w.build != old.build:
		if err := w.differenceFromPast(); err != nil {
			run.fail(Continuity, "another build went on from update %d, on tick %d, and %v", updates, tick, err)
		}
	}
	old.checkLoss(old.Tick(), tick)
}

func (h *lineage) had(updates, hash uint64) bool {
	return slices.ContainsFunc(h.moments, func(m moment) bool { return m.updates == updates && m.hash == hash })
}

// differenceFromPast is nil if the entities are those of some moment after the room's last update.
func (w *watchedRoom) differenceFromPast() error {
	err := errors.New("the room was never there")
	for _, m := range w.past.moments {
		if m.updates == w.inside.Updates() && err != nil {
			err = w.differenceFrom(m.truth, m.round)
		}
	}
	return err
}

// differenceFrom compares the entities, field by field, with those that another process had in a round.
func (w *watchedRoom) differenceFrom(t *truth, round uint64) (err error) {
	lacking := 0
	for _, l := range t.byID {
		if l.stateIn(round) != nil {
			lacking++
		}
	}
	w.inside.Entities(nil, func(e *inspect.Entity) {
		l := t.byID[e.ID]
		if lacking--; l == nil || l.stateIn(round) == nil {
			err = fmt.Errorf("came back with %s %d, which it did not have", e.Type.Name, e.ID)
		} else if was := l.stateIn(round); was.owner != e.Owner || !l.became(was, e) {
			err = fmt.Errorf("%v came back as %s, and was %s", l, format(e.Type, e.Row), l.formatState(was))
		}
	})
	if err == nil && lacking > 0 {
		err = fmt.Errorf("came back without %d of its entities", lacking)
	}
	return err
}

// became reports whether an entity has exactly a state, in its own build's fields.
func (l *life) became(s *state, e *inspect.Entity) bool {
	m, err := schema.NewMapping(l.typ.Schema, e.Type.Schema, schema.AllFields)
	if err != nil {
		return false
	}
	var want wire.Row
	m.Convert(&want, wire.Row{Cells: s.cells[:len(s.cells)/2], Blobs: s.blobs}, nil)
	for i, blob := range e.Type.Schema.Blobs() {
		if got := e.Row.Blobs[i]; got != want.Blobs[i] && blob.Format(got) != blob.Format(want.Blobs[i]) {
			return false
		}
	}
	return slices.Equal(e.Row.Cells, want.Cells)
}

// noteBirth is for each entity that the truth has not had before.
func (w *watchedRoom) noteBirth(e *inspect.Entity) {
	used, latest := w.past.entities, w.past.latest
	if w.phase == live && (used[e.ID] || used[e.PublicID]) || w.phase == replaced && latest != w && latest.truth.byID[e.ID] != nil {
		w.server.run.fail(Durability, "%s %d has an id that was used before the room went back", e.Type.Name, e.PublicID)
	}
	used[e.ID], used[e.PublicID] = true, true
}

func (w *watchedRoom) notePlayer(p *tickwire.Peer) {
	if before, used := w.past.players[p.ID()]; used && before != p.Player() {
		w.server.run.fail(Durability, "%s is peer %d, as %s was before the room went back", p.Player(), p.ID(), before)
	}
	w.past.players[p.ID()] = p.Player()
}

// checkTold verifies what a client has heard of a restore.
func (p *process) checkTold(r tickwire.Restore) {
	p.restoredAt = p.room.run.Now()
	p.room.run.report.Events["messages undone"] += uint64(len(r.Undone))
	p.room.run.trace("told of a restore", "player", p.name, "tick", r.Tick, "went_back", r.WentBack, "undone", len(r.Undone))
	if v := p.follow(); v != nil && !slices.Contains(v.in.past.restoredTo, r.Tick) || !r.WentBack && len(r.Undone) > 0 {
		p.room.run.fail(Continuity, "%v was told of a restore that did not happen: %+v", p, r)
	}
}
