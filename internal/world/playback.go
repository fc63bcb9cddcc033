package world

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/replay"
)

// ErrDiverged means that a playback did not reproduce its recording.
var ErrDiverged = errors.New("the playback differs from the recording")

// Playback feeds a recording to a world, and is its Source.
type Playback struct {
	header replay.Header
	setup  recordedSetup
	secret [32]byte
	frame  schema.Reader
	body   []byte
	types  []*proto.Decl          // by their recorded index
	peers  map[proto.PeerID]*Peer // those that have left too, as a late result may name one
	gone   []proto.PeerID         // those that had left by the last forgetGone
	place
}

// NewPlayback starts on a room's recording.
func NewPlayback(file *replay.Reader) (*Playback, error) {
	p, err := NewLivePlayback(file.Header())
	if err != nil {
		return nil, err
	}
	p.file = file
	_, err = file.SeekFrame(0)
	return p, err
}

// NewLivePlayback returns one with no file, whose frames are given to Run.
func NewLivePlayback(header replay.Header) (*Playback, error) {
	if header.Kind != replay.KindRoom {
		return nil, fmt.Errorf("tickwire: this is a %q recording, not a room's", header.Kind)
	}
	p := &Playback{header: header, peers: map[proto.PeerID]*Peer{}}
	err := json.Unmarshal([]byte(header.Meta[SetupKey]), &p.setup)
	if err == nil && (p.setup.Version < 1 || p.setup.Version > recordingVersion) {
		return nil, fmt.Errorf("tickwire: room recording version %d needs a newer release: %w", p.setup.Version, replay.ErrVersion)
	}
	secret, badSecret := hex.DecodeString(p.setup.Secret)
	if err != nil || badSecret != nil || len(secret) != len(p.secret) || header.TickRate < 1 {
		return nil, fmt.Errorf("tickwire: the room's set-up is unreadable: %w", replay.ErrDamaged)
	}
	p.secret = [32]byte(secret)
	return p, nil
}

// Name is the recorded room's.
func (p *Playback) Name() string { return p.setup.Name }

// Config returns what the recorded world was made with, and the game's own notes.
func (p *Playback) Config() (Config, map[string]string) {
	meta := maps.Clone(p.header.Meta)
	delete(meta, SetupKey)
	s := &p.setup
	return Config{TickRate: p.header.TickRate, FirstTick: s.FirstTick, ViewRadius: s.ViewRadius, Policy: s.Policy, Saving: s.Saving}, meta
}

// Loaded reports whether the recorded room's set-up loaded a saved game of this name.
func (p *Playback) Loaded(name string) bool { return p.setup.Loaded != nil && *p.setup.Loaded == name }

// CheckRules fails if a world would show what the recorded one hid.
func (p *Playback) CheckRules(w *World) error {
	for _, name := range p.setup.Ruled {
		if d := w.Game.Named(name); d != nil && !w.ruled(d) {
			return fmt.Errorf("tickwire: the live room has a Visible rule for %v, and its copy has none; set the rule in the function that makes both", d)
		}
	}
	return nil
}

// Run runs one update, and checks its hash.
func (p *Playback) Run(w *World, frame journal.Frame) error {
	if err := p.Bind(w); err != nil {
		return err
	}
	if w.Updates%p.FrameAt(keepGone) == 0 {
		p.forgetGone()
	}
	return p.run(w, frame)
}

// keepGone is the least time for which a live room's copy keeps a peer that has left. That room may never end.
const keepGone = 10 * time.Minute

func (p *Playback) forgetGone() {
	for _, id := range p.gone {
		delete(p.peers, id)
	}
	p.gone = p.gone[:0]
	for id, peer := range p.peers {
		if peer.Phase == PeerGone {
			p.gone = append(p.gone, id)
		}
	}
}

// Replay runs an update of a journal again, in a world that is not served, and checks its hash.
// The world must have the types of the checkpoint that it last loaded.
func (w *World) Replay(name string, frame journal.Frame) error {
	if !w.sameTypes {
		return fmt.Errorf("tickwire: %w: the game's types have changed", ErrDiverged)
	}
	if w.replayer == nil {
		setup := recordedSetup{Version: recordingVersion, Name: name}
		w.replayer = &Playback{setup: setup, types: w.Game.Decls, peers: map[proto.PeerID]*Peer{}}
	}
	live, log := w.log.source, w.Log
	defer func() {
		w.Playback, w.Log = nil, log
		w.setSource(live)
	}()
	w.Playback, w.Log = w.replayer, slog.New(slog.DiscardHandler) // it was all logged the first time
	w.setSource(w.replayer)
	return w.replayer.run(w, frame)
}

func (p *Playback) run(w *World, frame journal.Frame) error {
	p.frame.Reset(frame.Data)
	ticking := p.frame.ReadBool()
	if p.readBatch(w); p.frame.Err() != nil {
		return fmt.Errorf("tickwire: after tick %d: %w: %w", w.Tick, replay.ErrDamaged, p.frame.Err())
	}
	for _, peer := range w.peers {
		p.peers[peer.ID] = peer
	}
	w.Update(ticking)
	if err := p.frame.Err(); err != nil {
		return fmt.Errorf("tickwire: tick %d: %w: %w", w.Tick, ErrDiverged, err)
	}
	if !frame.Hashed {
		return nil
	}
	if hash := w.Hash(); hash != frame.Hash {
		return fmt.Errorf("tickwire: tick %d: %w: hash %016x, recorded %016x; the rules have changed, or depend on something that is not recorded",
			w.Tick, ErrDiverged, hash, frame.Hash)
	}
	return nil
}

