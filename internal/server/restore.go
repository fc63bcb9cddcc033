package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/token"
)

// This file has a room go on from a record that another process wrote.

// restoration is what a loaded room needs at its start.
type restoration struct {
	ending world.Ending
	savedSessions
	// unaired is the part of a broadcast that its delay held back.
	unaired spooled
}

// Restore implements drive.Savable.
func (c Core) Restore(name string, records [][]byte) error {
	all, err := journal.Merge(records)
	if err == nil {
		err = c.r.restore(name, all)
	}
	if err != nil {
		c.r.Spoilt = fmt.Errorf("loading room %q: %w", name, err)
	}
	return c.r.Spoilt
}

// Kept implements drive.Savable.
func (c Core) Kept() (room []byte, sessions [][]byte) {
	for _, saved := range c.r.restored.Sessions {
		sessions = append(sessions, []byte(saved.Session))
	}
	return []byte(c.r.restored.Room), sessions
}

func (r *Room) restore(name string, all journal.Record) error {
	var list savedSessions
	r.restored = &restoration{ending: world.Copied}
	if len(all.Sessions) > 0 {
		r.reader.Reset(all.Sessions)
		if r.Structs.Read(&r.reader, &list); r.reader.Err() != nil {
			return journal.ErrDamaged
		}
		r.restored = &restoration{ending: world.Undone, savedSessions: list}
		age, _ := binary.Uvarint(all.Sessions[len(all.Sessions)-r.reader.Remaining()/8:])
		r.restored.unaired = spooled{time.Duration(age), all.Tape}
	}
	if all.Final {
		r.restored.ending = world.Stopped
	}
	verified, err := r.replay(name, all.Checkpoint, all.Frames)
	if !errors.Is(err, world.ErrDiverged) {
		return err
	}
	// A world that never was is worse than an older one.
	_, again := r.replay(name, all.Checkpoint, all.Frames[:verified])
	if again != nil {
		_, again = r.replay(name, all.Checkpoint, nil)
	}
	r.Log.Warn("the room's last updates do not play again as they did, so it goes on from before them",
		"room", name, "tick", r.Tick, "updates", len(all.Frames)-verified, "why", err)
	return again
}

// replay loads a checkpoint and runs the frames after it. It counts those that a hash vouches for.
func (r *Room) replay(name string, checkpoint *journal.Checkpoint, frames []journal.Frame) (verified int, err error) {
	if err := r.Load(checkpoint); err != nil {
		return 0, err
	}
	defer func() {
		if cause := recover(); cause != nil { // the first time, it did not
			err = fmt.Errorf("%w: tick %d panics: %v", world.ErrDiverged, r.Tick, cause)
		}
	}()
	for i, f := range frames {
		if err := r.Replay(name, f); err != nil {
			return verified, err
		}
		r.noteStatics()
		if f.Kept != 0 && f.Kept != r.KeptHash() {
			return verified, fmt.Errorf("tick %d: %w, in the registered state", r.Tick, world.ErrDiverged)
		}
		if f.Hashed && (f.Kept != 0 || !r.KeepsState()) {
			verified = i + 1
		}
	}
	return verified, nil
}

// goOn starts a loaded room.
func (r *Room) goOn(restored *restoration) {
	r.Resume(restored.ending)
	r.restoring, r.restoredAt = true, r.Tick
	for _, saved := range restored.Sessions {
		r.restoreSession(saved)
	}
	for p := range r.AllPeers {
		r.lastID = max(r.lastID, p.Connection)
		switch returns := p.Phase == world.PeerJoined && p.Player != "" && !p.Dismissed; {
		case p.Bot || ConnOf(p) != nil:
		case returns && (p.Absent || restored.ending == world.Copied):
			p.Absent = true
			r.Enqueue(world.SimAway, p.Connection, 0, nil)
		case p.Dismissed:
			r.Enqueue(world.SimLeave, p.Connection, uint64(p.Dismissal.Reason), []byte(p.Dismissal.Text))
		default:
			r.Enqueue(world.SimLeave, p.Connection, uint64(drive.TimedOut), nil)
		}
	}
}

func (r *Room) restoreSession(saved savedSession) {
	keeper, ok := r.Host.(drive.SessionKeeper)
	if !ok {
		return
	}
	id, who, ok := keeper.RestoreSession([]byte(saved.Session), saved.Reason != 0)
	if !ok {
		return
	}
	r.open(drive.Event{From: id, Who: who, Transferred: true})
	c, p := r.bySession[id], r.Connected(world.ConnectionID(saved.Connection))
	switch why := (drive.Goodbye{Reason: drive.Reason(saved.Reason), Text: saved.Text}); {
	case why.Reason != 0:
		c.awaitDeparture(why)
	case p == nil && saved.Connection != 0: // it left after the checkpoint
		c.close(drive.Goodbye{Reason: drive.Left})
	case p == nil:
	case p.Dismissed:
		c.close(p.Dismissal)
	default:
		c.id, c.Away = p.Connection, p.Away
		p.Roles = c.Roles() // a player-hosted room's admin is whoever hosts it now
		c.bind(p)
		c.reloading = saved.Reloading && p.Reloads() == int(saved.Reloads)
		c.continuing, c.inputs.restored = true, true
	}
}

// Joined implements drive.Savable.
func (c Core) Joined(id drive.ID) bool {
	conn := c.r.bySession[id]
	return conn != nil && conn.Phase < Leaving && conn.joined() && !conn.Peer.Dismissed
}

// mayClaim reports whether a peer is held by a saved game, and has seats just if this connection should.
// Its other roles may have changed since, as when another player hosts.
func (c *Conn) mayClaim(p *world.Peer) bool {
	return p.Absent && p.Roles.Has(token.Player) == c.Roles().Has(token.Player)
}

// claimAbsent gives a connection the peer that a saved game holds for its player.
func (c *Conn) claimAbsent() {
	for p := range c.Room.Peers {
		if p.Player == c.Who.Player && c.mayClaim(p) && !p.Dismissed && ConnOf(p) == nil {
			c.id = p.Connection
			c.bind(p)
			return
		}
	}
}
