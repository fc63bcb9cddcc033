package matchmaker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// failuresBeforeRest is how many allocations in a row may fail before a region
// is rested, so that a broken allocator is not asked for every ticket each pass.
const failuresBeforeRest = 5

func (s *Service) needsAllocation(m *store.Match) bool { return !m.Peer && s.cfg.Allocator != nil }

// allocate asks the allocator for a server, and calls the match off if it has none.
func (s *Service) allocate(ctx context.Context, m *store.Match) bool {
	asking, stop := context.WithTimeout(ctx, s.cfg.StartTimeout/2)
	defer stop()
	err := s.cfg.Allocator.Allocate(asking, m.Match)
	if s.regions.note(fleetKey{m.Mode, m.Pool, m.Region}, err, s.cfg.Now()) {
		s.cfg.Log.Warn("no server was allocated, so the region is rested", "mode", m.Mode, "pool", m.Pool, "region", m.Region, "error", err)
	}
	if err == nil {
		return true
	}
	// If this fails too, the match's deadline does the same a little later.
	_ = s.update(ctx, func(t *txn) error {
		if m := t.matches.get(m.ID); m != nil && m.State == match.Starting {
			t.giveUp(m)
		}
		return nil
	})
	return false
}

// fleetKey is what is rested, since each mode and pool may have a fleet of its own.
type fleetKey struct{ mode, pool, region string }

// regionRests remembers, for this replica, which regions have had no servers.
type regionRests struct {
	mu    sync.Mutex
	rests recent[fleetKey, rest]
}

type rest struct {
	failures int
	until    time.Time
}

func (r *regionRests) resting(key fleetKey, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	state, _ := r.rests.get(key)
	return now.Before(state.until)
}

// note records the outcome of an allocation, and reports whether a rest began.
func (r *regionRests) note(key fleetKey, err error, now time.Time) (began bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	state, _ := r.rests.get(key)
	state.failures++
	if err == nil {
		state.failures = 0
	} else if state.failures >= failuresBeforeRest || errors.Is(err, match.ErrNoServer) || errors.Is(err, context.DeadlineExceeded) {
		began = !now.Before(state.until)
		state.until = now.Add(restAfterFailure)
	}
	r.rests.put(key, state)
	return began
}
