package proto

import (
	"encoding/binary"
	"strings"
)

func (r *byteReader) uvarint() uint64 {
	value, n := binary.Uvarint(r.rest)
	if r.failed = r.failed || n <= 0; r.failed {
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// length reads a count of things that take a byte or more each.
func (r *byteReader) length() int {
	n := r.uvarint()
	if r.failed = r.failed || n > uint64(len(r.rest)); r.failed {
		return 0
	}
	return int(n)
}

func (r *byteReader) text() string { return strings.ToValidUTF8(string(r.take(r.length())), "\ufffd") }

// byteReader yields zeros once the data has run out.
type byteReader struct {
	rest   []byte
	failed bool
}

var zeros [3 * MaxEnded]byte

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
