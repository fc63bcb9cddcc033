package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file is what a world that can be saved asks of its game, and how it goes on after a load.

// saving is a world's state for checkpoints.
type saving struct {
	// OriginSalt keeps the ids of predicted spawns apart from those that were undone.
	OriginSalt uint32
	// Spoilt is why a load failed, which leaves the world unfit to run.
	Spoilt error
	// PastSetUp says that the game has asked for a load, whether or not there was anything to load.
	PastSetUp bool
	// SavedGame is the name of the one that set-up loaded, or nil.
	SavedGame *string

	kept []keptState
	// loaded says that a checkpoint has been, and sameTypes that its build had this one's types.
	loaded, sameTypes bool
	// reseeded says that a load has replaced a seed on which set-up drew.
	reseeded bool
	replayer *Playback

	// Structs codes the library's own part of a checkpoint.
	Structs journal.Structs
	types   journal.Block
	// blocks has those of the last checkpoint that are costly to make.
	blocks map[blockKey]journal.Block
}

// keptState is a variable that the game keeps outside the room.
type keptState struct {
	name    string
	pointer any
}

func (w *World) settingUp() bool { return w.Updates == 0 && !w.Served && !w.loaded && !w.PastSetUp }

// RefuseClosure panics in a world that can be saved.
func (w *World) RefuseClosure(what, remedy string) {
	if w.Saving {
		panic(fmt.Sprintf("tickwire: a room with Saving cannot keep %s, since a closure cannot be saved; %s", what, remedy))
	}
}

// RefuseLateRule panics if a world that can be saved is running. No copy of it would have the rule,
// and so each would show what that hides.
func (w *World) RefuseLateRule() {
	if w.Served {
		w.RefuseClosure("a Visible rule that is set while it runs", "set it in set-up, and have it read the room's state")
	}
}

// SameTypes reports whether the checkpoint that was last loaded had this build's types.
func (w *World) SameTypes() bool { return w.sameTypes }

// Keep adds the variable that a pointer points at to each checkpoint.
func (w *World) Keep(name string, pointer any) {
	switch {
	case !w.settingUp():
		panic(fmt.Sprintf("tickwire: state %q was registered after set-up; register it before the room is loaded or served", name))
	case w.Game.Named(name) != nil || slices.ContainsFunc(w.kept, func(k keptState) bool { return k.name == name }):
		panic(fmt.Sprintf("tickwire: the name %q is taken; give each registered state its own", name))
	}
	w.pack(name, pointer)
	w.kept = append(w.kept, keptState{name, pointer})
}

// KeepsState reports whether the game has registered any.
func (w *World) KeepsState() bool { return len(w.kept) > 0 }

// KeptHash covers the registered state. It is zero only if there is none.
func (w *World) KeptHash() (hash uint64) {
	for _, k := range w.kept {
		hash = hashBytes(hash, w.pack(k.name, k.pointer)) | 1
	}
	return hash
}

// Progress is how many of each numbered thing a world has made, and how often code from outside an update has used it.
type Progress struct{ Updates, Entities, Peers, Tasks, OutsideUses uint64 }

// Progress returns the present one.
func (w *World) Progress() Progress {
	return Progress{w.Updates, w.lastWireID, uint64(w.lastPeer), w.jobs.last, w.log.outsideUses}
}

// A world that goes back skips so many ids, which is more than it may use past a durable checkpoint.
const (
	skippedEntities = 1 << 20
	skippedPeers    = 1 << 12
	skippedSerials  = 1 << 24
)

// Outruns reports whether the world has used so many ids since a checkpoint that it must wait for the next.
func (w *World) Outruns(checkpoint Progress) bool {
	return w.lastWireID-checkpoint.Entities > skippedEntities/2 || uint64(w.lastPeer)-checkpoint.Peers > skippedPeers/2
}

// Ending is how the world that was loaded had ended.
type Ending uint8

// The endings.
const (
	// Stopped is a world that ran no further.
	Stopped Ending = iota
	// Copied is a saved game. It ran on, and what it did then has no part in this one.
	Copied
	// Undone is a world whose clients may have seen later ticks.
	Undone
)

// Resume readies a loaded world to run live.
func (w *World) Resume(ending Ending) {
	w.replayer = nil
	if ending == Copied { // it may have been saved as it closed
		w.Closing, w.closed = nil, false
	}
	restored := w.Tick << 1
	if ending == Undone {
		restored++
		w.skipUndoneIDs()
	}
	w.Enqueue(simRestored, 0, restored, nil)
	for _, t := range w.jobs.tasks {
		if t.decl.Kind == proto.KindEvent {
			t.started = false
		} else if t.started || ending != Stopped {
			t.started = true
			*w.jobOf(t).Err = proto.ErrOutcomeUnknown
			w.finish(t)
		}
	}
}

// Resuming reports that the game has yet to hear of a Resume.
func (w *World) Resuming() bool {
	return slices.ContainsFunc(w.queue.next.list, func(e simEvent) bool { return e.kind == simRestored })
}

// AwaitsReload reports that the next update will hear that a connection's client is a new process.
func (w *World) AwaitsReload(id ConnectionID) bool {
	return slices.ContainsFunc(w.queue.next.list, func(e simEvent) bool { return e.kind == SimBack && e.from == id && e.number > 0 })
}

func (w *World) skipUndoneIDs() {
	w.lastWireID += skippedEntities
	w.lastPeer += skippedPeers
	w.OriginSalt += proto.SeatID(w.lastPeer+1, 0)
	for _, p := range w.peers {
		mail := &p.Mail
		mail.last += skippedSerials
		if !mail.WentBack {
			mail.WentBack, mail.WentBackTo = true, w.Tick
		}
	}
}

// NoteSave has the next update tell the game how a save ended.
func (w *World) NoteSave(name string, err error) {
	var body schema.Writer
	body.WriteString(name)
	if err != nil {
		body.WriteString(err.Error())
	}
	w.Enqueue(simSaved, 0, 0, body.Bytes())
}

func (w *World) reportSave(body []byte) {
	name := w.reader.ReadString(len(body))
	var err error
	if w.reader.Remaining() > 0 {
		err = errors.New(w.reader.ReadString(len(body)))
	}
	for _, handle := range w.Hooks.Saved {
		handle(name, err)
	}
}
