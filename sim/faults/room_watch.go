package faults

import (
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inspect"
)

// roomPhase is the part that one process's room has in its lineage.
type roomPhase uint8

const (
	// spare is not served. It may load and replay.
	spare roomPhase = iota
	// waiting is served, and has run no update.
	waiting
	live
	// replaced may run on, though another has taken its place.
	replaced
)

// watchedRoom is one of a run's rooms, in one process. To the world it is the room's core, so that
// it sees each step.
type watchedRoom struct {
	drive.Room
	server *roomRun
	past   *lineage
	build  int
	room   *tickwire.Room
	inside inspect.Room
	truth  *truth
	phase  roomPhase

	viewers []uint32 // peers' ids by slot, or zero
	slots   map[tickwire.PeerID]int
	byLink  map[any]*visit
	// nextTick has what the run will do then, and ticking says that it is doing so.
	nextTick []func()
	ticking  bool

	// startedAt is where it began, and succeededAt where the next did.
	startedAt, succeededAt position
	undid                  bool
	// bygone counts the entities that only the process before had. It may have met them as it caught up.
	bygone int
	// durable is where its journal's checkpoint is, if it is journalled.
	durable                        position
	journalled, suspended, twinned bool
	// doomed says that its process is dead, or is giving it up.
	doomed, stopped bool
	// wake is by its own clock, which was ahead by offset at its last step.
	wake, offset time.Duration
}

type position struct{ updates, tick uint64 }

func (w *watchedRoom) position() position { return position{w.inside.Updates(), w.Tick()} }

// newRoom returns a spare room, or fails the run and returns nil.
func (r *roomRun) newRoom(past *lineage, build int) *watchedRoom {
	room, err := r.game.build(build).NewRoom(r.run, past.config)
	if !r.run.must(err) {
		return nil
	}
	w := &watchedRoom{
		Room: drive.Core[drive.Room](room), server: r, past: past, build: build, room: room, truth: newTruth(),
		slots: map[tickwire.PeerID]int{}, byLink: map[any]*visit{},
	}
	w.inside = w.Room.(inspect.Room)
	w.truth.tick = room.Tick()
	if r.game.Saving {
		w.truth.born = w.noteBirth
	}
	drive.Swap[drive.Room](room, w)
	room.OnJoin(w.join)
	room.OnLeave(w.leave)
	room.OnBack(func(*tickwire.Peer, tickwire.Return) { r.run.Count("resumes") })
	room.OnViolation(func(p *tickwire.Peer, v guard.Violation, _ guard.Action) {
		r.run.fail(Fairness, "%s was reported: %v: %s", p.Player(), v.Kind, v.Detail)
	})
	room.OnRestore(w.checkRestore)
	room.Every(0, w.doDeeds)
	w.inside.OnLastSnapshot(func() {
		w.inside.Peek(func() { w.truth.observe(w.inside, w.viewers, w.Tick(), r.run.Now()) })
	})
	room.OnClose(func() { r.closed = r.closed || w.phase == live })
	w.inside.TapMessages(w.tap)
	return w
}

func (w *watchedRoom) join(p *tickwire.Peer) {
	if p.Bot() || w.phase == spare {
		return
	}
	w.notePlayer(p)
	slot := slices.Index(w.viewers, 0)
	if slot < 0 {
		slot = len(w.viewers)
		w.viewers = append(w.viewers, 0)
	}
	w.viewers[slot] = uint32(p.ID())
	w.slots[p.ID()] = slot
}

func (w *watchedRoom) leave(p *tickwire.Peer, reason error) {
	if slot, ok := w.slots[p.ID()]; ok {
		w.viewers[slot] = 0
		w.server.run.trace("peer left", "player", p.Player(), "reason", reason)
	}
	r := w.server
	if client := r.newest[p.Player()]; w.phase == live && client != nil && client.client.ID() == p.ID() && errors.Is(reason, tickwire.ErrTimeout) &&
		client.trouble.explains(r.run.Now(), timeout+r.resumeWindow()) {
		client.droppedAt = r.run.Now()
	}
}

func (w *watchedRoom) peers() (n int) {
	for _, id := range w.viewers {
		if id != 0 {
			n++
		}
	}
	return n
}

func (w *watchedRoom) tap(m inspect.Message) {
	v := w.byLink[m.Link]
	if v == nil {
		// A process is replaced only once it has played, so a new link is the newest's, unless that has no past
		// in this room. A second login does not end a first that is in another.
		p := w.server.newest[m.Player]
		if m.Continues && p.replaces != nil && (p.client.ID() == 0 || p.replaces.staysIn(w) && p.stay != nil && !p.staysIn(w)) {
			p = p.replaces
		}
		v = p.arrive(w)
		w.byLink[m.Link] = v
	}
	v.note(&m, m.Sent)
}

// peek runs code that only reads some rooms.
func peek(rooms []*watchedRoom, read func()) {
	if len(rooms) == 0 {
		read()
	} else {
		rooms[0].inside.Peek(func() { peek(rooms[1:], read) })
	}
}

