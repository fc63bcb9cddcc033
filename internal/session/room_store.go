package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/save"
)

// This file keeps rooms in the gate's store.

const (
	// storeTimeout bounds each call of the store.
	storeTimeout = 10 * time.Second
	// storePoll is how often a room that runs no ticks looks whether its store has finished.
	storePoll = 2 * time.Millisecond
)

// fate is what becomes of a stored room when it stops.
type fate uint8

const (
	// ended deletes it.
	ended fate = iota
	// emptied keeps it until someone asks for it again.
	emptied
	// interrupted keeps it for the next process to open at once.
	interrupted
)

// storedJournal is a drive.Journal on a claim. It runs one operation at a time, off the room's goroutine.
type storedJournal struct {
	claim save.Claim
	start func(func())

	mu      sync.Mutex
	writing bool
	err     error
}

func (j *storedJournal) run(operation func(context.Context) error) {
	j.mu.Lock()
	j.writing = true
	j.mu.Unlock()
	j.start(func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		err := operation(ctx)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.writing, j.err = false, err
	})
}

func (j *storedJournal) Write(record []byte, first bool) {
	j.run(func(ctx context.Context) error {
		if first {
			return j.claim.Replace(ctx, record)
		}
		return j.claim.Append(ctx, record)
	})
}

func (j *storedJournal) Poll() (ended bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.writing, j.err
}

// claim takes a room from the store, and loads what that has of it. It blocks. The result is nil
// for a room that is not to be stored.
func (r *Room) claim() (*storedJournal, error) {
	g, name := r.gate, r.name
	store, savable := g.cfg.Store, r.core.Settings().Savable
	if store == nil {
		return nil, nil
	}
	if savable == nil {
		g.warnUnsaved.Do(func() {
			g.cfg.Log.Warn("a room without RoomConfig.Saving is not kept in the store; this is logged once", "room", name)
		})
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	claim, err := store.Claim(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("claiming room %q: %w", name, err)
	}
	records, err := g.read(name)
	switch {
	case err == nil:
		err = r.restore(records)
	case errors.Is(err, fs.ErrNotExist) && r.loaded == nil:
		err = nil
	case errors.Is(err, fs.ErrNotExist): // it has closed since its trial
		err = errors.Join(err, claim.Delete(ctx))
	}
	if err != nil {
		return nil, err
	}
	return &storedJournal{claim: claim, start: g.cfg.GoStore}, nil
}

func (g *Gate) read(name string) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return g.cfg.Store.Read(ctx, name)
}

// restore loads records, unless the core has just those.
func (r *Room) restore(records [][]byte) error {
	if r.loaded != nil && slices.EqualFunc(records, r.loaded, bytes.Equal) {
		return nil
	}
	savable := r.core.Settings().Savable
	r.loaded = nil
	if err := savable.Restore(r.name, records); err != nil {
		return err
	}
	r.loaded = records
	saved, _ := savable.Kept()
	r.gate.roomRestored(r, saved)
	return nil
}

// Reopen opens the rooms that the store says this server was running, and that are not open. It blocks.
func (g *Gate) Reopen() error {
	if g.cfg.Store == nil || g.cfg.Open == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	names, err := g.cfg.Store.Claimed(ctx)
	for _, name := range names {
		if strings.HasPrefix(name, listPrefix) {
			err = errors.Join(err, g.inherit(ctx, name))
		}
	}
	g.lock()
	defer g.mu.Unlock()
	_, failure := g.findRooms(slices.DeleteFunc(names, isReserved))
	return errors.Join(err, failure)
}

func (g *Gate) findRooms(names []string) (rooms []*Room, err error) {
	for _, name := range names {
		if r, failure := g.findRoom(name); failure == nil {
			rooms = append(rooms, r)
		} else {
			err = errors.Join(err, fmt.Errorf("room %q: %w", name, failure))
		}
	}
	return rooms, err
}

// awaitsNamesake reports that an earlier room of the same name has yet to write its last record.
func (r *Room) awaitsNamesake() bool {
	g := r.gate
	if g.cfg.Store == nil {
		return false
	}
	g.lock()
	defer g.mu.Unlock()
	return g.rooms[slices.IndexFunc(g.rooms, func(other *Room) bool { return other.name == r.name })] != r
}

// lostClaim returns the error if another server has taken the room.
func (r *Room) lostClaim() error {
	if r.journal == nil {
		return nil
	}
	if _, err := r.journal.Poll(); errors.Is(err, save.ErrClaimed) {
		return err
	}
	return nil
}

// parting is how far a stored room has got with its last write.
type parting struct {
	phase partingPhase
	why   drive.Goodbye
	last  func(context.Context) error
	// suspended says that the room will go on, so its clients get no goodbye.
	suspended bool
	// offered says that it goes on here, unless its giver gives it.
	offered bool
}

type partingPhase uint8

const (
	running partingPhase = iota
	awaitingStore
	writingLast
)

// concluding reports that a stored room's game is over, and that a crash could still undo that. A room
// that is to be deleted waits for as long as it bears with its store, or its last jobs would never start.
func (r *Room) concluding(why drive.Goodbye) bool {
	g := r.gate
	g.lock()
	ends, overdue := r.fate == ended, g.now >= r.workDeadline
	g.mu.Unlock()
	if r.journal == nil || overdue && !ends {
		return false
	}
	stored := r.core.Settings().Savable.Conclude(r.now, why, ends)
	g.lock()
	defer g.mu.Unlock()
	r.closeStored = stored && ends
	return !stored
}

// startParting stops the ticks of a room that is to be kept, or else ends its game.
func (r *Room) startParting(why drive.Goodbye) {
	g, claim := r.gate, r.journal.claim
	g.lock()
	g.retire(r, why)
	fate := r.fate
	g.mu.Unlock()
	var record []byte
	if fate != ended {
		record = r.core.Settings().Savable.Suspend()
	}
	r.parting = parting{phase: awaitingStore, why: why, suspended: record != nil}
	r.parting.last = func(ctx context.Context) error {
		if record == nil {
			return claim.Delete(ctx)
		}
		if err := claim.Replace(ctx, record); err != nil || fate == interrupted {
			return err
		}
		return claim.Release(ctx)
	}
	if record != nil {
		return
	}
	if r.stopCore(why); r.panicked || errors.Is(r.coreErr, drive.RoomFailed) {
		r.parting.last = func(context.Context) error { return nil } // so that its last save stays
	}
}

// part reports whether the last write has ended, and how.
func (r *Room) part() (done bool, err error) {
	idle, err := r.journal.Poll()
	if !idle || r.parting.phase == writingLast {
		return idle, err
	}
	if r.parting.suspended || !r.runsLastJobs() {
		r.parting.phase = writingLast
		r.journal.run(r.parting.last)
	}
	return false, nil
}

// runsLastJobs reports that a closed room's save must stay, so that after a crash its jobs are tried again.
func (r *Room) runsLastJobs() bool {
	r.gate.lock()
	defer r.gate.mu.Unlock()
	return r.work.running.Load() > 0 && r.gate.now < r.workDeadline
}
