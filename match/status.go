package match

import "time"

// Info describes a matchmaker.
type Info struct {
	Modes   []ModeInfo `json:"modes"`
	Regions []Region   `json:"regions"`
	// Guests is set when players may log in without an account.
	Guests bool `json:"guests"`
}

// ModeInfo describes one way to play.
type ModeInfo struct {
	Name     string `json:"name"`
	Teams    int    `json:"teams"`
	TeamSize int    `json:"team_size"`
	Peer     bool   `json:"peer"`
	Rated    bool   `json:"rated"`
}

// Region is somewhere that matches can be played.
type Region struct {
	Name string `json:"name"`
	// PingURL, if set, answers a GET from within the region.
	PingURL string `json:"ping_url,omitempty"`
}

// Pings holds the round trip to each region, in milliseconds.
type Pings map[string]int

// Login is a guest's identity. Keep the token to keep the guest's ratings.
type Login struct {
	Player Player `json:"player"`
	Token  string `json:"token"`
}

// Request asks for a match.
type Request struct {
	// Mode defaults to the lobby's for a party, and else to the matchmaker's first.
	Mode string `json:"mode,omitempty"`
	// Pings limits the player to these regions. Without any, every region suits.
	Pings Pings `json:"pings,omitempty"`
	// Pool keeps players apart, as by game version: a match has only one. For a
	// party it defaults to the lobby's. A rated mode takes only the pools that it lists.
	Pool string `json:"pool,omitempty"`
	// Attributes are for the game's own measure of quality. They are the
	// client's word, as the pings are.
	Attributes map[string]string `json:"attributes,omitempty"`
}

// Ticket is the place in a queue of a player or a party.
type Ticket struct {
	ID      string    `json:"id"`
	Mode    string    `json:"mode"`
	Players []string  `json:"players"`
	Since   time.Time `json:"since"`
	// Starting is set while a server is made ready. If that fails, the ticket
	// goes back to waiting with the same Since.
	Starting bool `json:"starting,omitempty"`
	// Paused is set on a ticket that is back from a match that never began. It keeps its
	// place, and is matched again after a call of Queue, Play, Status or Watch.
	Paused bool `json:"paused,omitempty"`
}

// Notice explains a change that the player did not ask for.
type Notice string

// The notices.
const (
	// Expired: the client was silent for too long, and lost its ticket or lobby.
	Expired Notice = "expired"
	// Cancelled: another member of the party or lobby withdrew.
	Cancelled Notice = "cancelled"
	Kicked    Notice = "kicked"
	// StartFailed: no server took the lobby's match.
	StartFailed Notice = "start_failed"
	// NoShow: the match never began, because another player did not come.
	NoShow Notice = "no_show"
	// Missed: the player did not connect to their match in time.
	Missed Notice = "missed"
)

// Status is all that a player is doing. Each update carries the whole of it, so
// a client that misses one loses nothing.
type Status struct {
	Player Player  `json:"player"`
	Ticket *Ticket `json:"ticket,omitempty"`
	Lobby  *Lobby  `json:"lobby,omitempty"`
	// Match is the match that the player should be in now.
	Match *Match `json:"match,omitempty"`
	// Last is the match before, until the client goes away or starts another.
	Last *Match `json:"last,omitempty"`
	// Notice stands until the player's next action.
	Notice Notice `json:"notice,omitempty"`
	// QueueAfter is set while a player who missed a match must wait to queue.
	QueueAfter time.Time `json:"queue_after,omitzero"`
}
