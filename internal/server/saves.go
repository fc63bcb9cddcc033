package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/save"
)

// This file is saved games.

// maxSaves bounds those that a room has under way, as each holds a checkpoint.
const maxSaves = 16

const saveFailure = "the game was not saved"

var errNotSaving = errors.New("the room was made without RoomConfig.Saving")

type saves struct {
	asked   []askedSave
	running int
	// last is closed when the newest has ended. Each waits for the one before, so that the newest wins.
	last chan struct{}
}

type askedSave struct {
	store save.Store
	name  string
	done  chan error
}

// SaveGame saves the room as it is between updates, and gives the outcome to the channel.
func (r *Room) SaveGame(store save.Store, name string) <-chan error {
	s := askedSave{store, name, make(chan error, 1)}
	switch {
	case r.Playback != nil:
		s.done <- nil
	case !r.Saving:
		r.reportSave(s, s.end(errNotSaving))
	case r.Spoilt != nil:
		r.reportSave(s, s.end(r.Spoilt))
	case len(r.saves.asked)+r.saves.running >= maxSaves:
		r.reportSave(s, s.end(fmt.Errorf("%d saves are already under way", maxSaves)))
	case r.Host == nil || r.stopped:
		r.EndSetUp()
		_ = s.end(s.write(context.Background(), r.Checkpoint()))
	default:
		r.saves.asked = append(r.saves.asked, s)
	}
	return s.done
}

func (r *Room) takeSaves() {
	for _, s := range r.saves.asked {
		checkpoint, before, done := r.Checkpoint(), r.saves.last, make(chan struct{})
		log := r.Log
		r.saves.last = done
		r.saves.running++
		r.Host.Go(func(ctx context.Context) func() {
			defer close(done)
			if before != nil {
				<-before
			}
			err := s.end(s.write(ctx, checkpoint))
			if err != nil {
				log.Error(saveFailure, "err", err)
			}
			return func() {
				r.saves.running--
				r.NoteSave(s.name, err)
			}
		})
	}
	r.saves.asked = nil
}

// refuseSaves ends those that a stopping room has not taken.
func (r *Room) refuseSaves(why error) {
	for _, s := range r.saves.asked {
		r.reportSave(s, s.end(why))
	}
	r.saves.asked = nil
}

func (r *Room) reportSave(s askedSave, err error) {
	r.Log.Error(saveFailure, "err", err)
	r.NoteSave(s.name, err)
}

func (s askedSave) write(ctx context.Context, checkpoint *journal.Checkpoint) error {
	if err := checkpoint.CheckSize(); err != nil {
		return err
	}
	old, err := s.store.Read(ctx, s.name)
	if err == nil {
		_, err = journal.Merge(old)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("what has that name cannot be read, so it is left as it is: %w", err)
	}
	return s.store.Write(ctx, s.name, new(journal.Position).Write(journal.Record{Checkpoint: checkpoint}))
}

func (s askedSave) end(err error) error {
	if err != nil {
		err = fmt.Errorf("tickwire: saving %q: %w", s.name, err)
	}
	s.done <- err
	return err
}

// LoadGame loads a saved game into a room that is set up and not served.
func (r *Room) LoadGame(store save.Store, name string) error {
	r.PastSetUp = true // or a game would work until its first save
	switch {
	case !r.Saving:
		return errNotSaving
	case r.Host != nil:
		return errors.New("the room is being served; make another, and load that before serving it")
	case r.Playback != nil && r.Playback.Loaded(name):
		return nil // the recording starts from what was loaded
	case r.Playback != nil:
		return fmt.Errorf("the recorded room did not load %q: %w", name, fs.ErrNotExist)
	}
	records, err := store.Read(context.Background(), name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.Spoilt = err
		}
		return err
	}
	if err := r.Core().Restore(name, records); err != nil {
		return err
	}
	*r.restored = restoration{ending: world.Copied}
	r.SavedGame = &name
	return nil
}
