// Package match takes a player from "play" to a match. It holds the clients of
// the matchmaker, for players and for game servers, and the types that they
// exchange with it. In a browser it uses fetch, and links no net/http.
//
// The service itself is package matchmaker, and package fleet runs a game
// server's side of it.
package match

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

// Player is who a login says that someone is.
type Player struct {
	ID string `json:"id"`
	// Name is for display. It is the player's own text, and need not be unique.
	Name string `json:"name"`
}

// State is how far a match has got.
type State string

// The states of a Match.
const (
	// Starting is seen by game servers only: the match waits for one to accept it.
	Starting State = "starting"
	Playing  State = "playing"
	// Finished has a Result, and has moved the ratings if it is Rated.
	Finished State = "finished"
	// Abandoned lost its server or ran out of time, and a late result still counts; or
	// else it NeverBegan.
	Abandoned State = "abandoned"
	// Disputed is a peer match whose reports differ. It moves no rating.
	Disputed State = "disputed"
)

// Match is the public record of a match. It holds no secret.
type Match struct {
	// ID is also the name of the match's room. IDs sort by age.
	ID     string `json:"id"`
	Mode   string `json:"mode"`
	Region string `json:"region,omitempty"`
	State  State  `json:"state"`
	// Peer is set when the players connect to each other, with no game server.
	Peer  bool `json:"peer,omitempty"`
	Rated bool `json:"rated,omitempty"`
	// Teams has one entry for each team of the mode. A lobby may leave some empty.
	Teams [][]Participant `json:"teams"`
	// Pool is that of the match's tickets or lobby, and Tags are those of its lobby.
	// Those of a private lobby are shown only to the match's players and server.
	Pool    string            `json:"pool,omitempty"`
	Tags    map[string]string `json:"tags,omitempty"`
	Created time.Time         `json:"created"`
	Ended   time.Time         `json:"ended,omitzero"`
	Result  *Result           `json:"result,omitempty"`
	// Opened is when the players were let in. ArriveBy is when they must have connected,
	// and is cleared once it is known who did.
	Opened   time.Time `json:"opened,omitzero"`
	ArriveBy time.Time `json:"arrive_by,omitzero"`
	// NeverBegan is set when the match was abandoned because players were Absent. It
	// rates nobody, and those who waited in it have their tickets back.
	NeverBegan bool `json:"never_began,omitempty"`
	// Backfill is that of the last Roster.
	Backfill bool `json:"backfill,omitempty"`
}

// Participant is a player's part in a match.
type Participant struct {
	Player
	// Rating is from before the match, and Change is what the result added.
	Rating float64 `json:"rating"`
	Change float64 `json:"change"`
	// Left is set for a player who quit. They still share their team's result.
	Left bool `json:"left,omitempty"`
	// Replacement is set for a player who joined late, and so is not rated.
	Replacement bool `json:"replacement,omitempty"`
	// Absent is set for a player who never came, and so is not rated.
	Absent bool `json:"absent,omitempty"`
	// Capped is set when Change was cut, since the player has already won or lost as
	// much as they can against these opponents.
	Capped bool `json:"capped,omitempty"`
}

// Find returns a player's entry in the match and the index of their team, or
// nil and -1.
func (m *Match) Find(player string) (p *Participant, team int) {
	for i := range m.Teams {
		for j := range m.Teams[i] {
			if p := &m.Teams[i][j]; p.ID == player {
				return p, i
			}
		}
	}
	return nil, -1
}

// Result is how a match ended.
type Result struct {
	// Scores has one number for each team: higher wins, and equal draws.
	Scores []float64 `json:"scores,omitempty"`
	// Void ends the match with no scores and no change of rating.
	Void bool `json:"void,omitempty"`
	// Details is kept in the history. Peers must agree on it too, so a hash of
	// the final state belongs here.
	Details map[string]string `json:"details,omitempty"`
}

// Equal reports whether two results say the same.
func (r Result) Equal(other Result) bool {
	return r.Void == other.Void && slices.Equal(r.Scores, other.Scores) && maps.Equal(r.Details, other.Details)
}

// Access lets one player into one match. Exactly one field is set.
type Access struct {
	Grant      *token.Grant       `json:"grant,omitempty"`
	Invitation *invite.Invitation `json:"invitation,omitempty"`
}

// Seat is what the matchmaker seals into the Data of a player's connect token,
// so that a room knows it the moment that they join.
type Seat struct {
	Team int
	Name string
}

// Bytes returns the team and the name's length as a byte each, and then the name, which
// it cuts to 255 bytes.
func (s Seat) Bytes() []byte {
	name := s.Name[:min(len(s.Name), math.MaxUint8)]
	return append([]byte{byte(s.Team), byte(len(name))}, name...)
}

// ParseSeat reads the Data of a token that the matchmaker minted. It passes over what
// follows the name, which is kept for a later matchmaker's additions.
func ParseSeat(data []byte) (seat Seat, ok bool) {
	if len(data) < 2 || len(data)-2 < int(data[1]) {
		return Seat{}, false
	}
	return Seat{Team: int(data[0]), Name: string(data[2:][:data[1]])}, true
}

// Standing is a player's rating in one mode.
type Standing struct {
	Player
	rating.Rating
	// Rank counts from 1, and is shared by equal ratings. It is 0 for a player
	// who has no rating yet.
	Rank int `json:"rank"`
}

// Leaderboard is a run of standings, best first.
type Leaderboard struct {
	Standings []Standing `json:"standings"`
}

// History is a run of one player's matches, newest first.
type History struct {
	Matches []Match `json:"matches"`
	// Next, if set, continues the list.
	Next string `json:"next,omitempty"`
}
