package proto

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Feedback is what a server puts before the first part of a snapshot.
type Feedback struct {
	HasInput, HasMargin, HasPong bool
	// InputTick is the newest input received. Margin is how early the tightest
	// packet since the last report came, and MarginTick that packet's newest input.
	InputTick  uint16
	MarginTick uint8
	Margin     time.Duration
	// Missed counts the guessed ticks, modulo MissedModulus.
	Missed uint8
	// Ping is the number of the ping answered, and the times are the server's.
	Ping              uint8
	Arrived, Answered time.Duration
	// Ended has three bytes for each predicted spawn that the server made and has
	// already removed, perhaps between two snapshots.
	Ended []byte
	// PressesDone is the number of the last press that has run or been dropped. It is
	// sent only until the client knows.
	PressesDone uint64
	// Terrain is in every part of a snapshot.
	Terrain TerrainMark
}

const (
	feedbackInput = 1 << iota
	feedbackMargin
	feedbackPong
	feedbackMore

	// morePresses is set beside the count of ended spawns if PressesDone follows them.
	morePresses = 0x80
	// moreTerrain is set there if Terrain comes last.
	moreTerrain = 0x40

	// MissedModulus is where Feedback.Missed wraps.
	MissedModulus = 16
	// MaxEnded is the most ended spawns that feedback names.
	MaxEnded = 32
	// MaxFeedback is the most bytes that feedback takes.
	MaxFeedback = 1 + 2 + 4 + 1 + 2*binary.MaxVarintLen64 + 1 + 3*MaxEnded + 2*binary.MaxVarintLen64
	maxMargin   = 10 * time.Second
)

// Append appends its encoding.
func (f *Feedback) Append(b []byte) []byte {
	flags := len(b)
	b = append(b, f.Missed<<4)
	if f.HasInput {
		b[flags] |= feedbackInput
		b = binary.LittleEndian.AppendUint16(b, f.InputTick)
	}
	if f.HasMargin {
		b[flags] |= feedbackMargin
		b = binary.AppendVarint(append(b, f.MarginTick), min(max(f.Margin, -maxMargin), maxMargin).Round(time.Millisecond).Milliseconds())
	}
	if f.HasPong {
		b[flags] |= feedbackPong
		b = binary.AppendVarint(append(b, f.Ping), f.Arrived.Microseconds())
		b = binary.AppendVarint(b, (f.Answered - f.Arrived).Microseconds())
	}
	if len(f.Ended) > 0 || f.PressesDone != 0 || f.Terrain != 0 {
		b[flags] |= feedbackMore
		more := len(b)
		b = append(append(b, byte(len(f.Ended)/3)), f.Ended...)
		if f.PressesDone != 0 {
			b[more] |= morePresses
			b = binary.AppendVarint(b, int64(f.PressesDone))
		}
		if f.Terrain != 0 {
			b[more] |= moreTerrain
			b = binary.AppendVarint(b, int64(f.Terrain))
		}
	}
	return b
}

// ParseFeedback splits a server's state into feedback and a snapshot part, which
// may be empty.
func ParseFeedback(state []byte) (f Feedback, part []byte, ok bool) {
	in := cursor.Cursor{Rest: state}
	flags := uint8(in.Uint(1))
	f.Missed = flags >> 4
	if f.HasInput = flags&feedbackInput != 0; f.HasInput {
		f.InputTick = uint16(in.Uint(2))
	}
	if f.HasMargin = flags&feedbackMargin != 0; f.HasMargin {
		f.MarginTick = uint8(in.Uint(1))
		f.Margin = time.Duration(readVarint(&in, maxMargin.Milliseconds())) * time.Millisecond
	}
	if f.HasPong = flags&feedbackPong != 0; f.HasPong {
		const maxMicroseconds = 1 << 50
		f.Ping = uint8(in.Uint(1))
		f.Arrived = time.Duration(readVarint(&in, maxMicroseconds)) * time.Microsecond
		f.Answered = f.Arrived + time.Duration(readVarint(&in, maxMicroseconds))*time.Microsecond
	}
	if flags&feedbackMore != 0 {
		more := uint8(in.Uint(1))
		f.Ended = in.Bytes(3 * min(uint64(more&^(morePresses|moreTerrain)), MaxEnded))
		if more&morePresses != 0 {
			f.PressesDone = uint64(readVarint(&in, math.MaxInt64))
		}
		if more&moreTerrain != 0 {
			f.Terrain = TerrainMark(readVarint(&in, math.MaxInt64))
		}
	}
	return f, in.Rest, !in.Failed
}

func readVarint(r *cursor.Cursor, limit int64) int64 {
	if v := r.Varint(); r.Check(-limit <= v && v <= limit) {
		return v
	}
	return 0
}
