// Package server connects a world to its clients. It turns their packets into simulation events
// and inputs, decides when the world updates, and sends each client what it may see. It runs
// none of the game's handlers itself.
package server

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
)

// Config is a tickwire.RoomConfig with its defaults filled in.
type Config struct {
	world.Config
	SnapshotRate                        int
	MaxPlayers, MaxSpectators, MaxSeats int
	OldestBuild                         uint64
	Budget                              int
	FullState                           bool
	History, InterpolationDelay         time.Duration
	ResumeWindow, JoinTimeout           time.Duration
	BroadcastDelay                      time.Duration
	GuessTicks, CommandRate             int
	Meta                                map[string]string
	DebugControls                       bool
}

// Room is a world and its connections.
type Room struct {
	*world.World
	Config   Config
	Debugger Debugger
	// Host is nil until the room is served.
	Host  drive.Host
	Conns []*Conn
	// Now is the host's clock, and Scale the time scale.
	Now   time.Duration
	Scale float64

	catalogue []*proto.Decl
	bySession map[drive.ID]*Conn
	lastID    world.ConnectionID
	drains    []drain
	atStart   []func()
	closed    bool // the close hooks have run
	closedAt  time.Duration

	// journal is nil unless a driver keeps the room. markedAt is the update of the last marks without one.
	journal  *journalWriter
	markedAt uint64
	// heldAt is when it last waited for that, and so could admit nobody.
	heldAt   time.Duration
	saves    saves
	sentAway []sentAway
	// restored is set from a load until the start, and restoring from then until that is durable.
	restored                      *restoration
	restoring, suspended, stopped bool
	failure                       error
	restoredAt                    uint64 // a tick

	// tape is nil unless the room has killcams or a broadcast, and screen unless it is a playback that clients watch.
	tape     *tape
	killcams *killcams
	screen   *screen

	lastUpdate      time.Duration
	prefetchedAt    time.Duration // lastUpdate, as of the last prefetch
	fastestScale    float64       // so far, and at least 1
	timeline        clock.Timeline
	timelineVersion int
	alignAt         time.Duration // when its phase may next move

	// visibilityRules counts the game's changes to them.
	visibilityRules int
	// noted has each static as of the last commit.
	noted      []notedStatic
	blenders   map[*world.Table]*proto.Blender
	warned     warnings
	inspection proto.Inspection

	// Scratch space.
	outgoing                         schema.Writer
	reader, pressReader, checkReader schema.Reader
	message, state, packet, piece    []byte
	needs, commonNeeds               []byte
	names                            []snapshot.ID
}

// Debugger hears what passes through a room's connections. Package debug has the only one.
type Debugger interface {
	// Started is for a new connection, and again when its client reloads.
	Started(*Conn)
	Playing(*Conn)
	// Take reads a debug message, and reports whether it was free of CommandRate.
	Take(c *Conn, message []byte) (free bool)
	// Message is for each that is queued or taken in. refused is empty if the game gets a Command.
	Message(c *Conn, up bool, id, size int)
	Command(p *world.Peer, d *proto.Decl, body []byte, refused string)
	Violation(*world.Peer, guard.Violation, guard.Action)
	// Shot is what a rewind has just found.
	Shot(c *Conn, t *world.Table, seen proto.States)
	// Advanced follows the updates of each Advance, and Spent is how long all of that took.
	Advanced()
	Spent(time.Duration)
}

// New returns a room that needs a Debugger before it is served.
func New(game *proto.Game, config Config) *Room {
	r := &Room{Config: config, catalogue: game.Catalogue(), Scale: 1, fastestScale: 1, bySession: map[drive.ID]*Conn{}}
	r.World = world.New(game, config.Config, network{r}, network{r})
	r.Step.Side = r
	r.blenders = map[*world.Table]*proto.Blender{}
	for _, static := range r.Statics {
		r.noted = append(r.noted, notedStatic{version: static.Version, body: static.Body})
	}
	r.warnOfInputs()
	return r
}

// Name is the room's on its server, or "" before it is served.
func (r *Room) Name() string {
	switch {
	case r.Playback != nil && r.Updates > 0:
		return r.Playback.Name()
	case r.Host != nil:
		return r.Host.Name()
	}
	return ""
}

// Table implements proto.Side.
func (r *Room) Table(d *proto.Decl) proto.Table { return r.Part(d).(*world.Table) }

// Static implements proto.Side.
func (r *Room) Static(d *proto.Decl) proto.Value { return r.Part(d).(*world.Static).Value }