// Bind matches the recorded types with the game's, by name.
func (p *Playback) Bind(w *World) error {
	header := &p.header
	if w.Playback != p {
		return errors.New("tickwire: the room was not made from this playback's Config")
	}
	if p.types != nil {
		return nil
	}
	if header.Game != w.Game.Name {
		return fmt.Errorf("tickwire: the recording is of %q and the room plays %q", header.Game, w.Game.Name)
	}
	types := make([]*proto.Decl, len(p.setup.Types))
	for i, name := range p.setup.Types {
		types[i] = w.Game.Named(name)
		if types[i] == nil {
			return fmt.Errorf("tickwire: the recording has a type %q that the game lacks; use the build that recorded it", name)
		}
		if recorded := header.Schemas[name]; recorded != nil && len(types[i].Schemas) > 0 && !w.matches(recorded, types[i].Schemas[0]) {
			return fmt.Errorf("tickwire: %v has changed since the recording; use the build that recorded it", types[i])
		}
	}
	p.types = types
	return nil
}

func (p *Playback) readBatch(w *World) {
	in, next := &p.frame, &w.queue.next
	// What the simulation queued by itself is in the recording too.
	*next = batch{list: next.list[:0], bodies: next.bodies[:0], sorted: true}
	for n := in.ReadUvarint(); n > 0 && in.Err() == nil; n-- {
		kind := SimKind(min(in.ReadUvarint(), uint64(simKinds)))
		from, number := ConnectionID(in.ReadUvarint()), in.ReadUvarint()
		p.body = in.ReadBytes(p.body[:0], replay.MaxRecord)
		if kind == SimMessage || kind == simOutsideEvent {
			number = p.currentIndex(kind, number)
		}
		if kind == simKinds {
			in.Fail(proto.ErrMalformed)
		}
		w.Enqueue(kind, from, number, p.body)
	}
}

// currentIndex maps a recorded declaration to the game's, which must suit its use.
func (p *Playback) currentIndex(kind SimKind, recorded uint64) uint64 {
	if recorded < uint64(len(p.types)) {
		d := p.types[recorded]
		fromClients := d.OwnerWritten || d.Kind == proto.KindCommand || d.Kind == proto.KindRequest
		if kind == SimMessage && fromClients || kind == simOutsideEvent && d.Kind == proto.KindEvent {
			return uint64(d.Index)
		}
	}
	p.frame.Fail(proto.ErrMalformed)
	return 0
}

// replayOutside delivers a recorded result of slow work, or an event from outside.
func (p *Playback) replayOutside(w *World, e *simEvent, body []byte) {
	err := errors.New("the recording has the result of a job that was never started")
	if e.kind == simOutsideEvent {
		queue := w.parts.Of(w.Game.Decls[e.number]).(proto.EventQueue)
		if err = queue.Replay(func(pointer any) error { return w.decodeEvent(body, pointer) }); err == nil {
			w.events = append(w.events, queue)
		}
	} else if t := w.takeTask(e.number); t != nil {
		job := *w.jobOf(t)
		if err = w.decodeOutcome(body, job); err == nil {
			job.Done()
		}
	}
	p.frame.Fail(err)
}

// Inputs implements Source.
func (p *Playback) Inputs(peer *Peer) {
	r := &p.frame
	peer.Input = TickInput{Guessed: r.ReadBool(), HasView: r.ReadBool()}
	if !peer.World.playsVersion1() && r.ReadBool() {
		peer.Input.Press = peer.LastPress + r.ReadUvarint()
		peer.Input.LateTicks = r.ReadUvarint()
	}
	for _, seat := range peer.Seats {
		for _, in := range seat.Inputs {
			p.frame.Fail(in.Layout.DecodeDelta(r, in.Received, in.Received))
		}
	}
}

// Seen implements Source.
func (p *Playback) Seen(_ *Peer, t *Table, into *proto.States) {
	r := &p.frame
	for n := r.ReadUvarint(); n > 0 && r.Err() == nil; n-- {
		p.frame.Fail(t.Layout.DecodeExact(r, into.Add(t.Layout, proto.ID(r.ReadUvarint()))))
	}
}

// SeenOne implements Source.
func (p *Playback) SeenOne(_ *Peer, t *Table, _ proto.ID, dst proto.Value) bool {
	ok := p.frame.ReadBool()
	if ok {
		p.frame.Fail(t.Layout.DecodeExact(&p.frame, dst))
	}
	return ok
}

// SeenTick implements Source.
func (p *Playback) SeenTick(peer *Peer) uint64 { return peer.World.Tick<<8 - p.frame.ReadUvarint() }

// Sees implements Source.
func (p *Playback) Sees(*Peer, *Entity) bool { return p.frame.ReadBool() }

// RidesHidden implements Source.
func (p *Playback) RidesHidden(*Peer, *Entity) bool { return p.frame.ReadBool() }

// Transfer implements Source.
func (p *Playback) Transfer(peer *Peer, _ string) error {
	if peer.World.updating && p.frame.ReadBool() {
		return nil
	}
	return proto.ErrNotConnected
}

// Send implements Source.
func (p *Playback) Send(to *Peer, _ Message) error {
	if w := to.World; w.playsVersion1() || !w.updating || !p.frame.ReadBool() {
		return nil
	}
	return sendErrors[min(p.frame.ReadUvarint(), uint64(len(sendErrors)-1))]
}
