package world

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/replay"
)

// SetupKey is the entry of a recording's Meta that holds a recordedSetup.
const SetupKey = "tickwire.room"

const recordingVersion = 2

// recordedSetup is the part of a room's making that its simulation depends on.
type recordedSetup struct {
	Version   int
	Name      string
	Secret    string
	FirstTick uint64
	Policy    guard.Policy
	// Types names every declaration, in the order by which records refer to them.
	Types  []string
	Saving bool
	// KeyPrefix starts the keys of its jobs.
	KeyPrefix string
	// Loaded names the saved game that set-up loaded, if it did.
	Loaded *string
	// These decide who sees what. Ruled names the types that have a rule for that.
	ViewRadius float64
	Ruled      []string
}

// StateEvery is how often the recording of a room that can be saved has a checkpoint, to seek to.
const StateEvery = 10 * time.Second

// recording is the Follower that writes a replay file.
type recording struct {
	world *World
	// to is where the game wants it. file is nil before it starts, and once it has failed.
	to   io.Writer
	file *replay.Writer
	err  error // the first thing that spoilt it

	// state goes before the next frame, unless it is nil. jump says that it must be loaded.
	state   *journal.Checkpoint
	jump    bool
	stateAt uint64 // an update
	// base is the last state that was written whole, before the frame baseFrame.
	base      *journal.Checkpoint
	baseFrame uint64
}

// WillRecord says where Record will write, so that what comes from outside before then is kept.
func (w *World) WillRecord(to io.Writer) { w.recording.to = to }

// Header describes the world to a playback.
func (w *World) Header(name string, meta map[string]string) (replay.Header, error) {
	setup := recordedSetup{
		Version: recordingVersion, Name: name, Secret: hex.EncodeToString(w.secret[:]), FirstTick: w.FirstTick,
		Policy: w.Policy, Saving: w.Saving, KeyPrefix: w.jobs.keyPrefix, Loaded: w.SavedGame, ViewRadius: w.ViewRadius,
	}
	header := replay.Header{
		Kind: replay.KindRoom, Game: w.Game.Name, Seed: w.Seed, TickRate: w.TickRate, FirstFrame: 1,
		Schemas: map[string]*schema.Schema{}, Meta: map[string]string{},
	}
	for _, d := range w.Game.Decls {
		setup.Types = append(setup.Types, d.Name)
		if len(d.Schemas) > 0 {
			header.Schemas[d.Name] = d.Schemas[0]
		}
		if w.ruled(d) {
			setup.Ruled = append(setup.Ruled, d.Name)
		}
	}
	maps.Copy(header.Meta, meta)
	encoded, err := json.Marshal(setup)
	header.Meta[SetupKey] = string(encoded)
	return header, err
}

// ruled reports whether the game has a rule for who is sent a type.
func (w *World) ruled(d *proto.Decl) bool {
	switch part := w.parts.Of(d).(type) {
	case *Table:
		return part.Visible != nil
	case *Effect:
		return part.Visible != nil
	}
	return false
}

// Record starts the recording, if one is wanted.
func (w *World) Record(name string, meta map[string]string) {
	rec := &w.recording
	if rec.to == nil {
		return
	}
	header, err := w.Header(name, meta)
	if err == nil {
		rec.file, err = replay.NewWriter(rec.to, header)
	}
	if err != nil {
		w.Log.Error("the match will not be recorded", "err", err)
		rec.file, rec.err = nil, err
		return
	}
	rec.world = w
	w.Follow(rec)
	if w.loaded {
		rec.Jumped()
	}
}

func (rec *recording) Jumped() {
	rec.state, rec.jump = rec.world.Checkpoint(), true
	rec.stateAt = rec.world.Updates
}

func (rec *recording) Updated(f journal.Frame) {
	w := rec.world
	if err := rec.write(f); err != nil {
		w.Log.Error("the recording has stopped; the match goes on", "tick", w.Tick, "err", err)
		rec.file, rec.err = nil, cmp.Or(rec.err, err)
		w.Unfollow(rec)
	} else if w.Saving && (rec.base == nil || w.Duration(w.Updates-rec.stateAt) >= StateEvery) {
		rec.state, rec.stateAt = w.Checkpoint(), w.Updates
	}
}

func (rec *recording) write(f journal.Frame) error {
	if rec.state != nil {
		rec.writeState()
	}
	if f.Hashed {
		return rec.file.HashedFrame(f.Data, f.Hash)
	}
	return rec.file.Frame(f.Data)
}

// writeState writes the frame of a state's base, or zero, and then the checkpoint. The file
// keeps any error for the frame that follows.
func (rec *recording) writeState() {
	frame := rec.file.NextFrame()
	state := rec.state.Append(binary.AppendUvarint(nil, rec.baseFrame), rec.base)
	if rec.base == nil || len(state) > rec.state.Size()/2 {
		state = rec.state.Append(append(state[:0], 0), nil)
		rec.base, rec.baseFrame = rec.state, frame
	}
	if rec.jump {
		_ = rec.file.Jump(frame, state)
	} else {
		_ = rec.file.State(state)
	}
	rec.state, rec.jump = nil, false
}

// StopRecording closes the recording, and reports anything that spoilt it.
func (w *World) StopRecording() error {
	rec := &w.recording
	err := rec.err
	if rec.file != nil {
		err = errors.Join(err, rec.file.Close())
		w.Unfollow(rec)
	}
	if closer, ok := rec.to.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	if rec.file, rec.to = nil, nil; err != nil {
		return fmt.Errorf("tickwire: the recording is not whole: %w", err)
	}
	return nil
}
