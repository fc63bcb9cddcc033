package matchmaker

import (
	"context"
	"slices"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// sweepLimit bounds the players, and the matches, that one pass expires.
const sweepLimit = 2000

func (t *txn) isAbsent(p *store.Player) bool { return t.now.Sub(p.Seen) > t.s.cfg.ClientTimeout }

// touch notes that a client is still there. It writes only now and then.
func (s *Service) touch(ctx context.Context, player string) error {
	due := false
	err := s.view(ctx, func(t *txn) error {
		p := t.players.get(player)
		due = p != nil && t.now.Sub(p.Seen) > s.cfg.ClientTimeout/4
		return nil
	})
	if !due || err != nil {
		return err
	}
	return s.update(ctx, func(t *txn) error {
		if p := t.players.get(player); p != nil {
			p.Seen = t.now
			t.players.put(player, p)
		}
		return nil
	})
}

// sweep finds what is overdue in a snapshot, and checks each thing again in the
// transaction that expires it.
func (s *Service) sweep(ctx context.Context) (counts store.Counts, err error) {
	reachable := s.cfg.Now().Sub(s.lastUnreachable())
	var work []func(*txn)
	err = s.view(ctx, func(t *txn) error {
		work = nil
		for _, m := range t.tx.Overdue(t.now, sweepLimit) {
			work = append(work, func(t *txn) { t.expireMatch(m.ID) })
		}
		fleet := t.tx.Fleet()
		for _, server := range fleet {
			if t.isLost(server) && reachable > lostAfter*s.cfg.ServerTimeout {
				work = append(work, func(t *txn) { t.expireServer(server.ID) })
			}
		}
		if reachable > s.cfg.ClientTimeout {
			for _, p := range t.tx.Absent(t.now.Add(-s.cfg.ClientTimeout), sweepLimit) {
				work = append(work, func(t *txn) { t.expirePlayer(p.ID) })
			}
		}
		counts = t.tx.Count()
		alive := slices.DeleteFunc(fleet, func(server *store.Server) bool { return !s.isAlive(server, t.now) })
		t.onCommit(func() { s.stats.setCounts(counts, len(alive)) })
		return nil
	})
	for batch := range slices.Chunk(work, claimBatch) {
		if err != nil {
			break
		}
		err = s.update(ctx, func(t *txn) error {
			for _, expire := range batch {
				expire(t)
			}
			return nil
		})
	}
	// A match that was called off has put tickets back.
	if len(work) > 0 && err == nil {
		err = s.view(ctx, func(t *txn) error { counts = t.tx.Count(); return nil })
	}
	return counts, err
}

func (t *txn) expireMatch(id string) {
	switch m := t.matches.get(id); {
	case m == nil || !m.Active():
	case m.Deadline.Before(t.now):
		t.giveUp(m)
	case m.Due().Before(t.now):
		t.takeAttendance(m, peerAttendance(m))
	}
}

func (t *txn) isLost(server *store.Server) bool {
	return t.now.Sub(server.Seen) > time.Duration(lostAfter)*t.s.cfg.ServerTimeout
}

func (t *txn) expireServer(id string) {
	if server := t.servers.get(id); server != nil && t.isLost(server) {
		t.removeServer(id)
		t.count("server_lost")
		t.onCommit(func() { t.s.cfg.Log.Warn("game server lost", "server", id) })
	}
}

// expirePlayer keeps the notice for one more timeout, and then nothing.
func (t *txn) expirePlayer(id string) {
	switch p := t.players.get(id); {
	case p == nil || p.Match != "" || !t.isAbsent(p):
	case p.Ticket == "" && p.Lobby == "":
		t.players.delete(id)
	default:
		t.withdraw(p, "ticket_expired")
		p.Seen = t.now
		t.dismiss(p, match.Expired)
	}
}
