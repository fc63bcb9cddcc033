package replay

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Errors to test for with errors.Is.
var (
	ErrNotReplay = errors.New("not a Tickwire replay")
	ErrVersion   = errors.New("unknown replay version")
	ErrDamaged   = errors.New("the replay is damaged")
)

// Frame is one recorded frame. Its slices are valid until the Reader's next call.
type Frame struct {
	Number uint64
	Record []byte
	// Hash, if Hashed, is the hash of the state after this frame.
	Hash   uint64
	Hashed bool
	// State, unless nil, is the state before this frame.
	State []byte
	// Jump says that State does not follow from the frames before, and must be loaded.
	Jump bool
}

// Reader reads a recording, holding one chunk in memory at a time.
type Reader struct {
	source io.Reader
	in     *bufio.Reader
	header Header
	err    error

	start, offset int64 // of the first chunk after the header, and of the next chunk
	next          uint64
	frames        cursor.Cursor
	state         []byte
	raw, unpacked bytes.Buffer
	unpacker      io.ReadCloser
}

// NewReader reads the header. For SeekFrame, source must be an io.Seeker whose start is
// the recording's.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{source: source, in: bufio.NewReader(source)}
	var opening [len(magic) + 1]byte
	_, err := io.ReadFull(r.in, opening[:])
	switch version := opening[len(magic)]; {
	case err != nil && !isEnd(err):
		return nil, err
	case err != nil || string(opening[:len(magic)]) != magic:
		return nil, fmt.Errorf("%w: it lacks the opening bytes of one", ErrNotReplay)
	case version != Version:
		return nil, fmt.Errorf("%w: the file has version %d and this build reads %d; use the build that recorded it",
			ErrVersion, version, Version)
	}
	r.offset = int64(len(opening))
	c, err := r.readChunk()
	if err != nil {
		return nil, err
	}
	if c.kind != chunkHeader {
		return nil, r.damage(c.offset, "the header is missing")
	}
	body, err := r.unpack(c)
	if err != nil {
		return nil, err
	}
	if r.header, err = parseHeader(body); err != nil {
		return nil, r.damage(c.offset, err.Error())
	}
	r.header.FirstFrame, r.next, r.start = c.frame, c.frame, r.offset
	return r, nil
}

// Header returns the recording's description.
func (r *Reader) Header() Header { return r.header }

// Next returns the next frame, and io.EOF after the last. If the file is damaged
// or unfinished, it returns every frame before the damage and then ErrDamaged.
func (r *Reader) Next() (frame Frame, err error) {
	for r.err == nil && len(r.frames.Rest) == 0 {
		r.err = r.advance(&frame)
	}
	if r.err != nil {
		return Frame{}, r.err
	}
	size := r.frames.UvarintUpTo(MaxRecord<<1 | 1)
	frame.Number, frame.Record, frame.Hashed = r.next, r.frames.Bytes(size>>1), size&1 == 1
	hash := r.frames.Bytes(8 * (size & 1))
	if r.frames.Failed {
		r.err = r.damage(r.offset, "a record is malformed")
		return Frame{}, r.err
	}
	if frame.Hashed {
		frame.Hash = binary.LittleEndian.Uint64(hash)
	}
	r.next++
	return frame, nil
}

// Frames yields the remaining frames, and last any error but io.EOF.
func (r *Reader) Frames() iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		for {
			frame, err := r.Next()
			if errors.Is(err, io.EOF) || !yield(frame, err) || err != nil {
				return
			}
		}
	}
}

// SeekFrame moves to the last frame at or before the one given that has a State, or to
// the first frame if none has, and returns its number. Simulate on from there.
func (r *Reader) SeekFrame(frame uint64) (uint64, error) {
	best := chunk{offset: r.start, frame: r.header.FirstFrame}
	if err := r.moveTo(best); err != nil {
		return 0, err
	}
	for latest := best; ; {
		// Damage ends the search. Next reports it on getting that far.
		c, err := r.readChunk()
		if err != nil || c.frame > frame || c.kind == chunkEnd {
			return best.frame, r.moveTo(best)
		}
		// Only a frame can hand over a state, so one that has none after it is no use.
		switch c.kind {
		case chunkState, chunkJump:
			latest = c
		case chunkFrames:
			best = latest
		}
	}
}

