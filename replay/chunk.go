package replay

import "github.com/tickwire/tickwire/internal/cursor"

// Version is the version of the format that this package writes and reads.
const Version = 1

// MaxRecord is the most bytes in one record.
const MaxRecord = 16 << 20

// MaxState is the most bytes in one state.
const MaxState = 1<<30 + MaxRecord

// The line ending shows up a file that was copied as text.
const magic = "TWREPLAY\r\n"

const (
	chunkHeader = 'H'
	chunkFrames = 'F'
	chunkState  = 'S'
	chunkJump   = 'J'
	chunkPart   = 'P'
	chunkEnd    = 'E'

	deflated = 0x80 // set in a chunk's type

	fullChunk = 64 << 10
	maxChunk  = MaxRecord + 2*fullChunk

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

func appendText(b []byte, text string) []byte {
	return append(cursor.AppendUvarints(b, uint64(len(text))), text...)
}

func readText(c *cursor.Cursor, limit uint64) string { return string(c.Bytes(c.UvarintUpTo(limit))) }
