package matchmaker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/queue"
)

const (
	// claimBatch is how many matches share one commit.
	claimBatch = 16
	// allocations is how many calls to an Allocator a pass makes at once.
	allocations = 8
)

// Pass expires what has gone silent, and forms what matches it can. Run calls it
// for you. Any number of passes may run at once, on any replicas.
// After an outage of its own, the service gives clients and servers a full timeout before it drops
// any.
func (s *Service) Pass(ctx context.Context) error { return s.pass(ctx, false) }

func (s *Service) pass(ctx context.Context, takeTurns bool) error {
	start := time.Now()
	counts, err := s.sweep(ctx)
	if err != nil {
		s.mu.Lock()
		s.reachableSince = s.cfg.Now()
		s.mu.Unlock()
	}
	for i := range s.cfg.Modes {
		if mode := &s.cfg.Modes[i]; counts.Tickets[mode.Name] > 0 {
			err = errors.Join(err, s.passOver(ctx, mode, takeTurns))
		}
	}
	s.stats.observePass(time.Since(start), err)
	return err
}

// takeTurn spares replicas from racing to form the same matches. Safety does not
// rest on it, so a replica that dies in its turn holds nothing up.
func (s *Service) takeTurn(ctx context.Context, mode *Mode) (mine bool, err error) {
	err = s.update(ctx, func(t *txn) error {
		key := "turn/" + mode.Name
		last := t.tx.Settings().Get(key)
		if mine = last == nil || t.now.Sub(last.Time).Abs() >= max(s.cfg.Interval*3/4, s.stats.lastPassTook()); mine {
			t.tx.Settings().Put(key, &store.Setting{Time: t.now})
		}
		return nil
	})
	return mine && err == nil, err
}

// passOver searches a snapshot, outside any transaction, and then claims each
// match that it found if its tickets are still there.
func (s *Service) passOver(ctx context.Context, mode *Mode, takeTurns bool) error {
	if takeTurns {
		if mine, err := s.takeTurn(ctx, mode); !mine {
			return err
		}
	}
	var (
		waiting []*store.Ticket
		short   []*store.Match
		fleet   []*store.Server
	)
	err := s.view(ctx, func(t *txn) error {
		waiting, short, fleet = t.tx.Waiting(mode.Name), t.tx.Short(mode.Name), t.tx.Fleet()
		return nil
	})
	if err != nil {
		return err
	}
	now := s.cfg.Now()
	found := s.search(mode, waiting, short, fleet, now)
	if s.cfg.Allocator != nil && !mode.Peer {
		return s.claimAndAllocate(ctx, mode, found)
	}
	for len(found) > 0 {
		// When the fleet is full, most matches have nowhere to go, and are not
		// worth a transaction.
		var batch []queue.Match
		for ; len(found) > 0 && len(batch) < claimBatch; found = found[1:] {
			if f := found[0]; f.Fills != nil || mode.Peer || slices.ContainsFunc(fleet, func(server *store.Server) bool {
				return s.suits(server, mode.Name, f.Region, f.Teams[0][0].Pool, now)
			}) {
				batch = append(batch, f)
			}
		}
		if err := s.claimBatch(ctx, mode, batch, fleet); err != nil {
			return err
		}
	}
	return nil
}

// claimBatch also brings the fleet up to date with the servers that it read.
func (s *Service) claimBatch(ctx context.Context, mode *Mode, batch []queue.Match, fleet []*store.Server) error {
	if len(batch) == 0 {
		return nil
	}
	return s.update(ctx, func(t *txn) error {
		for _, found := range batch {
			t.claim(mode, found, fleet)
		}
		t.onCommit(func() {
			for i, server := range fleet {
				if read, ok := t.servers.read[server.ID]; ok {
					fleet[i] = cmp.Or(read, &store.Server{ID: server.ID})
				}
			}
		})
		return nil
	})
}

func (s *Service) claimAndAllocate(ctx context.Context, mode *Mode, found []queue.Match) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	slots := make(chan struct{}, allocations)
	for _, f := range found {
		slots <- struct{}{}
		var m *store.Match
		if f.Fills != nil || !s.regions.resting(fleetKey{mode.Name, f.Teams[0][0].Pool, f.Region}, s.cfg.Now()) {
			if err := s.update(ctx, func(t *txn) error { m = t.claim(mode, f, nil); return nil }); err != nil {
				return err
			}
		}
		wg.Go(func() {
			if m != nil {
				s.allocate(ctx, m)
			}
			<-slots
		})
	}
	return nil
}

// claim turns what the search found into a new match, which it returns, or into
// replacements. It does nothing if a ticket has gone since the snapshot.
func (t *txn) claim(mode *Mode, found queue.Match, fleet []*store.Server) *store.Match {
	teams := make([][]*store.Ticket, len(found.Teams))
	for i, team := range found.Teams {
		for _, candidate := range team {
			ticket := t.tx.Tickets().Get(candidate.ID)
			if ticket == nil || ticket.Paused || slices.ContainsFunc(ticket.Players, func(p match.Participant) bool { return t.isAbsent(t.player(p.ID)) }) {
				t.count("claim_lost")
				return nil
			}
			teams[i] = append(teams[i], ticket)
		}
	}
	if found.Fills != nil {
		t.fill(found.Fills.Match.ID, mode, teams)
		return nil
	}
	m := t.newMatch(mode)
	m.Region = found.Region
	for i, team := range teams {
		for _, ticket := range team {
			m.Pool, m.Tickets, m.Teams[i] = ticket.Pool, append(m.Tickets, *ticket), append(m.Teams[i], ticket.Players...)
			if ticket.Lobby != "" {
				m.Lobbies = append(m.Lobbies, ticket.Lobby)
			}
		}
	}
	if !t.place(m, mode, fleet) {
		return nil
	}
	return m
}
