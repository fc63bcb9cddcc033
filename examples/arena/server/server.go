// Package server runs a match of the arena. Each of its subsystems is a package that
// attaches handlers to the room. They talk through the events of package arena, and
// none imports another.
package server

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server/internal/chat"
	"github.com/tickwire/tickwire/examples/arena/server/internal/combat"
	"github.com/tickwire/tickwire/examples/arena/server/internal/goals"
	"github.com/tickwire/tickwire/examples/arena/server/internal/killcam"
	"github.com/tickwire/tickwire/examples/arena/server/internal/referee"
	"github.com/tickwire/tickwire/examples/arena/server/internal/roster"
	"github.com/tickwire/tickwire/examples/arena/server/internal/rounds"
	"github.com/tickwire/tickwire/examples/arena/server/internal/sight"
	"github.com/tickwire/tickwire/examples/arena/server/internal/standin"
	"github.com/tickwire/tickwire/replay"
)

// Config sets up a match. The zero value is one endless round on the first map.
type Config struct {
	Room tickwire.RoomConfig
	// Map names the first map, from arena.Maps.
	Map string
	// Round is how long a round lasts. After each comes arena.RoundEnded, a break, and
	// a round on the next map.
	Round time.Duration
	// MinPlayers holds the first round back until so many have joined.
	MinPlayers int
	// Killcam shows a player who dies the last moments, from the killer's place. It turns Room.Saving on.
	Killcam bool
	// Name and Team, if set, take the place of the name that a player asks for and of
	// the smaller team. A recording does not keep them, so Verify cannot check a match
	// in which they made a difference.
	Name func(*tickwire.Peer) string
	Team func(*tickwire.Peer) arena.Team
	// Prepare, if set, gets each new room, as to add it to the metrics.
	Prepare func(*tickwire.Room)
}

// NewRoom returns a room with no players. It can be saved, if Config.Room asks for that.
func NewRoom(config Config) (*tickwire.Room, error) {
	config.Map = cmp.Or(config.Map, arena.Maps[0].Name)
	if arena.MapIndex(config.Map) < 0 {
		return nil, fmt.Errorf("arena: there is no map %q: try %q", config.Map, arena.Maps[0].Name)
	}
	meta := map[string]string{"map": config.Map, "round": config.Round.String(), "min_players": strconv.Itoa(config.MinPlayers)}
	maps.Copy(meta, config.Room.Meta)
	config.Room.Meta = meta
	config.Room.Saving = config.Room.Saving || config.Killcam
	room, err := tickwire.NewRoom(arena.Game, config.Room)
	if err != nil {
		return nil, err
	}
	if config.Prepare != nil && !config.Room.InPlayback() {
		config.Prepare(room)
	}
	roster.Attach(room, config.Name, config.Team)
	combat.Attach(room)
	goals.Attach(room)
	sight.Attach(room)
	chat.Attach(room)
	referee.Attach(room)
	standin.Attach(room)
	if config.Killcam {
		if err := killcam.Attach(room, config.with); err != nil {
			return nil, err
		}
	}
	return room, rounds.Attach(room, config.Map, config.Round, config.MinPlayers)
}

// with returns a room like the config's, but for its RoomConfig.
func (c Config) with(room tickwire.RoomConfig) (*tickwire.Room, error) {
	c.Room = room
	return NewRoom(c)
}

// NewPlaybackRoom sets a room up from the config of a recording or of a broadcast.
func NewPlaybackRoom(recorded tickwire.RoomConfig) (room *tickwire.Room, err error) {
	config := Config{Map: recorded.Meta["map"]}
	if config.Round, err = time.ParseDuration(recorded.Meta["round"]); err == nil {
		config.MinPlayers, err = strconv.Atoi(recorded.Meta["min_players"])
	}
	if err != nil {
		return nil, fmt.Errorf("arena: the recording's Meta is not an arena's: %w", err)
	}
	return config.with(recorded)
}

// Verify plays a recorded match again, and checks each tick's hash. It returns the
// room as the recording left it, or as it stood at the first difference.
func Verify(file *replay.Reader) (*tickwire.Room, error) {
	playback, err := tickwire.NewPlayback(file)
	if err != nil {
		return nil, err
	}
	room, err := NewPlaybackRoom(playback.Config())
	if err != nil {
		return nil, err
	}
	return room, playback.Verify(room)
}
