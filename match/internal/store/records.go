package store

import (
	"time"

	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/match"
)

// The JSON of these records is part of the database's format: add fields, and
// rename none.

// Player is what a player is doing. With one field for the match, and one record
// for the player, nobody can be in two.
type Player struct {
	match.Player
	Seen time.Time `json:"seen"`
	// Ticket stays set while the ticket's match is starting.
	Ticket string       `json:"ticket,omitempty"`
	Lobby  string       `json:"lobby,omitempty"`
	Match  string       `json:"match,omitempty"`
	Last   string       `json:"last,omitempty"`
	Notice match.Notice `json:"notice,omitempty"`
}

// Ticket waits in a queue. Only Paused changes once it is stored.
type Ticket struct {
	ID string `json:"id"`
	match.Request
	Players []match.Participant `json:"players"`
	Since   time.Time           `json:"since"`
	Lobby   string              `json:"lobby,omitempty"`
	Paused  bool                `json:"paused,omitempty"`
}

// Lobby is a lobby and those who were kicked from it.
type Lobby struct {
	match.Lobby
	Banned []string `json:"banned,omitempty"`
	// Match is set while the lobby is starting or playing.
	Match string `json:"match,omitempty"`
}

// Listed reports whether strangers are shown the lobby.
func (l *Lobby) Listed() bool {
	return !l.Private && l.State == match.LobbyOpen && len(l.Members) < l.Capacity
}

// Match is a match and what players may not see of it.
type Match struct {
	match.Match
	Server string `json:"server,omitempty"`
	// Private is set when a private lobby started the match.
	Private bool `json:"private,omitempty"`
	// Deadline is when an active match is given up.
	Deadline time.Time `json:"deadline"`
	// Tickets are held until the players have come, to be put back if they do not.
	Tickets []Ticket `json:"tickets,omitempty"`
	// Arrived lists the peers who have come so far.
	Arrived []string `json:"arrived,omitempty"`
	// Lobbies are those whose members are in the match.
	Lobbies []string `json:"lobbies,omitempty"`
	// ShortSince is set while the server wants free places filled.
	ShortSince time.Time `json:"short_since,omitzero"`
	// Heir is the server that the match was last offered to. Declined has those that could not take
	// it, and Former those that have had it.
	Heir     string   `json:"heir,omitempty"`
	Declined []string `json:"declined,omitempty"`
	Former   []string `json:"former,omitempty"`
	// Acceptance and Code are secrets, kept while the match is played.
	Acceptance *match.Acceptance `json:"acceptance,omitempty"`
	Code       invite.Code       `json:"code,omitzero"`
	// Reports holds each peer's word.
	Reports map[string]match.Result `json:"reports,omitempty"`
}

// ShownTo returns the record as a player may see it.
func (m *Match) ShownTo(player string) match.Match {
	shown := m.Match
	if p, _ := m.Find(player); m.Private && p == nil {
		shown.Pool, shown.Tags = "", nil
	}
	return shown
}

// Active reports whether the match is starting or being played.
func (m *Match) Active() bool { return m.State == match.Starting || m.State == match.Playing }

// Due is when an active match next needs the matchmaker's attention.
func (m *Match) Due() time.Time {
	if m.Peer && !m.ArriveBy.IsZero() && m.ArriveBy.Before(m.Deadline) {
		return m.ArriveBy
	}
	return m.Deadline
}

// Short reports whether the match wants replacements now.
func (m *Match) Short() bool { return m.State == match.Playing && !m.ShortSince.IsZero() }

// Server is a registered game server.
type Server struct {
	ID string `json:"id"`
	match.ServerInfo
	Seen time.Time `json:"seen"`
	// Matches counts the server's active matches.
	Matches int `json:"matches"`
	// Offered has the matches that it may be the heir of.
	Offered []string `json:"offered,omitempty"`
	// RestUntil keeps matches from a server that has just failed to start one.
	RestUntil time.Time `json:"rest_until,omitzero"`
}

// Rivals lists a player's opponents in one mode, latest first.
type Rivals []Rival

// Rival is an opponent, and the net rating that the player has won from them.
type Rival struct {
	ID     string  `json:"id"`
	Points float64 `json:"points"`
}

// Absence is the last time that a player missed a match, and the end of their cooldown.
type Absence struct {
	Time  time.Time `json:"time"`
	Until time.Time `json:"until"`
}

// Setting is a value that replicas share.
type Setting struct {
	Secret []byte    `json:"secret,omitempty"`
	Time   time.Time `json:"time,omitzero"`
}
