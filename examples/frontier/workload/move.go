package workload

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/examples/internal/score"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// Move is what makes the room go on in another process.
type Move uint8

// The moves. In the last two the first player hosts the room, and is left out of the scores.
const (
	// Upgrade hands it to a new server. Only that one's build has AddedField.
	Upgrade Move = iota + 1
	// Crash kills the server, which starts again from its folder after RestartTime.
	Crash
	HostLeaves
	HostCrashes
)

// What an Upgrade adds, and how long a Crash leaves no server.
const (
	AddedField  = "creature.Heading"
	RestartTime = 500 * time.Millisecond
)

const (
	// diskTime is how long a write to the server's folder takes.
	diskTime = 10 * time.Millisecond
	// moveTimeout is far longer than any move takes on a link that can be played on.
	moveTimeout = time.Minute
)

// Hosted reports whether the move needs a room that a player hosts.
func (m Move) Hosted() bool { return m >= HostLeaves }

// Outage is what a move cost. A press that was undone counts as lost. In a hosted room the scores
// leave the host's player out, and the bytes include what a standby is sent. A game whose move
// comes in its last seconds runs on until 5 s after that.
type Outage struct {
	OutageMs  float64 `json:"outage_ms"`
	TicksLost uint64  `json:"ticks_lost"`
}

// mover is a run's part in its Move.
type mover struct {
	// match and host are nil on a server.
	match     *sim.Match
	host      *sim.Peer
	hostFrame func()
	upgrade   *sim.Upgrade
	// lastTick is the newest that the live room has run.
	lastTick, ticksLost uint64
	movedAt             time.Duration
}

// makeWorld gives the server a folder if it needs one, which cleanUp removes.
func (r *run) makeWorld() (cleanUp func() error, err error) {
	config := sim.Config{Seed: r.Seed, Net: r.Net, Log: r.Room.Log}
	cleanUp = func() error { return nil }
	if r.Move == Upgrade {
		if r.build, err = frontier.Game.Without(AddedField); err != nil {
			return nil, err
		}
	}
	if r.Move == Upgrade || r.Move == Crash {
		dir, err := os.MkdirTemp("", "tickwire-frontier-")
		if err != nil {
			return nil, err
		}
		cleanUp = func() error { return os.RemoveAll(dir) }
		config.Store, config.StoreDelay = save.Folder(dir), diskTime
		config.Open = func(string) (*tickwire.Room, error) { return r.nextRoom() }
	}
	r.world = sim.New(config)
	return cleanUp, nil
}

// serve starts the first room, and sets the time of the move.
func (r *run) serve() error {
	if r.Move != 0 {
		r.world.At(r.MoveAt, r.move)
	}
	if !r.Move.Hosted() {
		return r.world.AddRoom("", r.room)
	}
	r.match = r.world.NewMatch(sim.MatchConfig{})
	r.host = r.match.CreateRoom(r.room, sim.PeerConfig{Frame: func() { r.hostFrame() }, Migration: r.migration()})
	return nil
}

func (r *run) migration() sim.Migration { return sim.Migration{Open: r.nextRoom} }

func (r *run) move() {
	switch r.Move {
	case Upgrade:
		r.upgrade = r.world.Upgrade(sim.UpgradeConfig{})
	case Crash:
		r.world.Crash()
		r.world.At(r.world.Now()+RestartTime, r.world.Restart)
	case HostLeaves:
		r.host.Close()
	case HostCrashes:
		r.host.Kill()
	}
}

// nextRoom sets up one that may take over.
func (r *run) nextRoom() (*tickwire.Room, error) {
	config := r.Room
	config.Record = nil
	room, err := server.NewRoom(config)
	if err != nil {
		return nil, err
	}
	r.board.Watch(room)
	r.watch(room)
	room.OnRestore(func(restore tickwire.Restore) {
		for _, p := range r.players {
			p.checkStates() // while the ticks that they are of still stand
			p.pressesRun.goBack(restore.Tick)
		}
		r.truth.goBack(restore.Tick)
		r.digs.goBack(restore.Tick)
		r.ticksLost += r.lastTick - min(restore.Tick, r.lastTick)
		r.room, r.movedAt = room, r.world.Now()
	})
	return room, nil
}

// awaitMove lets one that came near the end of the game finish.
func (r *run) awaitMove() error {
	over := func() bool { return r.movedAt != 0 && r.world.Now() > r.movedAt+settleTime }
	if r.Move == 0 || r.world.RunUntil(moveTimeout, over) {
		return nil
	}
	err := fmt.Errorf("the room had not gone on in another process after %v", moveTimeout)
	if r.upgrade != nil {
		err = errors.Join(err, r.upgrade.Err())
	}
	return err
}

func (r *run) outage() *Outage {
	if r.Move == 0 {
		return nil
	}
	var longest time.Duration
	for _, p := range r.players {
		longest = max(longest, p.longestGap)
	}
	return &Outage{OutageMs: score.Ratio(1000*longest.Seconds(), 1), TicksLost: r.ticksLost}
}

// gaps times the waits between the frames on which a client had a new snapshot.
type gaps struct {
	snapshots            uint64
	lastSeen, longestGap time.Duration
	// ended says that a snapshot has come since the bots began to rest.
	ended bool
}

func (g *gaps) noteSnapshots(now time.Duration, count uint64, resting bool) {
	if g.snapshots > 0 && !g.ended {
		g.longestGap = max(g.longestGap, now-g.lastSeen)
	}
	if count > g.snapshots {
		g.snapshots, g.lastSeen, g.ended = count, now, resting
	}
}
