package server

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
)

// shadow is a Follower that loads a room's checkpoints into fresh rooms, and checks that they go on as it does.
type shadow struct {
	room   *Room
	fresh  func() (drive.Savable, error)
	report func(error)
	// Each twin is replaced after so many updates. State that matters only briefly is missed
	// unless a load falls while it does, and an effect may take long to show.
	twins [2]twin
}

type twin struct {
	*Room
	life, loadedAt, loadedTick uint64
}

// Shadow implements drive.Savable.
func (c Core) Shadow(fresh func() (drive.Savable, error), report func(error)) {
	s := &shadow{room: c.r, fresh: fresh, report: report}
	s.twins[0].life, s.twins[1].life = 13, 10*uint64(c.r.TickRate)+1
	c.r.Follow(s)
}

func (s *shadow) Jumped() { s.twins[0].Room, s.twins[1].Room = nil, nil }

func (s *shadow) Updated(f journal.Frame) {
	for i := range s.twins {
		if err := s.step(&s.twins[i], f); err != nil {
			s.room.Unfollow(s)
			s.report(err)
			return
		}
	}
}

func (s *shadow) step(t *twin, f journal.Frame) error {
	r := s.room
	if t.Room != nil {
		if err := t.follow(r, f); err != nil {
			return err
		}
		if r.Updates-t.loadedAt < t.life {
			return nil
		}
	}
	savable, err := s.fresh()
	core, ok := savable.(Core)
	if err != nil || !ok {
		return cmp.Or(err, errNotSaving)
	}
	t.Room, t.loadedAt, t.loadedTick = core.r, r.Updates, r.Tick
	return t.Load(r.Checkpoint())
}

func (t *twin) follow(r *Room, f journal.Frame) error {
	err := t.Replay(r.Name(), f)
	if err != nil && !errors.Is(err, world.ErrDiverged) {
		return err
	}
	difference := r.Difference(t.World)
	if difference == "" && err == nil {
		return nil
	}
	return fmt.Errorf("on tick %d the room differs from one that loaded its save of tick %d: %s; "+
		"if the game keeps state outside the room, register it with Room.Keep, and otherwise look for a clock, a global generator or the order of a map",
		r.Tick, t.loadedTick, cmp.Or(difference, "they sent or rewound different things"))
}
