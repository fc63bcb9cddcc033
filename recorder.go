package tickwire

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// setupKey is the entry of a recording's Meta that holds a recordedSetup.
const setupKey = "tickwire.room"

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

const recordingVersion = 2

// recorder writes one frame for each beat: whether it ticked, its happenings, the
// inputs, what each rewind found, and the hash of the state. A nil one does nothing.
type recorder struct {
	// file is an interface so that a client, which never records, links no compressor.
	file interface {
		HashedFrame(record []byte, hash uint64) error
		Close() error
	}
	record wire.Writer
}

func (r *Room) startRecording() {
	if r.config.Record == nil {
		return
	}
	setup := recordedSetup{recordingVersion, r.host.Name(), hex.EncodeToString(r.secret[:]), r.config.FirstTick, r.config.Policy, nil}
	header := replay.Header{
		Kind: replay.KindRoom, Game: r.game.name, Seed: r.worldSeed, TickRate: r.config.TickRate, FirstFrame: 1,
		Schemas: map[string]*wire.Schema{}, Meta: map[string]string{},
	}
	for _, d := range r.game.decls {
		setup.Types = append(setup.Types, d.name)
		if len(d.schemas) > 0 {
			header.Schemas[d.name] = d.schemas[0]
		}
	}
	maps.Copy(header.Meta, r.config.Meta)
	encoded, err := json.Marshal(setup)
	header.Meta[setupKey] = string(encoded)
	var file *replay.Writer
	if err == nil {
		file, err = replay.NewWriter(r.config.Record, header)
	}
	if err != nil {
		r.config.Log.Error("the match will not be recorded", "err", err)
		r.recordingErr = err
		return
	}
	r.recorder = &recorder{file: file}
}

func (rec *recorder) begin(ticking bool, b *batch) {
	if rec == nil {
		return
	}
	w := &rec.record
	w.Reset()
	w.WriteBool(ticking)
	w.WriteUvarint(uint64(len(b.list)))
	for i := range b.list {
		h := &b.list[i]
		w.WriteUvarint(uint64(h.kind))
		w.WriteUvarint(uint64(h.stay))
		w.WriteUvarint(h.number)
		w.WriteBytes(b.body(h))
	}
}

func (rec *recorder) end(r *Room) {
	if rec == nil {
		return
	}
	if err := rec.file.HashedFrame(rec.record.Bytes(), r.Hash()); err != nil {
		r.config.Log.Error("the recording has stopped; the match goes on", "tick", r.tick, "err", err)
		r.recordingErr = cmp.Or(r.recordingErr, err)
		r.recorder = nil
	}
}

func (r *Room) stopRecording() error {
	err := r.recordingErr
	if r.recorder != nil {
		err = errors.Join(err, r.recorder.file.Close())
	}
	if closer, ok := r.config.Record.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	if r.recorder, r.config.Record = nil, nil; err != nil {
		return fmt.Errorf("tickwire: the recording is not whole: %w", err)
	}
	return nil
}

// Hash returns a hash of the room's state: its tick, its generator, its statics and
// every entity, server-only fields included. It takes time in proportion to them. In a
// playback it is the hash that the recording's version used.
func (r *Room) Hash() uint64 {
	r.fence.Check()
	if r.playsVersion1() {
		return r.hashVersion1()
	}
	r.hashed, _ = r.source.AppendBinary(r.hashed[:0]) // it never fails
	hash := hashBytes(r.tick, r.hashed)
	for _, static := range r.statics {
		hash = mix(hash) ^ static.hash
	}
	for _, table := range r.entities.tables {
		r.hashing.Reset()
		table.writeState(&r.hashing, (*entity).writeHeader)
		hash = hashBytes(hash, r.hashing.Bytes())
	}
	return hash
}

// hashBytes is quick and the same everywhere. It finds accidents, not attacks.
func hashBytes(hash uint64, b []byte) uint64 {
	hash = mix(hash + uint64(len(b)) + 1)
	for ; len(b) >= 8; b = b[8:] {
		hash = mix(hash ^ binary.LittleEndian.Uint64(b))
	}
	var last [8]byte
	copy(last[:], b)
	return mix(hash ^ binary.LittleEndian.Uint64(last[:]))
}
