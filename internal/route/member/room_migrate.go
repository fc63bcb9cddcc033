package member

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/migration"
	"github.com/tickwire/tickwire/internal/route"
)

// This file is a running room's part in migration.

// cutOffTime is how long a host waits for a record to become durable.
const cutOffTime = 20 * time.Second

var (
	replaced = drive.Goodbye{Reason: drive.Superseded, Text: "another player took the room over while this host was out of reach"}
	cutOff   = drive.Goodbye{Reason: drive.TimedOut, Text: "the host lost touch with its standbys, and the room may have gone on without it"}
)

// Term orders the rooms of one match.
func (r *Room) Term() uint64 { return r.term }

// Running reports whether the room is still this member's to run.
func (r *Room) Running() bool {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	return !r.stopped && r.m.star.room == r && r.m.star.council.Phase() < migration.HandingOver
}

// CutOff reports whether Err is only that the room had lost its standbys.
func (r *Room) CutOff() bool {
	return errors.Is(r.Err(), replaced) || errors.Is(r.Err(), cutOff)
}

// withCouncil runs f and then the council, unless the room is no longer the node's.
func (r *Room) withCouncil(f func(*migration.Council)) {
	r.m.With(func(now time.Duration, _ *route.Node) {
		if s := r.m.star; s.room == r && !s.closed {
			f(s.council)
			s.wake = now
		}
	})
}

// standbys is the room's drive.Journal.
type standbys struct {
	room     *Room
	position journal.Position
	err      error
}

func (j *standbys) Write(data []byte, _ bool) {
	var record journal.Record
	if record, j.err = j.position.Read(data); j.err != nil {
		return
	}
	r, trust := j.room, j.room.m.star.migration.trust
	r.writtenAt = r.m.Now()
	eligible := slices.DeleteFunc(slices.Sorted(maps.Keys(r.guests)), func(id drive.ID) bool {
		return r.guests[id].Transport == "local" || !r.savable.Joined(id) || trust != nil && !trust(r.guests[id].Player)
	})
	r.withCouncil(func(c *migration.Council) { c.Write(record, eligible) })
}

func (j *standbys) Poll() (ended bool, err error) {
	m := j.room.m
	m.mu.Lock()
	defer m.mu.Unlock()
	return j.err != nil || m.star.room == j.room && m.star.council.Durable(), j.err
}

// migrate acts on the council's word, between two ticks. It reports whether the room is still here.
func (r *Room) migrate() (alive bool) {
	m := r.m
	// If the game has closed the room, that must be durable first, or its last work would not start.
	if r.stage == quitting && r.savable.Conclude(m.Now(), hostLeft, false) {
		r.stage = leaving
		r.withCouncil((*migration.Council).Leave)
	}
	m.mu.Lock()
	council, deposed := m.star.council, m.star.room != r
	phase, ready := council.Phase(), council.MayHandOver()
	stalled := !council.Durable() && m.Now()-r.writtenAt >= cutOffTime
	m.mu.Unlock()
	switch {
	case deposed:
		r.suspend()
		r.stop(replaced, replaced)
	case stalled:
		r.suspend()
		r.stop(cutOff, cutOff)
	case phase == migration.Finished:
		r.suspend()
		r.stop(hostLeft, nil)
	case phase == migration.Alone:
		r.stop(hostLeft, nil)
	case ready && r.stage != suspended:
		return r.handOver()
	default:
		return true
	}
	return false
}

// suspend stops the ticks of a room that may go on elsewhere, and returns its last record.
// There is none if the standbys already know that the game has closed the room.
func (r *Room) suspend() (record []byte) {
	if r.stage != suspended {
		record = r.savable.Suspend()
		r.stage = suspended
	}
	return record
}

func (r *Room) handOver() (alive bool) {
	r.m.mu.Lock()
	locals := slices.Sorted(maps.Keys(r.locals))
	r.m.mu.Unlock()
	for _, id := range locals {
		(*host)(r).Close(id, hostLeft)
		r.handle(drive.Event{Kind: drive.Closed, From: id, At: r.m.Now(), Goodbye: drive.Goodbye{Reason: drive.Left}})
	}
	last, err := new(journal.Position).Read(r.suspend())
	if err != nil {
		r.stop(hostLeft, nil)
		return false
	}
	r.withCouncil(func(c *migration.Council) { c.HandOver(last) })
	return true
}
