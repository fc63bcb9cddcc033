package tickwire

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/link"
)

// This file has what both ends must agree on, above the link. The layouts are in
// docs/protocol/rooms.md.

const protocolVersion = 2

// Until it is welcomed, a client also sends payloads of just versionMark and the
// protocol's version. That never changes, so any server can say what is wrong.
const versionMark = 0xE0

// A message starts with one of these, or with firstTypeID plus a type's wire id.
const (
	messageHello = iota
	messageWelcome
	messageReady
	messageTimeline
	messageWarning
	messageDebug
	messageStalePresses
	messageTally
	// These two start a waitHeader, which another message follows.
	messageAfterState
	messageAfterStatics
	firstTypeID = 16
)

// maxMessageHeader is room for a message's id and a request's number.
const maxMessageHeader = 16

// Ticks cross the network as their low bits.
const tickBits = 16

var errMalformed = errors.New("malformed message")

// expandTick returns the tick nearest to near that has the given low bits.
func expandTick(low, near uint64) uint64 {
	return uint64(max(int64(near)+int64(int16(uint16(low)-uint16(near))), 0))
}

// newLink starts the packet numbers at first, so that tests can cross their wrap.
func newLink(budget int, first uint64) *link.Link {
	return link.New(link.Config{
		Channels:      channelModes,
		QueueBytes:    link.DefaultQueueBytes,
		MaxMessage:    MaxMessage + 1<<10, // with its id, a call's number and a waitHeader
		Budget:        budget,
		FirstSequence: first,
	})
}

// postMessage queues an id and a body as one message, building it in *scratch.
func postMessage(l *link.Link, channel, id int, body []byte, scratch *[]byte) error {
	message := append(binary.AppendUvarint((*scratch)[:0], uint64(id)), body...)
	if len(message) <= keptBytes { // keep no large buffer for the sake of one message
		*scratch = message
	}
	return l.Send(channel, message)
}

// splitMessage undoes postMessage. The id is negative if there is none.
func splitMessage(message []byte) (id int, body []byte) {
	value, n := binary.Uvarint(message)
	if n <= 0 || value >= firstTypeID+maxDeclarations {
		return -1, nil
	}
	return int(value), message[n:]
}

// typeTable is the declarations that both ends of a connection have, by wire id.
type typeTable struct {
	byWire   []*declaration
	wireIDs  []int // by declaration index; -1 for one that the other end lacks
	inputs   []*declaration
	entities []*declaration
}

func newTypeTable(g *Game, agreed []*declaration) typeTable {
	t := typeTable{byWire: agreed, wireIDs: make([]int, len(g.decls))}
	for i := range t.wireIDs {
		t.wireIDs[i] = -1
	}
	for id, d := range agreed {
		t.wireIDs[d.index] = id
		switch d.kind {
		case kindInput:
			t.inputs = append(t.inputs, d)
		case kindEntity, kindSingle:
			t.entities = append(t.entities, d)
		}
	}
	return t
}

func (t *typeTable) has(d *declaration) bool {
	return d.index < len(t.wireIDs) && t.wireIDs[d.index] >= 0
}

func (t *typeTable) messageID(d *declaration) int { return firstTypeID + t.wireIDs[d.index] }

// find returns the declaration with a message's id, or nil.
func (t *typeTable) find(id int) *declaration {
	if id < firstTypeID || id-firstTypeID >= len(t.byWire) {
		return nil
	}
	return t.byWire[id-firstTypeID]
}

// feedback is what a server puts before the first part of a snapshot.
type feedback struct {
	hasInput, hasMargin, hasPong bool
	// inputTick is the newest input received. margin is how early the tightest
	// packet since the last report came, and marginTick that packet's newest input.
	inputTick  uint16
	marginTick uint8
	margin     time.Duration
	// missed counts the guessed ticks, modulo 16.
	missed uint8
	// ping is the number of the ping answered, and the times are the server's.
	ping              uint8
	arrived, answered time.Duration
	// ended has three bytes for each predicted spawn that the server made and has
	// already removed, perhaps between two snapshots.
	ended []byte
	// pressesDone is the number of the last press that has run or been dropped. It is
	// sent only until the client knows.
	pressesDone uint64
}

const (
	feedbackInput = 1 << iota
	feedbackMargin
	feedbackPong
	feedbackMore

	// morePresses is set beside the count of ended spawns if pressesDone follows them.
	morePresses = 0x80

	maxEnded = 32
	// maxFeedback is the most bytes that feedback takes.
	maxFeedback = 1 + 2 + 4 + 1 + 2*binary.MaxVarintLen64 + 1 + 3*maxEnded + binary.MaxVarintLen64
	maxMargin   = 10 * time.Second
)

func (f *feedback) append(b []byte) []byte {
	flags := len(b)
	b = append(b, f.missed<<4)
	if f.hasInput {
		b[flags] |= feedbackInput
		b = binary.LittleEndian.AppendUint16(b, f.inputTick)
	}
	if f.hasMargin {
		b[flags] |= feedbackMargin
		b = binary.AppendVarint(append(b, f.marginTick), min(max(f.margin, -maxMargin), maxMargin).Round(time.Millisecond).Milliseconds())
	}
	if f.hasPong {
		b[flags] |= feedbackPong
		b = binary.AppendVarint(append(b, f.ping), f.arrived.Microseconds())
		b = binary.AppendVarint(b, (f.answered - f.arrived).Microseconds())
	}
	if len(f.ended) > 0 || f.pressesDone != 0 {
		b[flags] |= feedbackMore
		more := len(b)
		b = append(append(b, byte(len(f.ended)/3)), f.ended...)
		if f.pressesDone != 0 {
			b[more] |= morePresses
			b = binary.AppendVarint(b, int64(f.pressesDone))
		}
	}
	return b
}

// parseFeedback splits a server's state into feedback and a snapshot part, which
// may be empty.
func parseFeedback(state []byte) (f feedback, part []byte, ok bool) {
	in := byteReader{rest: state}
	flags := in.take(1)[0]
	f.missed = flags >> 4
	if f.hasInput = flags&feedbackInput != 0; f.hasInput {
		f.inputTick = binary.LittleEndian.Uint16(in.take(2))
	}
	if f.hasMargin = flags&feedbackMargin != 0; f.hasMargin {
		f.marginTick = in.take(1)[0]
		f.margin = time.Duration(in.varint(maxMargin.Milliseconds())) * time.Millisecond
	}
	if f.hasPong = flags&feedbackPong != 0; f.hasPong {
		const maxMicroseconds = 1 << 50
		f.ping = in.take(1)[0]
		f.arrived = time.Duration(in.varint(maxMicroseconds)) * time.Microsecond
		f.answered = f.arrived + time.Duration(in.varint(maxMicroseconds))*time.Microsecond
	}
	if flags&feedbackMore != 0 {
		more := in.take(1)[0]
		f.ended = in.take(3 * min(int(more&^morePresses), maxEnded))
		if more&morePresses != 0 {
			f.pressesDone = uint64(in.varint(math.MaxInt64))
		}
	}
	return f, in.rest, !in.failed
}

// byteReader yields zeros once the data has run out.
type byteReader struct {
	rest   []byte
	failed bool
}

var zeros [3 * maxEnded]byte

func (r *byteReader) take(n int) []byte {
	if r.failed = r.failed || n > len(r.rest); r.failed {
		return zeros[:n]
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *byteReader) varint(limit int64) int64 {
	value, n := binary.Varint(r.rest)
	if r.failed = r.failed || n <= 0 || value > limit || value < -limit; r.failed {
		return 0
	}
	r.rest = r.rest[n:]
	return value
}
