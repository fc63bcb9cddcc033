package world

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/outside"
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
	Types []string
}

// recording writes one frame for each update: whether it ticked, its simulation events, what
// the Source answered, and the hash of the state. While it is on, it is the world's Source.
type recording struct {
	// to is where the game wants it. file is nil before it starts, and once it has failed.
	to    io.Writer
	file  *replay.Writer
	err   error // the first thing that spoilt it
	live  Source
	frame schema.Writer
}

// WillRecord says where Record will write, so that what comes from outside before then is kept.
func (w *World) WillRecord(to io.Writer) { w.recording.to = to }

// Record starts the recording, if one is wanted.
func (w *World) Record(name string, meta map[string]string) {
	rec := &w.recording
	if rec.to == nil {
		return
	}
	setup := recordedSetup{recordingVersion, name, hex.EncodeToString(w.secret[:]), w.FirstTick, w.Policy, nil}
	header := replay.Header{
		Kind: replay.KindRoom, Game: w.Game.Name, Seed: w.Seed, TickRate: w.TickRate, FirstFrame: 1,
		Schemas: map[string]*schema.Schema{}, Meta: map[string]string{},
	}
	for _, d := range w.Game.Decls {
		setup.Types = append(setup.Types, d.Name)
		if len(d.Schemas) > 0 {
			header.Schemas[d.Name] = d.Schemas[0]
		}
	}
	maps.Copy(header.Meta, meta)
	encoded, err := json.Marshal(setup)
	if header.Meta[SetupKey] = string(encoded); err == nil {
		rec.file, err = replay.NewWriter(rec.to, header)
	}
	if err != nil {
		w.Log.Error("the match will not be recorded", "err", err)
		rec.file, rec.err = nil, err
		return
	}
	rec.live, w.source = w.source, rec
}

func (rec *recording) begin(ticking bool, b *batch) {
	if rec.file == nil {
		return
	}
	w := &rec.frame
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

func (w *World) recordFrame() {
	rec := &w.recording
	if rec.file == nil {
		return
	}
	if err := rec.file.HashedFrame(rec.frame.Bytes(), w.Hash()); err != nil {
		w.Log.Error("the recording has stopped; the match goes on", "tick", w.Tick, "err", err)
		rec.file, rec.err, w.source = nil, cmp.Or(rec.err, err), rec.live
	}
}

// StopRecording closes the recording, and reports anything that spoilt it.
func (w *World) StopRecording() error {
	rec := &w.recording
	err := rec.err
	if rec.file != nil {
		err, w.source = errors.Join(err, rec.file.Close()), rec.live
	}
	if closer, ok := rec.to.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	if rec.file, rec.to = nil, nil; err != nil {
		return fmt.Errorf("tickwire: the recording is not whole: %w", err)
	}
	return nil
}

func (rec *recording) Inputs(p *Peer) {
	rec.live.Inputs(p)
	w := &rec.frame
	w.WriteBool(p.Input.Guessed)
	w.WriteBool(p.Input.HasView)
	if w.WriteBool(p.Input.LateTicks > 0); p.Input.LateTicks > 0 {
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
func (rec *recording) Seen(p *Peer, t *Table, into *proto.States) {
	rec.live.Seen(p, t, into)
	rec.frame.WriteUvarint(uint64(len(*into)))
	for _, state := range *into {
		rec.frame.WriteUvarint(uint64(state.ID))
		t.Layout.EncodeExact(&rec.frame, state.Value)
	}
}

func (rec *recording) SeenOne(p *Peer, t *Table, id proto.ID, dst proto.Value) bool {
	ok := rec.live.SeenOne(p, t, id, dst)
	if rec.frame.WriteBool(ok); ok {
		t.Layout.EncodeExact(&rec.frame, dst)
	}
	return ok
}

func (rec *recording) SeenTick(p *Peer) uint64 {
	at := rec.live.SeenTick(p)
	rec.frame.WriteUvarint(p.World.Tick<<8 - at)
	return at
}

func (rec *recording) Sees(p *Peer, e *Entity) bool {
	sees := rec.live.Sees(p, e)
	rec.frame.WriteBool(sees)
	return sees
}

func (rec *recording) RidesHidden(p *Peer, e *Entity) bool {
	hidden := rec.live.RidesHidden(p, e)
	rec.frame.WriteBool(hidden)
	return hidden
}

func (rec *recording) Transfer(p *Peer, room string) error {
	err := rec.live.Transfer(p, room)
	if p.World.updating {
		rec.frame.WriteBool(err == nil)
	}
	return err
}

// handles lets a result or an event name a peer.
func (w *World) handles() outside.Handles {
	return outside.Handles{
		Type: w.PeerType,
		ID:   func(p any) uint64 { return uint64((*Peer)(reflect.ValueOf(p).UnsafePointer()).ID) },
		Find: func(number uint64) any {
			id := proto.PeerID(number)
			p := cmp.Or(w.Peer(id), w.Playback.peers[id], &Peer{World: w, ID: id, Phase: PeerGone})
			return reflect.NewAt(w.PeerType.Elem(), unsafe.Pointer(p)).Interface()
		},
	}
}

// recordable encodes what a pointer points at for the recording, if there is one.
func (w *World) recordable(pointer any) []byte {
	if w.recording.to == nil {
		return nil
	}
	encoded, leftOut, err := w.handles().Encode(pointer)
	if err != nil {
		w.Log.Error("an outside result cannot be recorded, so the recording will not verify", "tick", w.Tick, "err", err)
		w.recording.err = cmp.Or(w.recording.err, err)
	}
	for _, field := range leftOut {
		if w.FirstWarning("left out " + field) {
			w.Log.Warn("a field of an outside result is not plain data, so it will be zero in a playback", "field", field)
		}
	}
	return encoded
}
