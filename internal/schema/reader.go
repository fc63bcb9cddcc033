package schema

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The ways in which reading fails.
var (
	ErrShort   = errors.New("wire: the data ends in the middle of a value")
	ErrTooLong = errors.New("wire: a length is over its limit")
	ErrInvalid = errors.New("wire: the data holds a value that no writer produces")
)

// Reader reads what a [Writer] wrote. After the first error every read returns
// zero, so a parser may check Err once, at its end.
type Reader struct {
	buf      []byte
	pos, end int // in bits
	err      error
}

// Reset starts reading b, which the Reader borrows and never changes.
func (r *Reader) Reset(b []byte) { *r = Reader{buf: b, end: 8 * len(b)} }

// Remaining returns the number of unread bits, padding included.
func (r *Reader) Remaining() int { return r.end - r.pos }

// Err returns the first error since Reset.
func (r *Reader) Err() error { return r.err }

// Fail stops the Reader with err, unless it has failed already.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.pos = err, r.end
	}
}

// ReadBits reads n bits, for n from 0 to 64.
func (r *Reader) ReadBits(n int) uint64 {
	if uint(n) > uint(r.end-r.pos) {
		r.Fail(ErrShort)
		return 0
	}
	rest, used := r.buf[r.pos>>3:], uint(r.pos&7)
	r.pos += n
	if len(rest) > 8 {
		return (binary.LittleEndian.Uint64(rest)>>used | uint64(rest[8])<<1<<(63-used)) & lowBits(n)
	}
	if len(r.buf) >= 8 {
		last := binary.LittleEndian.Uint64(r.buf[len(r.buf)-8:])
		return last >> (8*uint(8-len(rest)) + used) & lowBits(n)
	}
	var v uint64
	for i := range (int(used) + n + 7) >> 3 {
		v |= uint64(rest[i]) << (8 * uint(i) & 63)
	}
	return v >> used & lowBits(n)
}

// ReadBool reads one bit.
func (r *Reader) ReadBool() bool {
	pos := r.pos
	if pos >= r.end {
		r.Fail(ErrShort)
		return false
	}
	r.pos++
	return r.buf[pos>>3]>>(pos&7)&1 != 0
}

// ReadUvarint reads what WriteUvarint wrote.
func (r *Reader) ReadUvarint() uint64 {
	zeros := 0
	for !r.ReadBool() {
		if zeros++; zeros > 6 {
			r.Fail(ErrInvalid)
			return 0
		}
	}
	width := int(1<<zeros|r.ReadBits(zeros)) - 1
	if width > 64 {
		r.Fail(ErrInvalid)
	}
	if width == 0 || r.err != nil {
		return 0
	}
	v := 1<<(width-1) | r.ReadBits(width-1)
	if r.err != nil {
		return 0
	}
	return v
}

// ReadUpTo reads what WriteUvarint wrote, failing with [ErrInvalid] if that is over limit.
func (r *Reader) ReadUpTo(limit int64) int64 {
	n := r.ReadUvarint()
	if n > uint64(max(limit, 0)) {
		r.Fail(ErrInvalid)
		return 0
	}
	return int64(n)
}

// ReadVarint reads what WriteVarint wrote.
func (r *Reader) ReadVarint() int64 {
	v := r.ReadUvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// ReadBytes appends to dst what WriteBytes wrote, failing with [ErrTooLong] if
// that is more than limit bytes.
func (r *Reader) ReadBytes(dst []byte, limit int) []byte {
	n := r.checkCount(r.ReadUvarint(), limit, 8)
	dst = slices.Grow(dst, n)[:len(dst)+n]
	r.ReadRaw(dst[len(dst)-n:])
	return dst
}

// ReadString reads what WriteString wrote, failing with [ErrTooLong] if that is
// more than limit bytes.
func (r *Reader) ReadString(limit int) string {
	return r.readText(r.checkCount(r.ReadUvarint(), limit, 8), "")
}

// ReadRaw fills dst with the next bytes.
func (r *Reader) ReadRaw(dst []byte) {
	if len(dst) > r.Remaining()/8 {
		r.Fail(ErrShort)
		clear(dst)
		return
	}
	if r.pos&7 == 0 {
		r.pos += 8 * copy(dst, r.buf[r.pos>>3:])
		return
	}
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, r.ReadBits(64))
	}
	for i := range dst {
		dst[i] = byte(r.ReadBits(8))
	}
}

// checkCount vets a count from the network before anything is allocated for
// it. Each of the items takes at least itemBits.
func (r *Reader) checkCount(n uint64, limit, itemBits int) int {
	switch {
	case n > uint64(max(limit, 0)):
		r.Fail(ErrTooLong)
	case n > uint64(r.Remaining()/itemBits):
		r.Fail(ErrShort)
	default:
		return int(n)
	}
	return 0
}

// checkLength vets a number from the network that no data need follow.
func (r *Reader) checkLength(n uint64, limit int) int {
	if n > uint64(limit) {
		r.Fail(ErrTooLong)
		return 0
	}
	return int(n)
}

// readText reads n bytes, and allocates only if they differ from old.
func (r *Reader) readText(n int, old string) string {
	if n == len(old) {
		start, same := r.pos, 0
		for same < n {
			var word [8]byte
			size := copy(word[:], old[same:])
			if r.ReadBits(8*size) != binary.LittleEndian.Uint64(word[:]) {
				break
			}
			same += size
		}
		if same == n {
			return old
		}
		r.pos = start
	}
	text := make([]byte, n)
	r.ReadRaw(text)
	return bytesString(text)
}

func (r *Reader) skip(n int) {
	if n > r.Remaining() {
		r.Fail(ErrShort)
		return
	}
	r.pos += n
}

// take returns a Reader of the next n bits, which must exist, and skips them.
func (r *Reader) take(n int) Reader {
	r.pos += n
	return Reader{buf: r.buf, pos: r.pos - n, end: r.pos}
}

// copyTo writes all the unread bits to w.
func (r *Reader) copyTo(w *Writer) {
	for r.Remaining() > 0 {
		n := min(r.Remaining(), 64)
		w.WriteBits(r.ReadBits(n), n)
	}
}
