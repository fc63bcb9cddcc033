package matchmaker

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// Stats is a reading of a Service.
type Stats struct {
	// Tickets (by mode), Lobbies, Matches and Servers are what the last pass saw,
	// over all replicas. The other fields are this replica's own.
	Tickets                   map[string]int
	Lobbies, Matches, Servers int
	Streams                   int
	// Events counts what has happened, by names such as "ticket_matched".
	Events map[string]uint64
	// Refusals counts requests that failed.
	Refusals map[match.Code]uint64
	// Evicted counts Serve's connections that were closed to make room for newer ones,
	// and Stalled its answers that a client did not read in time.
	Evicted, Stalled uint64
	// Waits is how long tickets waited for a match, and Passes how long passes took.
	Waits, Passes Histogram
}

// Histogram summarises durations, in seconds.
type Histogram struct {
	Count uint64
	Sum   float64
	// AtMost counts the durations up to each bound.
	AtMost map[float64]uint64
}

func (h *Histogram) observe(d time.Duration, bounds ...float64) {
	if h.AtMost == nil {
		h.AtMost = map[float64]uint64{}
	}
	h.Count++
	h.Sum += d.Seconds()
	for _, bound := range bounds {
		if h.AtMost[bound] += 0; d.Seconds() <= bound {
			h.AtMost[bound]++
		}
	}
}

type stats struct {
	// tickets and lobbies are the last pass's counts plus what this replica has
	// added since. Counting them in each transaction would make all conflict.
	tickets, lobbies atomic.Int64
	cut              listen.HTTPCounters

	mu       sync.Mutex
	now      Stats
	lastPass time.Duration
}

// Stats returns the service's counters.
func (s *Service) Stats() Stats {
	s.stats.mu.Lock()
	defer s.stats.mu.Unlock()
	r := s.stats.now
	r.Tickets, r.Events, r.Refusals = map[string]int{}, maps.Clone(r.Events), maps.Clone(r.Refusals)
	for _, mode := range s.cfg.Modes {
		r.Tickets[mode.Name] = s.stats.now.Tickets[mode.Name]
	}
	r.Waits.AtMost, r.Passes.AtMost = maps.Clone(r.Waits.AtMost), maps.Clone(r.Passes.AtMost)
	r.Streams = s.limiters.streams.count()
	r.Evicted, r.Stalled = s.stats.cut.Evicted.Load(), s.stats.cut.Stalled.Load()
	return r
}

func increment[K comparable](mu *sync.Mutex, counts *map[K]uint64, key K) {
	mu.Lock()
	defer mu.Unlock()
	if *counts == nil {
		*counts = map[K]uint64{}
	}
	(*counts)[key]++
}

func (s *stats) count(event string) { increment(&s.mu, &s.now.Events, event) }

func (s *stats) countRefusal(code match.Code) { increment(&s.mu, &s.now.Refusals, code) }

func (s *stats) observeWait(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.Waits.observe(d, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300)
}

func (s *stats) observePass(d time.Duration, err error) {
	if err != nil {
		s.count("pass_failed")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPass = d
	s.now.Passes.observe(d, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 5)
}

func (s *stats) lastPassTook() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastPass
}

func (s *stats) setCounts(counts store.Counts, servers int) {
	tickets := 0
	for _, n := range counts.Tickets {
		tickets += n
	}
	s.tickets.Store(int64(tickets))
	s.lobbies.Store(int64(counts.Lobbies))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.Tickets, s.now.Lobbies, s.now.Matches, s.now.Servers = counts.Tickets, counts.Lobbies, counts.ActiveMatches, servers
}
