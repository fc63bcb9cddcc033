package server

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/world"
)

// This file writes a room's journal, and keeps the room from getting far ahead of it. Only a checkpoint
// counts as durable, since updates may not play again: the game may not be deterministic, or the next
// process may be of another build.

const (
	// Updates are written recordsPerSecond times a second. A checkpoint that something is
	// waiting for comes after at most 1/wantedPerSecond.
	recordsPerSecond, wantedPerSecond = 4, 20
	// Every second record has a checkpoint. Each has once a write takes slowWrite, since a record with
	// none would then use up the time that the room may run ahead.
	slowWrite        = 50 * time.Millisecond
	minJournalLength = 256 << 10
	// journalGrowth is how many times its first record a journal grows before another replaces it.
	journalGrowth = 8
	retryAfter    = 250 * time.Millisecond
	// journalPatience is how long a room waits for a journal that takes nothing, before it fails.
	journalPatience = 20 * time.Second
)

// journalWriter is the world's Follower for a drive.Journal.
type journalWriter struct {
	room     *Room
	to       drive.Journal
	position journal.Position
	spool    spool
	// length counts the journal's bytes, and firstLength those of its first record.
	length, firstLength int

	next    pendingRecord
	writing *pendingRecord
	// The last write began at writtenAt, and is known to have lasted for took.
	writtenAt, took time.Duration
	// durable is how far the journal's last checkpoint had got, and taken the last that is on its way there.
	durable, taken world.Progress
	// hasClose says that it has what the room's close handlers did.
	hasClose bool
	// wanted says that something is waiting for a checkpoint, and demanded that the next write must have one.
	wanted, demanded bool

	err               error
	retryAt, lastGood time.Duration
}

// pendingRecord is a record that is not durable yet, with what waits for that.
type pendingRecord struct {
	journal.Record
	progress world.Progress // at its checkpoint
	marks    []durableMark
	closed   bool
}

// Keep implements drive.Savable.
func (c Core) Keep(to drive.Journal) {
	r := c.r
	if r.journal != nil {
		r.Unfollow(r.journal)
		r.journal = nil
	}
	if to != nil {
		r.journal = &journalWriter{room: r, to: to, durable: r.Progress(), lastGood: r.Now}
		r.Follow(r.journal)
	}
}

// RunAhead implements drive.Savable.
func (c Core) RunAhead() { c.r.restoring = false }

func (j *journalWriter) Updated(f journal.Frame) {
	f.Data = bytes.Clone(f.Data)
	j.next.Frames = append(j.next.Frames, f)
}

// takeCheckpoint replaces what is waiting to be written.
func (j *journalWriter) takeCheckpoint() {
	r := j.room
	j.taken = r.Progress()
	j.wanted, j.demanded = false, false
	j.next = pendingRecord{Record: r.record(), progress: j.taken, marks: r.marks(), closed: r.closed}
}

// demandCheckpoint is for a change to the sessions, which no frame holds. The next record will have it.
func (j *journalWriter) demandCheckpoint() {
	if j != nil {
		j.demanded = true
	}
}

// holds reports whether the room must neither update nor end. A restored one waits for its first
// record, as ids that it skipped would otherwise be used twice after a second crash.
func (j *journalWriter) holds() bool {
	if j == nil {
		return false
	}
	r := j.room
	return r.Updates-j.durable.Updates >= uint64(r.TickRate) || r.Outruns(j.durable) || r.restoring || r.closed && !j.hasClose
}

// pump moves the journal on. It comes between updates.
func (j *journalWriter) pump() {
	r := j.room
	if j.writing != nil {
		ended, err := j.to.Poll()
		if ended {
			j.endWrite(err)
		} else {
			j.took = r.Now - j.writtenAt
		}
	}
	if j.writing == nil && r.Now >= j.retryAt && (r.Updates > 0 || r.restoring || r.closed) {
		j.startWrite()
	}
	if !j.holds() {
		j.lastGood = r.Now
	} else if r.Now-j.lastGood > journalPatience {
		r.fail(fmt.Errorf("the room could not be saved for %v: %w", journalPatience, cmp.Or(j.err, error(drive.TimedOut))))
	}
}

func (j *journalWriter) endWrite(err error) {
	r, written := j.room, j.writing
	if err != nil && j.err == nil {
		r.Log.Error("the room cannot be saved, and runs no tick once it is a second ahead of its last save", "tick", r.Tick, "err", err)
	}
	j.writing, j.err = nil, err
	if err != nil {
		j.position, j.retryAt = journal.Position{}, r.Now+retryAfter
		return
	}
	if written.Checkpoint != nil {
		j.durable, r.restoring = written.progress, false
		r.release(written.progress, written.marks)
	}
	if written.closed && !j.hasClose {
		j.hasClose, r.closedAt = true, r.Now // its last work starts only now
	}
}

// due reports whether a record is, and whether that needs a checkpoint.
func (j *journalWriter) due() (record, checkpoint bool) {
	r, rate := j.room, uint64(j.room.TickRate)
	progress := r.Progress()
	since := progress.Updates - j.taken.Updates
	wanted := j.wanted || progress.Tasks > j.taken.Tasks
	if j.position.AtStart() || j.demanded || wanted && since >= rate/wantedPerSecond || r.Outruns(j.taken) {
		return true, true
	}
	frames := uint64(len(j.next.Frames))
	if frames < max(rate/recordsPerSecond, 1) {
		return false, false
	}
	lastHadNone := since > frames
	return true, lastHadNone || 2*since >= rate || j.took >= slowWrite || progress.OutsideUses > j.taken.OutsideUses
}

func (j *journalWriter) startWrite() {
	due, withCheckpoint := j.due()
	if !due {
		return
	}
	if withCheckpoint {
		j.takeCheckpoint()
	}
	r, record := j.room, &j.next.Record
	if err := record.Checkpoint.CheckSize(); err != nil {
		r.fail(err)
		return
	}
	if n := len(record.Frames); n > 0 {
		last := &record.Frames[n-1]
		if !last.Hashed {
			last.Hash, last.Hashed = r.Hash(), true
		}
		last.Kept = r.KeptHash()
	}
	if record.Checkpoint != nil && j.length > max(journalGrowth*j.firstLength, minJournalLength) {
		j.position = journal.Position{}
	}
	first := j.position.AtStart()
	if first {
		j.spool = spool{}
	}
	j.spool.fill(record, r.tape)
	data := j.position.Write(*record)
	if first {
		j.length, j.firstLength = 0, len(data)
	}
	j.length += len(data)
	j.writing, j.next = new(j.next), pendingRecord{}
	j.writtenAt, j.took = r.Now, 0
	j.to.Write(data, first)
}

// persist follows the updates of each Advance.
func (r *Room) persist() {
	r.takeSaves()
	if r.journal != nil {
		r.journal.pump()
		return
	}
	// With no journal, nothing is waited for.
	var marks []durableMark
	if r.Saving && !r.closed && r.Updates-r.markedAt >= uint64(r.TickRate/recordsPerSecond) {
		r.markedAt, marks = r.Updates, r.marks()
	}
	r.restoring = false
	r.release(r.Progress(), marks)
}

// release lets go all that waited for a checkpoint.
func (r *Room) release(durable world.Progress, marks []durableMark) {
	r.Release(durable)
	for _, mark := range marks {
		mark.apply()
	}
}

// fail ends a room that cannot go on, through no fault of the game's.
func (r *Room) fail(err error) {
	if r.failure == nil {
		r.failure = fmt.Errorf("%w: %w", drive.RoomFailed, err)
		r.Log.Error("stopping the room", "tick", r.Tick, "err", err)
	}
}
