//go:build !js

package sqlstore

import (
	"cmp"
	"database/sql"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

// onlyIf returns v, or SQL's null.
func onlyIf(condition bool, v any) any {
	if condition {
		return v
	}
	return nil
}

var (
	players = newLayout("tickwire_players", func(p *store.Player) []any { return []any{onlyIf(p.Match == "", p.Seen.UnixMicro())} }, "seen")
	tickets = newLayout("tickwire_tickets", func(t *store.Ticket) []any { return []any{t.Mode} }, "mode")
	lobbies = newLayout("tickwire_lobbies", func(l *store.Lobby) []any { return []any{onlyIf(l.Listed(), l.Mode)} }, "listed")
	matches = newLayout("tickwire_matches", func(m *store.Match) []any {
		return []any{m.Mode, string(m.State), onlyIf(m.Active(), m.Due().UnixMicro()), onlyIf(m.Active(), m.Server), onlyIf(m.Short(), m.Mode)}
	}, "mode", "state", "deadline", "server", "short")
	servers  = newLayout[store.Server]("tickwire_servers", nil)
	settings = newLayout[store.Setting]("tickwire_settings", nil)
	rivals   = newLayout[store.Rivals]("tickwire_rivals", nil)
	absences = newLayout[store.Absence]("tickwire_absences", nil)

	putStanding = upsert("tickwire_ratings", []string{"mode", "player"}, []string{"name", "rating", "deviation", "volatility", "games", "played"})
)

func (tx *transaction) Players() store.Table[store.Player] { return table[store.Player]{tx, players} }
func (tx *transaction) Tickets() store.Table[store.Ticket] { return table[store.Ticket]{tx, tickets} }
func (tx *transaction) Lobbies() store.Table[store.Lobby]  { return table[store.Lobby]{tx, lobbies} }
func (tx *transaction) Servers() store.Table[store.Server] { return table[store.Server]{tx, servers} }

func (tx *transaction) Rivals() store.Table[store.Rivals] { return table[store.Rivals]{tx, rivals} }

func (tx *transaction) Absences() store.Table[store.Absence] {
	return table[store.Absence]{tx, absences}
}

func (tx *transaction) Settings() store.Table[store.Setting] {
	return table[store.Setting]{tx, settings}
}

func (tx *transaction) Matches() store.Table[store.Match] {
	return matchTable{table[store.Match]{tx, matches}}
}

// matchTable also lists a match in the history of each of its players.
type matchTable struct{ table[store.Match] }

func (t matchTable) Put(id string, m *store.Match) {
	t.table.Put(id, m)
	if m.State != match.Playing {
		return
	}
	for _, team := range m.Teams {
		for _, p := range team {
			t.tx.exec("INSERT INTO tickwire_history (player, match_id) VALUES ($1, $2) ON CONFLICT DO NOTHING", p.ID, id)
		}
	}
}

func (tx *transaction) Absent(before time.Time, limit int) []*store.Player {
	return records[store.Player](tx, "SELECT record FROM tickwire_players WHERE seen < $1 ORDER BY seen LIMIT $2", before.UnixMicro(), limit)
}

func (tx *transaction) Waiting(mode string) []*store.Ticket {
	return records[store.Ticket](tx, "SELECT record FROM tickwire_tickets WHERE mode = $1", mode)
}

func (tx *transaction) Listed(mode, afterCode string, limit int) []*store.Lobby {
	if mode == "" {
		return records[store.Lobby](tx, "SELECT record FROM tickwire_lobbies WHERE listed IS NOT NULL AND id > $1 ORDER BY id LIMIT $2", afterCode, limit)
	}
	return records[store.Lobby](tx, "SELECT record FROM tickwire_lobbies WHERE listed = $1 AND id > $2 ORDER BY id LIMIT $3", mode, afterCode, limit)
}

func (tx *transaction) Overdue(now time.Time, limit int) []*store.Match {
	return records[store.Match](tx, "SELECT record FROM tickwire_matches WHERE deadline < $1 ORDER BY deadline LIMIT $2", now.UnixMicro(), limit)
}

func (tx *transaction) Short(mode string) []*store.Match {
	return records[store.Match](tx, "SELECT record FROM tickwire_matches WHERE short = $1 ORDER BY id", mode)
}

func (tx *transaction) Hosted(server string) []*store.Match {
	return records[store.Match](tx, "SELECT record FROM tickwire_matches WHERE server = $1 ORDER BY id", server)
}

func (tx *transaction) History(player, beforeID string, limit int) []*store.Match {
	const afterEveryID = "g" // ids are in hex
	return records[store.Match](tx, `SELECT m.record FROM tickwire_history h JOIN tickwire_matches m ON m.id = h.match_id
		WHERE h.player = $1 AND h.match_id < $2 ORDER BY h.match_id DESC LIMIT $3`, player, cmp.Or(beforeID, afterEveryID), limit)
}

func (tx *transaction) Fleet() []*store.Server {
	return records[store.Server](tx, "SELECT record FROM tickwire_servers ORDER BY id")
}

func (tx *transaction) Count() store.Counts {
	counts := store.Counts{
		Tickets:       map[string]int{},
		Lobbies:       tx.number("SELECT count(*) FROM tickwire_lobbies"),
		ActiveMatches: tx.number("SELECT count(*) FROM tickwire_matches WHERE deadline IS NOT NULL"),
	}
	tx.each(func(rows *sql.Rows) error {
		var mode string
		var n int
		err := rows.Scan(&mode, &n)
		counts.Tickets[mode] = n
		return err
	}, "SELECT mode, count(*) FROM tickwire_tickets GROUP BY mode")
	return counts
}

func (tx *transaction) standings(condition string, args ...any) (found []*match.Standing) {
	tx.each(func(rows *sql.Rows) error {
		var s match.Standing
		var played sql.NullInt64
		if err := rows.Scan(&s.ID, &s.Name, &s.Value, &s.Deviation, &s.Volatility, &s.Games, &played); err != nil {
			return err
		}
		if played.Valid {
			s.Played = time.UnixMicro(played.Int64).UTC()
		}
		found = append(found, &s)
		return nil
	}, "SELECT player, name, rating, deviation, volatility, games, played FROM tickwire_ratings WHERE "+condition, args...)
	return found
}

func (tx *transaction) Standing(mode, player string) *match.Standing {
	return first(tx.standings("mode = $1 AND player = $2", mode, player))
}

func (tx *transaction) PutStanding(mode string, s *match.Standing) {
	tx.exec(putStanding, mode, s.ID, s.Name, s.Value, s.Deviation, s.Volatility, s.Games, onlyIf(!s.Played.IsZero(), s.Played.UnixMicro()))
}

func (tx *transaction) Leaderboard(mode string, offset, limit int) []*match.Standing {
	return tx.standings("mode = $1 ORDER BY rating DESC, player LIMIT $2 OFFSET $3", mode, limit, offset)
}

func (tx *transaction) Better(mode string, rating float64) int {
	return tx.number("SELECT count(*) FROM tickwire_ratings WHERE mode = $1 AND rating > $2", mode, rating)
}
