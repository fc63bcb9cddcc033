package replay

import (
	"encoding/binary"
	"math"
)

// Version is the version of the format that this package writes and reads.
const Version = 1

// MaxRecord is the most bytes in one record or one state.
const MaxRecord = 16 << 20

// The line ending shows up a file that was copied as text.
const magic = "TWREPLAY\r\n"

const (
	chunkHeader = 'H'
	chunkFrames = 'F'
	chunkState  = 'S'
	chunkJump   = 'J'
	chunkEnd    = 'E'

	deflated = 0x80 // set in a chunk's type

	fullChunk = 64 << 10
	maxChunk  = MaxRecord + 2*fullChunk
	anyNumber = math.MaxUint64

	// Deflate alone would let a file take 1,000 times its size in memory and work.
	maxRatio = 64
	// Any chunk may inflate to smallChunk. A larger header is stored as it is, because
	// parsing it multiplies its size again.
	smallChunk = 16 << 10
)

// mostInflated is how large a deflated body of so many bytes may become.
func mostInflated(kind byte, stored int) int {
	if kind == chunkHeader {
		return smallChunk
	}
	return min(max(maxRatio*stored, smallChunk), maxChunk)
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(appendNumbers(b, uint64(len(text))), text...)
}

// cursor reads a chunk's body, and gives zeros once it has failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) number(limit uint64) uint64 {
	n, size := binary.Uvarint(c.rest)
	if c.failed = c.failed || size <= 0 || n > limit; c.failed {
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) bytes(n uint64) []byte {
	if c.failed = c.failed || n > uint64(len(c.rest)); c.failed {
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) text(limit uint64) string { return string(c.bytes(c.number(limit))) }
