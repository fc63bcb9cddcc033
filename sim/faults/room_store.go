package faults

import (
	"context"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// This file watches what a room's journal is given, and makes its store misbehave.

var errStore = errors.New("the run has made this write fail")

// faultyStore fails each write until a time. Unless it is full, half of those take effect all the same.
type faultyStore struct {
	save.Store
	run                  *Run
	slowUntil, failUntil time.Duration
	full                 bool
}

type faultyClaim struct {
	save.Claim
	store *faultyStore
}

// addStore makes the world again, before anything is in it.
func (r *roomRun) addStore() {
	run := r.run
	r.store = &faultyStore{Store: save.Memory(), run: run}
	run.setting.Store = r.store
	run.setting.StoreDelay = run.dice.between(0, pick[time.Duration](run.dice, 2, 20, 150)*time.Millisecond)
	run.world = sim.New(run.setting)
}

func (s *faultyStore) Claim(ctx context.Context, room string) (save.Claim, error) {
	claim, err := s.Store.Claim(ctx, room)
	return faultyClaim{claim, s}, err
}

func (s *faultyStore) write(do func() error) error {
	switch {
	case s.run.Now() >= s.failUntil:
		return do()
	case s.full || s.run.dice.oneIn(2):
		return errStore
	}
	return errors.Join(errStore, do())
}

func (c faultyClaim) Replace(ctx context.Context, record []byte) error {
	return c.store.write(func() error { return c.Claim.Replace(ctx, record) })
}

func (c faultyClaim) Append(ctx context.Context, record []byte) error {
	return c.store.write(func() error { return c.Claim.Append(ctx, record) })
}

// spoilStore lasts less long than a room waits for its store, and returns how long.
func (r *roomRun) spoilStore() time.Duration {
	run, s := r.run, r.store
	d := run.dice.between(100*time.Millisecond, pick[time.Duration](run.dice, 1, 3, 12)*time.Second)
	fault := pick(run.dice, "slow store", "failing store", "full store")
	run.inject(fault, "for", d)
	if s.full = fault == "full store"; fault == "slow store" {
		s.slowUntil = run.Now() + d
	} else {
		s.failUntil = run.Now() + d
	}
	r.trouble.disturb(run.Now(), d+2*time.Second)
	return d
}

// heldUp is for a room that is a second ahead of its journal. A standby's network may do that at any time.
func (r *roomRun) heldUp() {
	run := r.run
	if r.store != nil && run.Now() > max(r.trouble.until, r.stalledUntil+time.Second) { // it catches up after a stall
		run.fail(Fairness, "the room is a second ahead of a store that works")
	}
	run.Count("steps that waited for a journal")
	r.trouble.disturb(run.Now(), time.Second)
}

// Settings gives the driver a Savable that the run can watch.
func (w *watchedRoom) Settings() drive.RoomSettings {
	settings := w.Room.Settings()
	if settings.Savable != nil {
		settings.Savable = watchedSavable{settings.Savable, w}
	}
	return settings
}

type watchedSavable struct {
	drive.Savable
	room *watchedRoom
}

func (s watchedSavable) Keep(to drive.Journal) {
	w := s.room
	if w.journalled, w.durable = to != nil, w.position(); to != nil {
		to = &watchedJournal{Journal: to, room: w}
	}
	s.Savable.Keep(to)
}

func (s watchedSavable) Suspend() []byte {
	record := s.Savable.Suspend()
	s.room.suspended = record != nil
	s.room.server.trouble.disturb(s.room.server.run.Now(), timeout)
	s.room.settle()
	s.room.observe()
	return record
}

func (s watchedSavable) Resume() {
	s.Savable.Resume()
	s.room.suspended, s.room.durable = false, s.room.position()
	s.room.server.run.world.At(0, s.room.server.restored)
}

type watchedJournal struct {
	drive.Journal
	room *watchedRoom
	// at is where the record ends, and put passes that on, if a slow store has yet to.
	at         position
	checkpoint bool
	put        func()
}

func (j *watchedJournal) slow() bool {
	r := j.room.server
	return r.store != nil && r.run.Now() < r.store.slowUntil
}

func (j *watchedJournal) Write(record []byte, first bool) {
	j.at, j.put = j.room.position(), nil
	j.checkpoint = journal.HasCheckpoint(record)
	if j.slow() && j.room.server.run.dice.oneIn(2) { // or else only its answer is slow
		j.put = func() { j.Journal.Write(record, first) }
	} else {
		j.Journal.Write(record, first)
	}
}

func (j *watchedJournal) Poll() (ended bool, err error) {
	if j.slow() {
		return false, nil
	}
	if put := j.put; put != nil {
		j.put = nil
		put()
	}
	if ended, err = j.Journal.Poll(); ended && err == nil {
		j.room.madeDurable(j.at, j.checkpoint)
	}
	return ended, err
}
