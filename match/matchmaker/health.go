package matchmaker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

const (
	// probeInterval bounds the writes that a route with no login can cause.
	probeInterval = time.Second
	probeTimeout  = 5 * time.Second
	// unhealthyFor is how long a failed write is held against the store. A probe
	// alone would not do: a full disk may have room to overwrite its row.
	unhealthyFor = 10 * time.Second
)

type health struct {
	lastFailure atomic.Pointer[time.Time]

	probing   sync.Mutex
	lastProbe time.Time
}

func (s *Service) noteFailedWrite() { s.health.lastFailure.Store(new(s.cfg.Now())) }

func (s *Service) checkHealth(ctx context.Context, _ *caller, _ none) (none, error) {
	s.probeStore(ctx)
	if failed := s.health.lastFailure.Load(); failed != nil && s.cfg.Now().Sub(*failed) < unhealthyFor {
		return none{}, refuse(match.ErrUnavailable, "writes to the database are failing; the log says why")
	}
	return none{}, nil
}

func (s *Service) probeStore(ctx context.Context) {
	s.health.probing.Lock()
	defer s.health.probing.Unlock()
	if s.cfg.Now().Sub(s.health.lastProbe).Abs() < probeInterval {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer stop()
	err := s.update(ctx, func(t *txn) error {
		t.tx.Settings().Put("health", &store.Setting{Time: t.now})
		return nil
	})
	if err != nil {
		s.errorLog.Do(func() { s.cfg.Log.Error("the database cannot be written", "error", err) })
	}
	s.health.lastProbe = s.cfg.Now()
}
