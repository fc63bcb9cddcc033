package matchmaker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// txn is one attempt at a transaction. Every rule of the service is a method of
// it, and has no effect outside the store but through onCommit.
type txn struct {
	tx  store.Tx
	s   *Service
	now time.Time

	players records[store.Player]
	lobbies records[store.Lobby]
	matches records[store.Match]
	servers records[store.Server]

	committed []func()
}

// records gives each key one record for the whole transaction, so that a rule
// never overwrites what another that it called has changed.
type records[T any] struct {
	table store.Table[T]
	read  map[string]*T
}

func (r *records[T]) get(key string) *T {
	record, ok := r.read[key]
	if !ok && key != "" {
		record = r.table.Get(key)
		r.remember(key, record)
	}
	return record
}

func (r *records[T]) put(key string, record *T) {
	r.remember(key, record)
	r.table.Put(key, record)
}

func (r *records[T]) delete(key string) {
	r.remember(key, nil)
	r.table.Delete(key)
}

func (r *records[T]) remember(key string, record *T) {
	if r.read == nil {
		r.read = map[string]*T{}
	}
	r.read[key] = record
}

func (s *Service) begin(tx store.Tx) *txn {
	t := &txn{tx: tx, s: s, now: s.cfg.Now().UTC()}
	t.players.table, t.lobbies.table = tx.Players(), tx.Lobbies()
	t.matches.table, t.servers.table = tx.Matches(), tx.Servers()
	return t
}

func (s *Service) update(ctx context.Context, f func(*txn) error) error {
	var ruled error
	err := s.transact(ctx, s.cfg.records().Update, func(t *txn) error {
		ruled = f(t)
		return ruled
	})
	if err != nil && !errors.Is(err, ruled) && !errors.Is(err, context.Canceled) {
		s.noteFailedWrite()
	}
	return err
}

func (s *Service) view(ctx context.Context, f func(*txn) error) error {
	return s.transact(ctx, s.cfg.records().View, f)
}

// storeTimeout keeps a database that has stopped answering from hanging a caller.
const storeTimeout = 30 * time.Second

func (s *Service) transact(ctx context.Context, run func(context.Context, func(store.Tx) error) error, f func(*txn) error) error {
	ctx, stop := context.WithTimeout(ctx, storeTimeout)
	defer stop()
	var t *txn
	err := run(ctx, func(tx store.Tx) error {
		if t != nil {
			s.stats.count("store_retried")
		}
		t = s.begin(tx)
		return f(t)
	})
	if err == nil {
		for _, f := range t.committed {
			f()
		}
	}
	return err
}

func (t *txn) onCommit(f func()) { t.committed = append(t.committed, f) }

func (t *txn) count(event string) { t.onCommit(func() { t.s.stats.count(event) }) }

func playerTopic(id string) string { return "p" + id }
func serverTopic(id string) string { return "s" + id }

// player returns a player's record, or a blank one that is not yet stored.
func (t *txn) player(id string) *store.Player {
	p := t.players.get(id)
	if p == nil {
		p = &store.Player{Player: match.Player{ID: id}, Seen: t.now}
		t.players.remember(id, p)
	}
	return p
}

// actor returns the record of a player who is asking for a change.
func (t *txn) actor(who match.Player) *store.Player {
	p := t.player(who.ID)
	p.Name, p.Seen, p.Notice = who.Name, t.now, ""
	return p
}

func (t *txn) savePlayer(p *store.Player) {
	t.players.put(p.ID, p)
	t.tx.Notify(playerTopic(p.ID))
}

func (t *txn) saveLobby(l *store.Lobby) {
	t.lobbies.put(l.Code, l)
	for _, member := range l.Members {
		t.tx.Notify(playerTopic(member.ID))
	}
}

func (t *txn) saveMatch(m *store.Match) {
	t.matches.put(m.ID, m)
	for p := range participants(m) {
		t.tx.Notify(playerTopic(p.ID))
	}
	if m.Server != "" {
		t.tx.Notify(serverTopic(m.Server))
	}
}

// newID returns an id that sorts by time and cannot be guessed.
func (t *txn) newID() string {
	var random [8]byte
	_, _ = rand.Read(random[:])
	return fmt.Sprintf("%012x%x", max(t.now.UnixMilli(), 0), random)
}
