package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire/match"
)

// MemoryHistory is how many ended matches a Memory keeps.
const MemoryHistory = 10_000

// Memory is a Store for one process, which forgets everything when that ends.
// The zero value is empty and ready to use.
type Memory struct {
	Topics
	mu        sync.RWMutex
	players   rows[Player]
	tickets   rows[Ticket]
	lobbies   rows[Lobby]
	active    rows[Match]
	ended     rows[Match]
	servers   rows[Server]
	settings  rows[Setting]
	standings rows[rated]
	rivals    rows[Rivals]
	absences  rows[Absence]
}

type rated struct {
	mode string
	match.Standing
}

// Update implements Store.
func (m *Memory) Update(ctx context.Context, f func(Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	tx := &memoryTx{Memory: m}
	defer func() {
		for _, undo := range slices.Backward(tx.undo) {
			undo()
		}
	}()
	if err := f(tx); err != nil {
		return err
	}
	tx.undo = nil
	m.forgetOldest()
	m.Publish(tx.topics...)
	return nil
}

// forgetOldest trims the history in batches, since each trim sorts it.
func (m *Memory) forgetOldest() {
	if len(m.ended) <= MemoryHistory+MemoryHistory/10 {
		return
	}
	all := m.ended.where(func(*Match) bool { return true })
	slices.SortFunc(all, func(a, b *Match) int { return b.Ended.Compare(a.Ended) })
	for _, old := range all[MemoryHistory:] {
		delete(m.ended, old.ID)
	}
}

// View implements Store.
func (m *Memory) View(ctx context.Context, f func(Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return f(&memoryTx{Memory: m})
}

// Close implements Store.
func (m *Memory) Close() error { return nil }

type memoryTx struct {
	*Memory
	undo   []func()
	topics []string
}

func (tx *memoryTx) Notify(topic string) { tx.topics = append(tx.topics, topic) }

func (tx *memoryTx) Players() Table[Player] { return table[Player]{tx, &tx.players, shallow[Player]} }
func (tx *memoryTx) Tickets() Table[Ticket] { return table[Ticket]{tx, &tx.tickets, shallow[Ticket]} }
func (tx *memoryTx) Lobbies() Table[Lobby]  { return table[Lobby]{tx, &tx.lobbies, deep[Lobby]} }
func (tx *memoryTx) Servers() Table[Server] { return table[Server]{tx, &tx.servers, shallow[Server]} }
func (tx *memoryTx) Settings() Table[Setting] {
	return table[Setting]{tx, &tx.settings, shallow[Setting]}
}

func (tx *memoryTx) Rivals() Table[Rivals] { return table[Rivals]{tx, &tx.rivals, shallow[Rivals]} }

func (tx *memoryTx) Absences() Table[Absence] {
	return table[Absence]{tx, &tx.absences, shallow[Absence]}
}

func (tx *memoryTx) Matches() Table[Match] {
	return matchTable{table[Match]{tx, &tx.active, deep[Match]}, table[Match]{tx, &tx.ended, deep[Match]}}
}

func (tx *memoryTx) Absent(before time.Time, limit int) []*Player {
	found := tx.players.where(func(p *Player) bool { return p.Match == "" && p.Seen.Before(before) })
	return page(found, func(a, b *Player) int { return a.Seen.Compare(b.Seen) }, limit, shallow)
}

func (tx *memoryTx) Waiting(mode string) []*Ticket {
	return tx.tickets.where(func(t *Ticket) bool { return t.Mode == mode })
}

func (tx *memoryTx) Listed(mode, afterCode string, limit int) []*Lobby {
	found := tx.lobbies.where(func(l *Lobby) bool { return l.Listed() && l.Code > afterCode && (mode == "" || l.Mode == mode) })
	return page(found, func(a, b *Lobby) int { return strings.Compare(a.Code, b.Code) }, limit, deep)
}

func byID(a, b *Match) int { return strings.Compare(a.ID, b.ID) }

func (tx *memoryTx) Overdue(now time.Time, limit int) []*Match {
	return page(tx.active.where(func(m *Match) bool { return m.Due().Before(now) }), byID, limit, deep)
}

func (tx *memoryTx) Short(mode string) []*Match {
	return page(tx.active.where(func(m *Match) bool { return m.Short() && m.Mode == mode }), byID, len(tx.active), deep)
}

func (tx *memoryTx) Hosted(server string) []*Match {
	return page(tx.active.where(func(m *Match) bool { return m.Server == server }), byID, len(tx.active), deep)
}

func (tx *memoryTx) History(player, beforeID string, limit int) []*Match {
	played := func(m *Match) bool {
		p, _ := m.Find(player)
		return p != nil && m.State != match.Starting && (beforeID == "" || m.ID < beforeID)
	}
	found := append(tx.active.where(played), tx.ended.where(played)...)
	return page(found, func(a, b *Match) int { return byID(b, a) }, limit, deep)
}

func (tx *memoryTx) Fleet() []*Server {
	all := tx.servers.where(func(*Server) bool { return true })
	return page(all, func(a, b *Server) int { return strings.Compare(a.ID, b.ID) }, len(all), shallow)
}

func (tx *memoryTx) Count() Counts {
	counts := Counts{Tickets: map[string]int{}, Lobbies: len(tx.lobbies), ActiveMatches: len(tx.active)}
	for _, t := range tx.tickets {
		counts.Tickets[t.Mode]++
	}
	return counts
}

func (tx *memoryTx) Standing(mode, player string) *match.Standing {
	if r := tx.standings[mode+"\x00"+player]; r != nil {
		return shallow(&r.Standing)
	}
	return nil
}

func (tx *memoryTx) PutStanding(mode string, s *match.Standing) {
	table[rated]{tx, &tx.standings, shallow[rated]}.Put(mode+"\x00"+s.ID, &rated{mode, *s})
}

func (tx *memoryTx) Leaderboard(mode string, offset, limit int) (standings []*match.Standing) {
	best := page(tx.standings.where(func(r *rated) bool { return r.mode == mode }), func(a, b *rated) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), strings.Compare(a.ID, b.ID))
	}, offset+limit, shallow)
	for _, r := range best[min(offset, len(best)):] {
		standings = append(standings, &r.Standing)
	}
	return standings
}

func (tx *memoryTx) Better(mode string, rating float64) int {
	return len(tx.standings.where(func(r *rated) bool { return r.mode == mode && r.Value > rating }))
}
