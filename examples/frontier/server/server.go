// Package server runs a room of the frontier. Each file is a subsystem, which keeps all of its
// state in entities and talks to the others through the events of package frontier.
package server

import (
	"cmp"
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/replay"
)

// ViewRadius covers the corners of the page's screen.
const ViewRadius = 24

// NewRoom returns a room with no players. All of the game is in it, so it can be saved as it is.
func NewRoom(config tickwire.RoomConfig) (*tickwire.Room, error) {
	return NewRoomOf(frontier.Game, config)
}

// NewRoomOf is NewRoom for a build of the game, such as one from its Without.
func NewRoomOf(build *tickwire.Game, config tickwire.RoomConfig) (*tickwire.Room, error) {
	config.ViewRadius = cmp.Or(config.ViewRadius, ViewRadius)
	config.Saving = true
	room, err := tickwire.NewRoom(build, config)
	if err != nil {
		return nil, err
	}
	for _, attach := range []func(*tickwire.Room){settlers, items, things, creatures, ferry, days} {
		attach(room)
	}
	return room, nil
}

// Verify plays a recorded game again, and checks each tick's hash. It returns the
// room as the recording left it, or as it stood at the first difference.
func Verify(file *replay.Reader) (*tickwire.Room, error) {
	playback, err := tickwire.NewPlayback(file)
	if err != nil {
		return nil, err
	}
	room, err := NewRoom(playback.Config())
	if err != nil {
		return nil, err
	}
	return room, playback.Verify(room)
}

// tickIn returns the tick that comes after so many seconds.
func tickIn(room *tickwire.Room, seconds float64) uint64 {
	return room.Tick() + uint64(seconds*float64(room.TickRate()))
}

func anyAngle(room *tickwire.Room) float32 { return 2 * math.Pi * room.Rand().Float32() }

// openGround picks a place to stand, evenly from a ring about the hearth. If settlers have built
// over nearly all of the ring, the place may be in a wall.
func openGround(room *tickwire.Room, inner, outer float64) (at ray.Vec2) {
	for range 100 {
		radius := math.Sqrt(inner*inner + room.Rand().Float64()*(outer*outer-inner*inner))
		cell := frontier.CellAt(frontier.Hearth.Middle().Add(frontier.Toward(anyAngle(room)).Scale(radius)))
		at = cell.Middle()
		if !frontier.GroundAt(room, cell).Solid() {
			break
		}
	}
	return at
}

// announce tells everyone. A player whose connection is too poor to take it misses only words.
func announce(room *tickwire.Room, text string) { _ = frontier.News.Broadcast(room, text) }
