// Package lobby puts a matchmaker in front of the arena: the front page, the room
// for each match, and bots that queue and join lobbies as players do.
package lobby

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
)

// Package is the import path of the program that the front page runs.
const Package = "github.com/tickwire/tickwire/examples/arena/lobby/web"

//go:embed files
var files embed.FS

// Files returns the front page's files, for page.Config. The page expects the
// matchmaker at "match/", the game at "play/", Bots at "bots", the server's own
// "healthz", and at "grant?match=ID" the grants for a match.
func Files() fs.FS {
	root, _ := fs.Sub(files, "files") // it fails only on an invalid name
	return root
}

// arrivalTime allows for a slow phone, which must start the game before it can connect.
const arrivalTime = 20 * time.Second

// Modes returns the ways to play. With few players about, they accept wide gaps.
func Modes() []matchmaker.Mode {
	return []matchmaker.Mode{
		{Name: "1v1", Rules: queue.Rules{TeamSize: 1, MaxGap: 2000, MaxWait: 5 * time.Second}, RateLobbies: true, ArrivalTime: arrivalTime},
		{Name: "3v3", Rules: queue.Rules{TeamSize: 3, MaxGap: 2000, MaxWait: 5 * time.Second}, RateLobbies: true, ArrivalTime: arrivalTime},
	}
}

// loadingTime is how long a match waits for a player who connected, but never got into
// the game. The fleet deals with one who never connects.
const loadingTime = 30 * time.Second

// Opener returns a fleet.Config.Open that plays one round of config for each match.
func Opener(config server.Config) func(*fleet.Match) (*tickwire.Room, error) {
	seat := func(p *tickwire.Peer) match.Seat {
		s, _ := match.ParseSeat(p.Data())
		return s
	}
	config.Name = func(p *tickwire.Peer) string { return seat(p).Name }
	config.Team = func(p *tickwire.Peer) arena.Team { return arena.Team(seat(p).Team) }
	return func(m *fleet.Match) (*tickwire.Room, error) {
		config, teams := config, m.Info().Teams
		config.MinPlayers = len(teams[0]) + len(teams[1])
		room, err := server.NewRoom(config)
		if err != nil {
			return nil, err
		}
		room.After(loadingTime, func() {
			if arena.Match.Get(room).Phase == arena.Waiting {
				room.Close("a player never finished loading")
			}
		})
		arena.RoundEnded.Handle(room, func(result arena.Result) {
			m.Report(match.Result{Scores: []float64{float64(result.Points[0]), float64(result.Points[1])}})
		})
		room.Every(250*time.Millisecond, func() { reportForfeit(m, room) })
		return room, nil
	}
}

// reportForfeit ends the match as a loss for a team whose players have all quit. Before
// the round starts, they can lose only to someone who is there.
func reportForfeit(m *fleet.Match, room *tickwire.Room) {
	info, round := m.Info(), arena.Match.Get(room)
	var present [2]bool
	for p := range room.Peers() {
		if _, team := info.Find(p.Player()); team >= 0 && !p.Away() {
			present[team] = true
		}
	}
	for i, team := range info.Teams {
		quit := len(team) > 0 && !slices.ContainsFunc(team, func(p match.Participant) bool { return !p.Left })
		if quit && (round.Phase != arena.Waiting || present[1-i]) {
			m.Report(forfeit(i, *round))
		}
	}
}

// forfeit is a loss for a team whatever the points were, so those go in the details.
func forfeit(team int, round arena.Round) match.Result {
	scores := []float64{1, 1}
	scores[team] = 0
	return match.Result{Scores: scores, Details: map[string]string{
		"forfeit": fmt.Sprint(team), "points": fmt.Sprintf("%d,%d", round.Points[0], round.Points[1]),
	}}
}