func (r *Reader) moveTo(c chunk) error {
	seeker, ok := r.source.(io.Seeker)
	if !ok {
		return errors.New("replay: seeking needs a source that is an io.Seeker, such as a file")
	}
	_, r.err = seeker.Seek(c.offset, io.SeekStart)
	r.in.Reset(r.source)
	r.offset, r.next, r.frames = c.offset, c.frame, cursor.Cursor{}
	return r.err
}

// advance takes in one chunk, and gives any state in it to frame.
func (r *Reader) advance(frame *Frame) error {
	c, err := r.readChunk()
	if err != nil {
		return err
	}
	if c.frame != r.next && (c.kind != chunkJump || c.frame < r.next) {
		return r.damage(c.offset, "a chunk is missing or out of place")
	}
	body, err := r.unpack(c)
	if err != nil {
		return err
	}
	switch c.kind {
	case chunkFrames:
		r.frames.Rest = body
	case chunkState, chunkJump:
		// The spare byte keeps an empty state from being nil.
		r.state, r.next = append(append(r.state[:0], body...), 0), c.frame
		frame.State, frame.Jump = r.state[:len(body)], frame.Jump || c.kind == chunkJump
	case chunkEnd:
		return io.EOF
	default:
		return r.damage(c.offset, "a chunk is of an unknown type")
	}
	return nil
}

type chunk struct {
	offset   int64
	kind     byte
	deflated bool
	frame    uint64
	body     []byte
}

func (r *Reader) readChunk() (chunk, error) {
	const cutShort = "it stops short, as when a recorder crashes or is still running"
	head, err := r.in.Peek(1 + 2*binary.MaxVarintLen64)
	if err != nil && !isEnd(err) {
		return chunk{}, err
	}
	if len(head) == 0 {
		return chunk{}, r.damage(r.offset, cutShort)
	}
	fields := cursor.Cursor{Rest: head[1:]}
	c := chunk{offset: r.offset, kind: head[0] &^ deflated, deflated: head[0]&deflated != 0, frame: fields.Uvarint()}
	size, headSize := int(fields.UvarintUpTo(maxChunk)), len(head)-len(fields.Rest)
	if fields.Failed {
		return c, r.damage(c.offset, "a chunk's length is unreadable")
	}
	// The buffer grows with the bytes that come, whatever the length claims.
	r.raw.Reset()
	if _, err := io.CopyN(&r.raw, r.in, int64(headSize+size+crc32.Size)); isEnd(err) {
		return c, r.damage(c.offset, cutShort)
	} else if err != nil {
		return c, err
	}
	summed, sum := r.raw.Bytes()[:headSize+size], r.raw.Bytes()[headSize+size:]
	if crc32.ChecksumIEEE(summed) != binary.LittleEndian.Uint32(sum) {
		return c, r.damage(c.offset, "a checksum does not match")
	}
	c.body = summed[headSize:]
	r.offset += int64(r.raw.Len())
	return c, nil
}

func (r *Reader) unpack(c chunk) ([]byte, error) {
	if !c.deflated {
		return c.body, nil
	}
	if r.unpacker == nil {
		r.unpacker = flate.NewReader(nil)
	}
	r.unpacked.Reset()
	most := mostInflated(c.kind, len(c.body))
	err := r.unpacker.(flate.Resetter).Reset(bytes.NewReader(c.body), nil)
	if err == nil {
		_, err = r.unpacked.ReadFrom(io.LimitReader(r.unpacker, int64(most)+1))
	}
	if err != nil {
		return nil, r.damage(c.offset, "a chunk does not inflate")
	} else if r.unpacked.Len() > most {
		return nil, r.damage(c.offset, fmt.Sprintf("a chunk of %d bytes inflates past its limit of %d", len(c.body), most))
	}
	return r.unpacked.Bytes(), nil
}

func (r *Reader) damage(offset int64, cause string) error {
	return fmt.Errorf("%w at byte %d, from frame %d on: %s", ErrDamaged, offset, r.next, cause)
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