// observe follows anything that may have changed the room.
func (w *watchedRoom) observe() {
	w.inside.Peek(func() {
		w.truth.observe(w.inside, w.viewers, w.Tick(), w.server.run.Now())
		if w.server.game.Saving {
			w.noteMoment()
		}
	})
}

// Start checks a room that has been restored.
func (w *watchedRoom) Start(now time.Duration, host drive.Host) {
	run := w.server.run
	w.offset = now - run.Now()
	w.startedAt = w.position()
	if w.past.busy != nil {
		w.inside.SetBusy(*w.past.busy)
	}
	if w.phase == spare {
		w.checkRestored()
		w.server.outage(0)
		w.past.latest.phase, w.past.latest.succeededAt = replaced, w.startedAt
		w.phase, run.served[w.room], w.server.build = waiting, w, w.build
		for p := range w.room.Peers() {
			w.join(p)
		}
		w.observe()
	}
	w.Room.Start(now, host)
}

// settle returns the phase, which is live once a restored room has begun an update. Until then, another
// process may yet go on from a later one.
func (w *watchedRoom) settle() roomPhase {
	if w.phase != waiting || w.inside.Updates() == w.startedAt.updates {
		return w.phase
	}
	r, h := w.server, w.past
	r.run.report.Events["ticks undone"] += h.latest.Tick() - min(w.startedAt.tick, h.latest.Tick())
	w.undid = h.latest.inside.Updates() > w.startedAt.updates
	r.run.census.entities = max(r.run.census.entities, len(h.latest.truth.byID))
	for id := range h.latest.truth.byID {
		if w.truth.byID[id] == nil {
			w.bygone++
		}
	}
	h.goBackTo(w.startedAt.updates)
	h.restoredTo = append(h.restoredTo, w.startedAt.tick)
	r.rooms[slices.Index(r.rooms, h.latest)] = w
	h.latest, w.phase = w, live
	r.run.world.At(r.run.Now(), r.restored)
	return live
}

// checkRestore verifies what the game is told.
func (w *watchedRoom) checkRestore(told tickwire.Restore) {
	if w.phase != spare && w.settle() == live && (told.Tick != w.startedAt.tick || w.undid && !told.WentBack && w.server.expected != loaded) {
		w.server.run.fail(Continuity, "the room went on from tick %d, and its game was told %+v", w.startedAt.tick, told)
	}
}

// Advance is the room's own, unless the server is stalled.
func (w *watchedRoom) Advance(now time.Duration) time.Duration {
	r, updates := w.server, w.inside.Updates()
	w.offset = now - r.run.Now()
	if r.run.Now() < r.stalledUntil {
		return r.stalledUntil + w.offset
	}
	wake := w.Room.Advance(now)
	if w.settle(); wake != w.wake || updates != w.inside.Updates() {
		w.wake = wake
		w.observe()
	}
	if w.phase == live && w.journalled && w.inside.Updates()-w.durable.updates >= uint64(w.room.TickRate()) {
		r.heldUp()
	}
	return wake
}

// Stop fails the run if neither the game nor the run asked for it.
func (w *watchedRoom) Stop(now time.Duration, why drive.Goodbye) error {
	r, asked := w.server, w.suspended || w.Done()
	err := w.Room.Stop(now, why)
	if w.phase == live && !asked && !r.over && why.Reason != drive.RoomFailed { // the world reports those
		r.run.fail(Fairness, "the room was stopped without cause: %v", why)
	}
	w.doomed, w.stopped = true, true
	return err
}

// running reports whether it is its room's present process, and goes on.
func (w *watchedRoom) running() bool {
	return w.phase == live && !w.suspended && !w.doomed
}

// do runs f as a server's Do would.
func (w *watchedRoom) do(f func()) {
	if w.server.closed || !w.running() {
		return
	}
	w.Handle(drive.Event{Kind: drive.Call, At: w.server.run.Now() + w.offset, Func: f})
	w.observe()
}

// soon runs f on the room's next tick, or else from outside, as it must in a pause.
func (w *watchedRoom) soon(f func()) {
	if w.server.run.dice.oneIn(3) || w.room.TimeScale() == 0 {
		w.do(f)
	} else {
		w.nextTick = append(w.nextTick, f)
	}
}

// doDeeds does on each tick what the run has asked for, or what it did when that tick first ran.
func (w *watchedRoom) doDeeds() {
	if w.settle() != live {
		for _, deed := range w.past.deeds {
			if w.phase == spare && deed.update == w.inside.Updates() {
				deed.do(w)
			}
		}
		return
	}
	for _, f := range w.nextTick {
		w.ticking = true
		f()
	}
	w.nextTick, w.ticking = nil, false
}

// repeat notes what a function given to soon has done, for the rooms that play this tick again.
func (w *watchedRoom) repeat(deed func(*watchedRoom)) {
	if w.ticking && w.server.game.Saving {
		w.past.deeds = append(w.past.deeds, step[func(*watchedRoom)]{w.inside.Updates(), deed})
	}
}
