package tickwire

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// ErrDiverged means that a playback did not reproduce its recording.
var ErrDiverged = errors.New("the playback differs from the recording")

// Playback runs a recorded match again, with no network. Make a room from its Config
// with the code that made the recorded one, then Step or Verify that room.
type Playback struct {
	file   *replay.Reader
	setup  recordedSetup
	name   string
	secret [32]byte
	reader wire.Reader
	jobs   map[uint64]func(encoded []byte) error
	types  []*declaration   // by their recorded index
	peers  map[PeerID]*Peer // those that have left too, as a late result may name one
}

// NewPlayback starts on a recording that was made through [RoomConfig].Record.
func NewPlayback(file *replay.Reader) (*Playback, error) {
	header := file.Header()
	if header.Kind != replay.KindRoom {
		return nil, fmt.Errorf("tickwire: this is a %q recording, not a room's", header.Kind)
	}
	p := &Playback{file: file, jobs: map[uint64]func([]byte) error{}, peers: map[PeerID]*Peer{}}
	err := json.Unmarshal([]byte(header.Meta[setupKey]), &p.setup)
	if err == nil && (p.setup.Version < 1 || p.setup.Version > recordingVersion) {
		return nil, fmt.Errorf("tickwire: room recording version %d needs a newer release: %w", p.setup.Version, replay.ErrVersion)
	}
	secret, badSecret := hex.DecodeString(p.setup.Secret)
	if err != nil || badSecret != nil || len(secret) != len(p.secret) {
		return nil, fmt.Errorf("tickwire: the room's set-up is unreadable: %w", replay.ErrDamaged)
	}
	p.name, p.secret = p.setup.Name, [32]byte(secret)
	return p, nil
}

// Config returns the config for the room to play back in, with the recorded seeds,
// tick rate, policy and Meta.
func (p *Playback) Config() RoomConfig {
	header := p.file.Header()
	meta := maps.Clone(header.Meta)
	delete(meta, setupKey)
	return RoomConfig{TickRate: header.TickRate, FirstTick: p.setup.FirstTick, Policy: p.setup.Policy, Meta: meta, playback: p}
}

// Step runs the next recorded tick, or a moment between ticks, and checks the state's
// hash. It returns io.EOF after the last.
func (p *Playback) Step(r *Room) error {
	if p.types == nil {
		if err := p.bind(r); err != nil {
			return err
		}
	}
	frame, err := p.file.Next()
	if err != nil {
		return err
	}
	p.reader.Reset(frame.Record)
	ticking := p.reader.ReadBool()
	if p.readHappenings(r); p.reader.Err() != nil {
		return fmt.Errorf("tickwire: after tick %d: %w: %w", r.tick, replay.ErrDamaged, p.reader.Err())
	}
	for _, peer := range r.peers {
		p.peers[peer.id] = peer
	}
	r.beat(ticking)
	if err := p.reader.Err(); err != nil {
		return fmt.Errorf("tickwire: tick %d: %w: %w", r.tick, ErrDiverged, err)
	}
	if hash := r.Hash(); frame.Hashed && hash != frame.Hash {
		return fmt.Errorf("tickwire: tick %d: %w: hash %016x, recorded %016x; the rules have changed, or depend on something that is not recorded",
			r.tick, ErrDiverged, hash, frame.Hash)
	}
	return nil
}

// Verify steps to the end of the recording, and returns the first error.
func (p *Playback) Verify(r *Room) error {
	for {
		if err := p.Step(r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// bind matches the recorded types with the room's, by name.
func (p *Playback) bind(r *Room) error {
	header := p.file.Header()
	if r.playback != p {
		return errors.New("tickwire: the room was not made from this playback's Config")
	}
	if header.Game != r.game.name {
		return fmt.Errorf("tickwire: the recording is of %q and the room plays %q", header.Game, r.game.name)
	}
	types := make([]*declaration, len(p.setup.Types))
	for i, name := range p.setup.Types {
		at := slices.IndexFunc(r.game.decls, func(d *declaration) bool { return d.name == name })
		if at < 0 {
			return fmt.Errorf("tickwire: the recording has a type %q that the game lacks; use the build that recorded it", name)
		}
		types[i] = r.game.decls[at]
		if recorded := header.Schemas[name]; recorded != nil && len(types[i].schemas) > 0 && !p.matches(recorded, types[i].schemas[0]) {
			return fmt.Errorf("tickwire: %v has changed since the recording; use the build that recorded it", types[i])
		}
	}
	p.types = types
	return nil
}

func (p *Playback) matches(recorded, current *wire.Schema) bool {
	if p.setup.Version == 1 {
		return matchesVersion1(recorded, current)
	}
	return recorded.Hash() == current.Hash()
}

func (p *Playback) readHappenings(r *Room) {
	in := &p.reader
	// What the simulation queued by itself is in the recording too.
	r.queue.next = batch{list: r.queue.next.list[:0], bodies: r.queue.next.bodies[:0], sorted: true}
	for n := in.ReadUvarint(); n > 0 && in.Err() == nil; n-- {
		kind, from, number := happeningKind(min(in.ReadUvarint(), uint64(happeningKinds))), stay(in.ReadUvarint()), in.ReadUvarint()
		r.message = in.ReadBytes(r.message[:0], replay.MaxRecord)
		if kind == happenedMessage || kind == happenedEvent {
			number = p.currentIndex(r, kind, number)
		}
		if kind == happeningKinds {
			in.Fail(errMalformed)
		}
		r.queue.add(kind, from, number, r.message)
	}
}

// currentIndex maps a recorded declaration to the room's, which must suit its use.
func (p *Playback) currentIndex(r *Room, kind happeningKind, recorded uint64) uint64 {
	if recorded < uint64(len(p.types)) {
		d := p.types[recorded]
		_, isInbox := r.parts[d.index].(serverInbox)
		if (kind == happenedMessage && isInbox) || (kind == happenedEvent && d.kind == kindEvent) {
			return uint64(d.index)
		}
	}
	p.reader.Fail(errMalformed)
	return 0
}

// replayOutside delivers a recorded result of slow work, or an event from outside.
func (p *Playback) replayOutside(r *Room, h *happening, body []byte) {
	err := errors.New("the recording has the result of a job that was never started")
	if h.kind == happenedEvent {
		queue := r.parts[h.number].(eventSource)
		if err = queue.replay(r, body); err == nil {
			r.events = append(r.events, queue)
		}
	} else if finish := p.jobs[h.number]; finish != nil {
		delete(p.jobs, h.number)
		err = finish(body)
	}
	if err != nil {
		p.reader.Fail(err)
	}
}
