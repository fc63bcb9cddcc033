package replay

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/tickwire/tickwire/internal/cursor"
)

// ErrClosed is returned by a Writer after Close.
var ErrClosed = errors.New("replay: the recording is closed")

// worthDeflating is the size below which a chunk would not shrink.
const worthDeflating = 512

// smallestPart is how much of a state is deflated at once, in about a millisecond.
const smallestPart = 32 << 10

// Writer records a match. It writes to its io.Writer about once for each second
// of play, and a large state in parts over the frames of the next. It allocates
// nothing once its buffers have grown. After an error it writes no more, and every
// method returns that error.
type Writer struct {
	out      io.Writer
	err      error
	perChunk uint64

	first, next uint64 // frames holds the records of first up to next
	frames      []byte
	chunk       []byte
	packed      bytes.Buffer
	packer      *flate.Writer

	// held is a state of the kind heldKind, which comes before frames. unwritten is the rest of it.
	held, unwritten []byte
	heldKind        byte
}

// NewWriter writes the header, and returns a Writer for the frames from
// header.FirstFrame on.
func NewWriter(out io.Writer, header Header) (*Writer, error) {
	body, err := header.marshal()
	if err != nil {
		return nil, err
	}
	w := &Writer{out: out, perChunk: uint64(max(header.TickRate, 1)), first: header.FirstFrame, next: header.FirstFrame}
	w.chunk = append([]byte(magic), Version)
	if err := w.write(chunkHeader, header.FirstFrame, body); err != nil {
		return nil, err
	}
	return w, nil
}

// NextFrame returns the number that the next frame will get.
func (w *Writer) NextFrame() uint64 { return w.next }

// Frame records the next frame. It copies the record, which may be empty.
func (w *Writer) Frame(record []byte) error { return w.add(record, 0, 0) }

// HashedFrame records the next frame with the hash of the state that it led to.
func (w *Writer) HashedFrame(record []byte, hash uint64) error { return w.add(record, hash, 1) }

func (w *Writer) add(record []byte, hash, hashed uint64) error {
	if err := w.admit(record, MaxRecord); err != nil {
		return err
	}
	w.frames = append(cursor.AppendUvarints(w.frames, uint64(len(record))<<1|hashed), record...)
	if hashed == 1 {
		w.frames = binary.LittleEndian.AppendUint64(w.frames, hash)
	}
	if w.next++; w.next-w.first >= w.perChunk || len(w.frames) >= fullChunk {
		return w.Flush()
	}
	// The state keeps pace with the chunk that waits for it, however that fills.
	share := max(1/float64(w.perChunk), float64(len(record))/fullChunk)
	return w.writeHeld(max(int(share*float64(len(w.held))), smallestPart))
}

// State records the state that the next frame starts from. A Reader can seek to
// it, so records from here on must decode without those before.
func (w *Writer) State(state []byte) error { return w.state(chunkState, w.next, state) }

// Jump is State for a recorder that missed some frames, or lost its own state. It
// makes frame the next one, which must not be before NextFrame.
func (w *Writer) Jump(frame uint64, state []byte) error {
	if frame < w.next {
		return fmt.Errorf("replay: cannot jump back from frame %d to %d", w.next, frame)
	}
	return w.state(chunkJump, frame, state)
}

func (w *Writer) state(kind byte, frame uint64, state []byte) error {
	if w.admit(state, MaxState) != nil || w.Flush() != nil {
		return w.err
	}
	w.first, w.next = frame, frame
	if len(state) <= smallestPart {
		return w.write(kind, frame, state)
	}
	w.held = append(w.held[:0], state...)
	w.unwritten, w.heldKind = w.held, kind
	return nil
}

// writeHeld writes up to so many more bytes of the held state.
func (w *Writer) writeHeld(most int) error {
	for most > 0 && len(w.unwritten) > 0 && w.err == nil {
		size, kind := min(most, len(w.unwritten), MaxRecord), byte(chunkPart)
		if size == len(w.unwritten) {
			kind = w.heldKind
		}
		_ = w.write(kind, w.first, w.unwritten[:size]) // it keeps the error
		w.unwritten, most = w.unwritten[size:], most-size
	}
	return w.err
}

func (w *Writer) admit(b []byte, limit int) error {
	if len(b) > limit && w.Flush() == nil {
		w.err = fmt.Errorf("replay: frame %d has %d bytes to record, and the limit is %d", w.next, len(b), limit)
	}
	return w.err
}

// Flush writes all that is waiting.
func (w *Writer) Flush() error {
	if w.writeHeld(MaxState) != nil || w.first == w.next {
		return w.err
	}
	err := w.write(chunkFrames, w.first, w.frames)
	w.first, w.frames = w.next, w.frames[:0]
	return err
}

// Close flushes, and marks the recording as whole. It does not close the io.Writer.
func (w *Writer) Close() error {
	if w.Flush() != nil || w.write(chunkEnd, w.next, nil) != nil {
		return w.err
	}
	w.err = ErrClosed
	return nil
}

func (w *Writer) write(kind byte, frame uint64, body []byte) error {
	if len(body) > maxChunk {
		w.err = fmt.Errorf("replay: the header has %d bytes, and the limit is %d", len(body), MaxRecord)
		return w.err
	}
	if len(body) >= worthDeflating && len(body) <= mostInflated(kind, len(body)) {
		if packed := w.deflate(kind, body); len(packed) < len(body) {
			kind, body = kind|deflated, packed
		}
	}
	start := len(w.chunk)
	w.chunk = append(cursor.AppendUvarints(append(w.chunk, kind), frame, uint64(len(body))), body...)
	w.chunk = binary.LittleEndian.AppendUint32(w.chunk, crc32.ChecksumIEEE(w.chunk[start:]))
	if _, err := w.out.Write(w.chunk); err != nil {
		w.err = fmt.Errorf("replay: writing frame %d: %w", frame, err)
	}
	w.chunk = w.chunk[:0]
	return w.err
}

// deflate pads what shrinks by more than maxRatio. It cannot fail: the level is valid, and
// it writes to memory.
func (w *Writer) deflate(kind byte, body []byte) []byte {
	w.packed.Reset()
	if w.packer == nil {
		w.packer, _ = flate.NewWriter(&w.packed, flate.BestSpeed)
	}
	w.packer.Reset(&w.packed)
	_, _ = w.packer.Write(body)
	_ = w.packer.Close()
	for mostInflated(kind, w.packed.Len()) < len(body) {
		w.packed.WriteByte(0)
	}
	return w.packed.Bytes()
}
