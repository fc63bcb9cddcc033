package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
)

// NewReplayRoom returns a room that shows a recording. Serve it as any other. Its clients play no
// part: they draw the match, and move about in it with [Client.Seek] and the like. Each may see all of
// it but the fields tagged server, so admit only those who may.
//
// newRoom sets a room up as the recorded one was, from the config that it is given. The room that is
// returned only serves those, and has no state of its own. The file's source must be an io.Seeker.
//
// The replay starts by itself, waits while nobody watches, and stays on its last tick.
func NewReplayRoom(file *replay.Reader, newRoom func(RoomConfig) (*Room, error)) (*Room, error) {
	playback, err := world.NewPlayback(file)
	if err != nil {
		return nil, err
	}
	core, err := server.NewReplay(playback, opener(newRoom))
	if err != nil {
		return nil, err
	}
	return standIn(&Game{core: core.Game()}, core)
}

// BroadcastConfig sets up the second process of a broadcast.
type BroadcastConfig struct {
	// Connect starts a connection to the live room, with the config that it is given and a token that
	// has the broadcaster role, as host.Feed does. It is called again whenever that is lost.
	Connect func(ClientConfig) (*Client, error)
	// NewRoom sets a room up as the live one was, from the config that it is given. The MaxSpectators,
	// SnapshotRate and Budget that it sets are the broadcast's.
	NewRoom func(RoomConfig) (*Room, error)
	// ShowAll lets spectators see every entity, and use [Client.SetEyes]. By default they see what
	// the Visible rules show a spectator who is in no group.
	ShowAll bool
	// Log is slog.Default() by default.
	Log *slog.Logger
}

// NewBroadcastRoom returns a room that shows spectators a live one, which has a BroadcastDelay. Serve it
// as any other, in a process of the same build. That process is sent all of the live room's secrets,
// and its clients only snapshots. It closes once it has shown the end of the match.
//
// Spectators get the effects and commands that are for everyone. The feed does not keep an empty
// room open. When it is interrupted:
//
//   - If it stalls, spectators wait, miss nothing, and catch up at 1.25 times the speed.
//   - If its session ends, they wait while this room connects again, and go on from the delay
//     behind the present.
//   - If the live room is upgraded, restarted or crashes, they play on after the outage.
//   - If its next build has other types, they wait for the delay, and go on from its first tick in
//     the new process.
func NewBroadcastRoom(game *Game, config BroadcastConfig) (*Room, error) {
	if config.Connect == nil || config.NewRoom == nil {
		return nil, errors.New("tickwire: a BroadcastConfig needs Connect and NewRoom")
	}
	if err := game.use(); err != nil {
		return nil, err
	}
	log := cmp.Or(config.Log, slog.Default())
	connect := func() (server.FeedClient, error) {
		client, err := config.Connect(ClientConfig{Tool: true, Log: log})
		if err != nil {
			return nil, err
		}
		return client.core, nil
	}
	return standIn(game, server.NewBroadcast(server.BroadcastConfig{
		Game: game.Name(), Connect: connect, Open: opener(config.NewRoom), ShowAll: config.ShowAll, Log: log,
	}))
}

// standIn returns a room whose driver gets another core.
func standIn(game *Game, core drive.Room) (*Room, error) {
	room, err := NewRoom(game, RoomConfig{Log: slog.New(slog.DiscardHandler)})
	if err == nil {
		drive.Swap(room, core)
	}
	return room, err
}

func opener(newRoom func(RoomConfig) (*Room, error)) server.Opener {
	return func(p *world.Playback) (*server.Room, error) {
		room, err := newRoom(playbackConfig(p))
		if err != nil {
			return nil, fmt.Errorf("tickwire: making a room for a playback: %w", err)
		}
		return room.core, nil
	}
}

// Watching describes what a client is shown of a replay, a broadcast or a killcam.
type Watching struct {
	// Position and Length are times in a recording, and zero for the others.
	Position, Length time.Duration
	// Speed is 0 in a pause.
	Speed float64
	// Eyes is the peer whose view the client has, or zero. [Client.ID] is then that peer's, and
	// [EntityType.Mine] gives its entities.
	Eyes PeerID
	// Killer is a killcam's.
	Killer ID
	// Problem says why a replay has stopped short, as when the game's rules have changed.
	Problem string
	// Skipped is how much of its match a broadcast has had to pass over so far, as after losing its feed.
	Skipped time.Duration
}

// Watching reports whether the client watches a playback, once it is admitted. It then predicts
// nothing, its inputs are ignored, and its commands fail with [ErrForbidden].
func (c *Client) Watching() (Watching, bool) {
	watching, ok := c.core.Watching()
	return Watching(watching), ok
}

// Seek moves a replay to a time, for all of its clients. What they draw stands still until it jumps there.
// That takes about two round trips, and entities that are in both moments do not despawn.
func (c *Client) Seek(to time.Duration) { c.core.Seek(to) }

// SetSpeed sets a replay's speed, for all of its clients: 0 for a pause, or from 1/64 to 64.
func (c *Client) SetSpeed(speed float64) { c.core.SetSpeed(speed) }

// SetEyes shows this client a replay as a peer saw it, with its owner fields and the commands that
// were sent to it. With zero, and while that peer is not in the room, the client sees everything.
// It shows the server's world, and not what that peer's client predicted.
func (c *Client) SetEyes(peer PeerID) { c.core.SetEyes(peer) }

// SetCameras limits a client that watches freely to the room's ViewRadius around up to 8 places.
// With none it is sent the whole world.
func (c *Client) SetCameras(centres ...[3]float64) { c.core.SetCameras(centres) }
