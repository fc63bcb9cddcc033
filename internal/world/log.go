package world

import (
	"errors"
	"slices"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// Follower hears of each update. With a checkpoint, those that follow it reproduce the world.
type Follower interface {
	// Updated follows an update. The frame's bytes are valid until it returns.
	Updated(journal.Frame)
}

// JumpFollower is a Follower that must hear at once of what code from outside an update changes. Finding
// that out takes two checkpoints. Any other takes its own, after a change in Progress.OutsideUses.
type JumpFollower interface {
	Follower
	// Jumped says that the state has changed between updates, so only a new checkpoint has it.
	Jumped()
}

// updateLog makes one frame of each update: whether it ticked, its simulation events, and what the
// Source answered. While it has followers, it is the world's Source.
type updateLog struct {
	followers []Follower
	source    Source
	frame     schema.Writer
	// credit grows with the work that updates do, and is spent on hashes.
	credit int
	// usedOutside says that code from outside has used the world since the last report. before is the
	// state as that found it, if there is a JumpFollower.
	usedOutside bool
	before      *journal.Checkpoint
	outsideUses uint64
	noteUse     func()
}

func (w *World) setSource(source Source) {
	w.log.source, w.source = source, source
	if len(w.log.followers) > 0 {
		w.source = &w.log
	}
}

// Follow adds a follower, between two updates.
func (w *World) Follow(f Follower) {
	w.log.followers = append(w.log.followers, f)
	w.setSource(w.log.source)
	for _, p := range w.peers {
		for _, seat := range p.Seats {
			for _, in := range seat.Inputs {
				in.Layout.Copy(in.recorded, in.Received)
			}
		}
	}
}

// Unfollow removes one.
func (w *World) Unfollow(f Follower) {
	w.log.followers = slices.DeleteFunc(slices.Clone(w.log.followers), func(other Follower) bool { return other == f })
	w.setSource(w.log.source)
}

func (l *updateLog) begin(ticking bool, b *batch) {
	if len(l.followers) == 0 {
		return
	}
	w := &l.frame
	w.Reset()
	w.WriteBool(ticking)
	w.WriteUvarint(uint64(len(b.list)))
	for i := range b.list {
		e := &b.list[i]
		w.WriteUvarint(uint64(e.kind))
		w.WriteUvarint(uint64(e.from))
		w.WriteUvarint(e.number)
		w.WriteBytes(b.body(e))
	}
}

// A hash looks at every entity, in case the game has kept a pointer to it. So a large world that
// is mostly at rest is hashed only a few times a second.
const (
	creditPerUpdate, creditPerChange = 128, 8
	leastHashesPerSecond             = 2
)

func (w *World) endFrame() {
	l := &w.log
	if len(l.followers) == 0 {
		return
	}
	f := journal.Frame{Data: l.frame.Bytes()}
	l.credit += max(creditPerUpdate, leastHashesPerSecond*len(w.byID)/w.TickRate)
	if l.credit >= len(w.byID) {
		l.credit = 0
		f.Hash, f.Hashed = w.Hash(), true
	}
	for _, follower := range l.followers {
		follower.Updated(f)
	}
}

// WatchOutside has the world notice if the game's code uses it before the next StopWatching,
// as through a driver's Do. No frame would hold what that changes.
func (w *World) WatchOutside() {
	l := &w.log
	if !w.Saving || len(l.followers) == 0 || w.Updates == 0 || l.usedOutside {
		return
	}
	if l.noteUse == nil {
		l.noteUse = w.noteOutsideUse
	}
	w.Fence.BeforeUse = l.noteUse
}

func (w *World) noteOutsideUse() {
	w.log.outsideUses++
	w.log.usedOutside = true
	for range w.log.jumpFollowers {
		w.log.before = w.Checkpoint()
		break
	}
}

func (l *updateLog) jumpFollowers(yield func(JumpFollower) bool) {
	for _, follower := range l.followers {
		if f, ok := follower.(JumpFollower); ok && !yield(f) {
			return
		}
	}
}

// StopWatching comes before the library's own use of the world.
func (w *World) StopWatching() { w.Fence.BeforeUse = nil }

// ReportOutsideChanges tells the followers if such code has changed anything.
func (w *World) ReportOutsideChanges() {
	w.StopWatching()
	if !w.log.usedOutside {
		return
	}
	before := w.log.before
	w.log.usedOutside, w.log.before = false, nil
	w.settleParents()
	if before != nil && !w.Checkpoint().Equal(before) {
		for follower := range w.log.jumpFollowers {
			follower.Jumped()
		}
	}
}

func (l *updateLog) Inputs(p *Peer) {
	l.source.Inputs(p)
	w := &l.frame
	w.WriteBool(p.Input.Guessed)
	w.WriteBool(p.Input.HasView)
	if w.WriteBool(p.Input.Press > 0); p.Input.Press > 0 {
		w.WriteUvarint(p.Input.Press - p.LastPress)
		w.WriteUvarint(p.Input.LateTicks)
	}
	for _, seat := range p.Seats {
		for _, in := range seat.Inputs {
			in.Layout.EncodeDelta(w, in.recorded, in.Received)
			in.Layout.Copy(in.recorded, in.Received)
		}
	}
}

// Seen records what the rewind found, since that depends on which packets the client had.
func (l *updateLog) Seen(p *Peer, t *Table, into *proto.States) {
	l.source.Seen(p, t, into)
	l.frame.WriteUvarint(uint64(len(*into)))
	for _, state := range *into {
		l.frame.WriteUvarint(uint64(state.ID))
		t.Layout.EncodeExact(&l.frame, state.Value)
	}
}

func (l *updateLog) SeenOne(p *Peer, t *Table, id proto.ID, dst proto.Value) bool {
	ok := l.source.SeenOne(p, t, id, dst)
	if l.frame.WriteBool(ok); ok {
		t.Layout.EncodeExact(&l.frame, dst)
	}
	return ok
}

func (l *updateLog) SeenTick(p *Peer) uint64 {
	at := l.source.SeenTick(p)
	l.frame.WriteUvarint(p.World.Tick<<8 - at)
	return at
}

func (l *updateLog) Sees(p *Peer, e *Entity) bool {
	sees := l.source.Sees(p, e)
	l.frame.WriteBool(sees)
	return sees
}

func (l *updateLog) RidesHidden(p *Peer, e *Entity) bool {
	hidden := l.source.RidesHidden(p, e)
	l.frame.WriteBool(hidden)
	return hidden
}

func (l *updateLog) Transfer(p *Peer, room string) error {
	err := l.source.Transfer(p, room)
	if p.World.updating {
		l.frame.WriteBool(err == nil)
	}
	return err
}

// sendErrors are the ways in which a Send fails. Frames store their places.
var sendErrors = [...]error{proto.ErrNotConnected, proto.ErrUnsupported, proto.ErrQueueFull, proto.ErrTooLarge, proto.ErrOutOfRange}

func (l *updateLog) Send(to *Peer, m Message) error {
	err := l.source.Send(to, m)
	if !to.World.updating {
		return err
	}
	l.frame.WriteBool(err != nil)
	if err != nil {
		place := slices.IndexFunc(sendErrors[:], func(known error) bool { return errors.Is(err, known) })
		l.frame.WriteUvarint(uint64(max(place, 0)))
	}
	return err
}
