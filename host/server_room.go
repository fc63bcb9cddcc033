package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/session"
)

// stuckAfter is how long one tick runs before it is reported, though it has not ended.
const stuckAfter = 2 * time.Second

// roomCore lets Do find the public room behind a core.
type roomCore struct {
	drive.Room
	public *tickwire.Room
}

func coreOf(room *tickwire.Room) roomCore { return roomCore{drive.Core[drive.Room](room), room} }

// runner is the goroutine of one room.
type runner struct {
	room *session.Room
	wake platform.Signal
	done chan struct{}
	// stepSince is when the running step began, or zero.
	stepSince atomic.Int64
	tick      atomic.Uint64 // as of the last step
	placement placement
	reported  int64 // the stepSince last reported as stuck
}

// AddRoom serves a room under a name until it is closed, even while it is empty. From
// now on, touch the room only from its own callbacks or through Do: any other use panics.
func (s *Server) AddRoom(name string, room *tickwire.Room) error {
	_, err := s.addRoom(name, room, s.gate.AddRoom)
	return err
}

// AddPrivateRoom is AddRoom for a room whose players a back end chooses. Whatever
// Config.DevTokens says, it refuses a development token that was got without the secret.
func (s *Server) AddPrivateRoom(name string, room *tickwire.Room) error {
	_, err := s.addRoom(name, room, s.gate.AddPrivateRoom)
	return err
}

func (s *Server) addRoom(name string, room *tickwire.Room, add func(string, drive.Room) (*session.Room, error)) (*runner, error) {
	if room == nil {
		return nil, errors.New("host: the room is nil; check the error from tickwire.NewRoom")
	}
	release, err := drive.Claim(room)
	if err != nil {
		return nil, fmt.Errorf("host: %w", err)
	}
	added, err := add(name, coreOf(room))
	if err != nil {
		release()
		return nil, err
	}
	return s.runnerOf(added), nil
}

// CloseRoom ends a room, and tells its players that it shut down, with this text. A room
// with slow work first runs on for that. It reports whether there was such a room, and
// does not wait. One that an upgrade has just passed to another server does not count.
func (s *Server) CloseRoom(name, text string) bool {
	return s.gate.CloseRoom(name, drive.Goodbye{Reason: drive.Shutdown, Text: text})
}

// RoomDone returns a channel that is closed once a room that is open now has stopped, and
// none of its code will run again. With no such room, it is closed already.
func (s *Server) RoomDone(name string) <-chan struct{} {
	if r := s.runnerOf(s.gate.Room(name)); r != nil {
		return r.done
	}
	done := make(chan struct{})
	close(done)
	return done
}

// Rooms lists the names of the open rooms, in order.
func (s *Server) Rooms() []string {
	var names []string
	for _, room := range s.gate.Rooms() {
		names = append(names, room.Name())
	}
	slices.Sort(names)
	return names
}

// Do runs f on a room's goroutine, between ticks, and waits for it. If ctx ends first,
// f may still run later. A room that calls Do on itself waits until ctx ends.
func (s *Server) Do(ctx context.Context, name string, f func(*tickwire.Room)) error {
	r := s.runnerOf(s.gate.Room(name))
	if r == nil {
		return fmt.Errorf("host: room %q: %w", name, drive.NoSuchRoom)
	}
	ran := make(chan struct{})
	if !r.room.Call(func() { f(r.room.Core().(roomCore).public); close(ran) }) {
		return fmt.Errorf("host: room %q is closing, or has too many calls waiting", name)
	}
	select {
	case <-ran:
	case <-ctx.Done():
		return ctx.Err()
	case <-r.done:
		select {
		case <-ran:
		default:
			return errors.Join(fmt.Errorf("host: room %q ended first: %w", name, drive.NoSuchRoom), r.failure())
		}
	}
	return nil
}

func (s *Server) runnerOf(room *session.Room) *runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runners[room]
}

func (s *Server) running() []*runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.runners))
}

func (s *Server) launch(room *session.Room) (wake func()) {
	r := &runner{room: room, wake: platform.NewSignal(), done: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runners[room] = r
	go func() {
		defer s.retire(r)
		<-s.started
		r.run(s.catchUp)
	}()
	return r.wake.Raise
}

func (r *runner) run(catchUp func(due time.Duration)) {
	var out outbox
	r.room.SetOutput(out.add)
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	var core drive.Room
	fence := new(drive.Fence) // until the room is open
	for {
		fence.Lower()
		began := platform.Now()
		r.stepSince.Store(int64(began))
		wake, alive := r.room.Step()
		r.stepSince.Store(0)
		out.flush()
		if !alive {
			return
		}
		if core == nil && r.room.Started() {
			core = r.room.Core()
			fence = drive.FenceOf(core.(roomCore).public)
		}
		if core != nil && r.tick.Swap(core.Tick()) != core.Tick() {
			r.placement.noteTick(platform.Now() - began)
			r.placement.align(core.(roomCore).Room)
		}
		fence.Raise()
		timer.Reset(wake - platform.Now())
		select {
		case <-timer.C:
		case <-r.wake:
		}
		catchUp(wake)
	}
}

// failure is why a room that has ended did so, or nil if it was meant to.
func (r *runner) failure() error {
	if err := r.room.Err(); err != nil {
		return fmt.Errorf("host: room %q: %w", r.room.Name(), err)
	}
	return nil
}

func (s *Server) retire(r *runner) {
	defer close(r.done)
	stats := r.stats()
	// On a server that lives on, a room's panic is that room's alone.
	fails := r.room.StopErr() != nil || s.oneRoom || s.draining.Load()
	err := r.failure()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runners, r.room)
	s.retired.add(stats)
	if err != nil && fails && len(s.failures) < maxFailures {
		s.failures = append(s.failures, err)
	}
}

// reportStuckRooms covers the tick that never ends, which its room cannot report.
func (s *Server) reportStuckRooms() {
	for _, r := range s.running() {
		since := r.stepSince.Load()
		if spent := platform.Now() - time.Duration(since); since != 0 && since != r.reported && spent > stuckAfter {
			r.reported = since
			s.log.Error("room is stuck", "room", r.room.Name(), "after_tick", r.tick.Load(), "for", spent.Round(time.Second))
		}
	}
}
