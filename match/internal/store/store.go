// Package store is what the matchmaker needs of a database: its records, and
// serializable transactions over them. Every rule about those records lives in
// the matchmaker, so the stores cannot disagree about one.
package store

import (
	"context"
	"time"

	"github.com/tickwire/tickwire/match"
)

// Handle is a Store as the public API shows it, so that Store can still change.
type Handle interface {
	Close() error
	sealed()
}

// Store holds the records.
type Store interface {
	Handle
	// Update runs f as if no other transaction were running, and commits unless
	// f fails. It may run f more than once. Success means that the change is as
	// durable as the store can make it.
	Update(ctx context.Context, f func(Tx) error) error
	// View runs f on a snapshot.
	View(ctx context.Context, f func(Tx) error) error
	// Watch signals after a transaction that notified the topic, on any replica.
	// It is a hint: signals can be merged, spurious or lost.
	Watch(topic string) (changed <-chan struct{}, stop func())
}

// Tx is a transaction. After a failure of the database, reads find nothing and
// writes do nothing, and the transaction returns that failure whatever f says.
type Tx interface {
	Players() Table[Player]
	Tickets() Table[Ticket]
	Lobbies() Table[Lobby]
	Matches() Table[Match]
	Servers() Table[Server]
	Settings() Table[Setting]
	Rivals() Table[Rivals]
	Absences() Table[Absence]

	// Absent lists players who are in no match and were last seen before a time.
	Absent(before time.Time, limit int) []*Player
	// Waiting lists a mode's tickets in no order.
	Waiting(mode string) []*Ticket
	// Listed lists lobbies by code, of one mode or with "" of all.
	Listed(mode, afterCode string, limit int) []*Lobby
	// Overdue, Short and Hosted list active matches: those that are
	// past Due, those that want replacements, and those of one server.
	Overdue(now time.Time, limit int) []*Match
	Short(mode string) []*Match
	Hosted(server string) []*Match
	// History lists a player's matches that began, newest first.
	History(player, beforeID string, limit int) []*Match
	// Fleet lists every server by id.
	Fleet() []*Server
	Count() Counts

	Standing(mode, player string) *match.Standing
	PutStanding(mode string, s *match.Standing)
	// Leaderboard lists standings, best first, without ranks.
	Leaderboard(mode string, offset, limit int) []*match.Standing
	// Better counts the players above a rating.
	Better(mode string, rating float64) int

	Notify(topic string)
}

// Table holds records of one kind by key. A change to a record is kept only by Put.
type Table[T any] interface {
	// Get returns nil if there is no such record.
	Get(key string) *T
	Put(key string, record *T)
	Delete(key string)
}

// Counts is how much is going on.
type Counts struct {
	// Tickets is by mode, and has no zeros.
	Tickets                map[string]int
	Lobbies, ActiveMatches int
}
