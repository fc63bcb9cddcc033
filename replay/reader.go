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
	"sort"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Errors to test for with errors.Is.
var (
	ErrNotReplay = errors.New("not a Tickwire replay")
	ErrVersion   = errors.New("unknown replay version")
	// ErrDamaged follows everything that came before the damage. The checksums find accidents,
	// and not forgery.
	ErrDamaged = errors.New("the replay is damaged")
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

	offset        int64 // of the next chunk
	next          uint64
	frames        cursor.Cursor
	state         []byte
	inParts       bool // state is the start of one
	index         stateIndex
	raw, unpacked bytes.Buffer
	unpacker      io.ReadCloser
}

// stateIndex lists the places that can be sought, as far as the file has been searched.
type stateIndex struct {
	places []place
	// end is where the search goes on, and waiting a state that no frame has followed yet.
	end     int64
	waiting *place
	inParts bool
}

// place is where the chunks of a frame start.
type place struct {
	offset int64
	frame  uint64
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
	r.header.FirstFrame, r.next = c.frame, c.frame
	r.index = stateIndex{places: []place{{r.offset, c.frame}}, end: r.offset}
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
	if start := r.index.places[0]; frame <= start.frame && r.offset == start.offset && r.err == nil {
		return start.frame, nil // so that a stream can be sought to where it is
	}
	if err := r.search(frame); err != nil {
		return 0, err
	}
	places := r.index.places
	after := sort.Search(len(places), func(i int) bool { return places[i].frame > frame })
	best := places[max(after-1, 0)]
	return best.frame, r.moveTo(best)
}

// search extends the index up to a frame. Damage ends it, and Next reports that on getting so far.
func (r *Reader) search(frame uint64) error {
	index := &r.index
	if err := r.moveTo(place{offset: index.end}); err != nil {
		return err
	}
	for c, err := r.readChunk(); err == nil && c.frame <= frame && c.kind != chunkEnd; c, err = r.readChunk() {
		switch {
		case c.kind != chunkFrames && !index.inParts:
			index.waiting = &place{c.offset, c.frame}
		case c.kind == chunkFrames && index.waiting != nil: // only a frame can hand over a state
			index.places, index.waiting = append(index.places, *index.waiting), nil
		}
		index.end, index.inParts = r.offset, c.kind == chunkPart
	}
	return nil
}

func (r *Reader) moveTo(c place) error {
	seeker, ok := r.source.(io.Seeker)
	if !ok {
		return errors.New("replay: seeking, or reading again, needs a source that is an io.Seeker, such as a file")
	}
	_, r.err = seeker.Seek(c.offset, io.SeekStart)
	r.in.Reset(r.source)
	r.offset, r.next = c.offset, c.frame
	r.frames, r.inParts = cursor.Cursor{}, false
	return r.err
}

// advance takes in one chunk, and gives any state in it to frame.
func (r *Reader) advance(frame *Frame) error {
	c, err := r.readChunk()
	if err != nil {
		return err
	}
	mayLeap := c.kind == chunkJump || c.kind == chunkPart
	if c.frame != r.next && (!mayLeap || c.frame < r.next) || r.inParts && !mayLeap && c.kind != chunkState {
		return r.damage(c.offset, "a chunk is missing or out of place")
	}
	body, err := r.unpack(c)
	if err != nil {
		return err
	}
	switch c.kind {
	case chunkFrames:
		r.frames.Rest = body
	case chunkPart:
		return r.addToState(c, body)
	case chunkState, chunkJump:
		err := r.addToState(c, body)
		r.next = c.frame
		frame.State, frame.Jump = r.state, frame.Jump || c.kind == chunkJump
		return err
	case chunkEnd:
		return io.EOF
	default:
		return r.damage(c.offset, "a chunk is of an unknown type")
	}
	return nil
}

func (r *Reader) addToState(c chunk, body []byte) error {
	if r.state == nil {
		r.state = []byte{} // an empty state is not nil
	}
	if !r.inParts {
		r.state = r.state[:0]
	}
	if len(r.state)+len(body) > MaxState {
		return r.damage(c.offset, "a state is too large")
	}
	r.state, r.inParts = append(r.state, body...), c.kind == chunkPart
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
