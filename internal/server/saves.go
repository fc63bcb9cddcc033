package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/save"
)

// This file is saved games.

// maxSaves bounds those that a room has under way, as each holds a checkpoint.
const maxSaves = 16

var errNotSaving = errors.New("the room was made without RoomConfig.Saving")

type saves struct {
	asked   []*savedGame
	running int
	// last is the newest that has its checkpoint.
	last *savedGame
}

// savedGame is one call of Save.
type savedGame struct {
	store save.Store
	name  string
	log   *slog.Logger
	done  chan error

	checkpoint *journal.Checkpoint
	// before is written first, so that the newest wins.
	before  *savedGame
	writing sync.Once
	err     error
}

// SaveGame saves the room as it is between updates, and gives the outcome to the channel.
func (r *Room) SaveGame(store save.Store, name string) <-chan error {
	s := &savedGame{store: store, name: name, log: r.Log, done: make(chan error, 1)}
	switch {
	case r.Playback != nil:
		s.end(nil)
	case !r.Saving:
		r.refuseSave(s, errNotSaving)
	case r.Spoilt != nil:
		r.refuseSave(s, r.Spoilt)
	case r.stopped && r.Updating():
		r.refuseSave(s, fmt.Errorf("%w halfway through a tick", drive.RoomFailed))
	case len(r.saves.asked)+r.saves.running >= maxSaves:
		r.refuseSave(s, fmt.Errorf("%d saves are already under way", maxSaves))
	case r.Host == nil || r.stopped:
		r.EndSetUp()
		r.takeSave(s)
		s.finish(context.Background())
	default:
		r.saves.asked = append(r.saves.asked, s)
	}
	return s.done
}

func (r *Room) takeSave(s *savedGame) {
	s.checkpoint, s.before = r.Checkpoint(), r.saves.last
	r.saves.last = s
}

func (r *Room) takeSaves() {
	for _, s := range r.saves.asked {
		r.takeSave(s)
		r.saves.running++
		r.Host.Go(func(ctx context.Context) func() {
			s.finish(ctx)
			return func() {
				r.saves.running--
				r.NoteSave(s.name, s.err)
			}
		})
	}
	r.saves.asked = nil
}

// refuseSaves ends those that a stopping room has not taken.
func (r *Room) refuseSaves(why error) {
	for _, s := range r.saves.asked {
		r.refuseSave(s, why)
	}
	r.saves.asked = nil
}

func (r *Room) refuseSave(s *savedGame, why error) {
	s.end(why)
	r.NoteSave(s.name, s.err)
}

// finish writes it, or waits for the goroutine that is doing so.
func (s *savedGame) finish(ctx context.Context) {
	s.writing.Do(func() {
		if s.before != nil {
			s.before.finish(ctx)
		}
		s.end(s.write(ctx))
		s.checkpoint, s.before = nil, nil
	})
}

func (s *savedGame) write(ctx context.Context) error {
	if err := s.checkpoint.CheckSize(); err != nil {
		return err
	}
	old, err := s.store.Read(ctx, s.name)
	if err == nil {
		_, err = journal.Merge(old)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("what has that name cannot be read, so it is left as it is: %w", err)
	}
	return s.store.Write(ctx, s.name, new(journal.Position).Write(journal.Record{Checkpoint: s.checkpoint}))
}

func (s *savedGame) end(err error) {
	if err != nil {
		s.err = fmt.Errorf("tickwire: saving %q: %w", s.name, err)
		s.log.Error("the game was not saved", "err", s.err)
	}
	s.done <- s.err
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
