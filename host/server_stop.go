package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/platform"
)

const (
	// defaultDrainTime leaves rooms time to save and flush before "docker stop" kills the
	// process, which is after 10 s.
	defaultDrainTime = 8 * time.Second
	// stopTimeout bounds the wait for rooms to flush and clients to hear their goodbye.
	stopTimeout = 10 * time.Second
	// maxFailures bounds the rooms' errors that Serve returns. The log has all of them.
	maxFailures = 100
)

// stopRequest is what ended Serve's context.
type stopRequest uint8

const (
	byProgram stopRequest = iota
	byInterrupt
	byTerminate
)

// windDown refuses new players, lets matches and slow work finish, and stops the rooms.
func (s *Server) windDown(request stopRequest) {
	s.gate.Drain()
	s.draining.Store(true)
	development := s.inDevelopment()
	drainTime := s.cfg.DrainTime
	switch {
	case development && request == byInterrupt:
		s.abort()
	case drainTime == 0 && (!development || request == byTerminate):
		drainTime = defaultDrainTime
	}
	if request != byProgram {
		defer onSignal(s.abort)()
	}
	if drainTime > 0 && s.hurry.Err() == nil {
		s.log.Info("draining", "sessions", s.gate.Unstored(), "at_most", drainTime)
		deadline := platform.Now() + drainTime
		s.advanceUntil(nil, s.hurry.Done(), func() bool { return platform.Now() > deadline || s.gate.Unstored() == 0 })
	}
	s.gate.Shutdown("")
	deadline := platform.Now() + stopTimeout
	s.advanceUntil(nil, nil, func() bool {
		if s.gate.AwaitsWork() { // which the gate bounds
			deadline = platform.Now() + stopTimeout
		}
		return platform.Now() > deadline || s.gate.Idle() && len(s.running()) == 0
	})
}

// forward tells players who were away where their rooms have gone, for as long as they may return.
func (s *Server) forward(interrupted <-chan struct{}) {
	s.advanceUntil(interrupted, s.hurry.Done(), func() bool { return !s.gate.Forwarding() })
}

// abort waits for no match and no slow work. Rooms still save, flush and say goodbye.
func (s *Server) abort() {
	s.gate.Abort()
	s.stop(nil)
}

func (s *Server) outcome() error {
	var all []error
	if cause := context.Cause(s.hurry); !errors.Is(cause, context.Canceled) {
		all = append(all, cause)
	}
	for _, r := range s.running() {
		all = append(all, fmt.Errorf("host: room %q did not stop within %v", r.room.Name(), stopTimeout))
	}
	if jobs := s.gate.Stats().JobsCancelled; jobs > 0 {
		all = append(all, fmt.Errorf("host: %d calls of tickwire.Go were cancelled before they finished", jobs))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(append(all, s.failures...)...)
}

// Close stops the server as the end of Serve's context does, but with no DrainTime,
// and waits for that. It must not be called from a room's goroutine.
func (s *Server) Close() error {
	s.stop(nil)
	if !s.claimed.Load() {
		return s.Serve(context.Background())
	}
	<-s.life.Done()
	return nil
}
