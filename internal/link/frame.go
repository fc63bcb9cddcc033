package link

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/cursor"
)

const (
	// chunkSize is what long messages are cut into. Four fill a packet, and one
	// fits beside most state, or within the smallest budget.
	chunkSize = 272
	// chunkWindow is how far past its oldest unacknowledged chunk a channel may send.
	chunkWindow = 2048

	numberBits = 24
	// firstChunk is close to the wrap, so that every connection exercises it.
	firstChunk = 2<<numberBits - 100

	maxFrameHeader = 2 + 1 + numberBits/8
)

// The low bits of a frame's tag. The rest is the length.
const (
	tagFollows  = 1 // same channel as the frame before, and the next number
	tagNotLast  = 2
	tagNotFirst = 4
	tagBits     = 3
)

// part says where a chunk stands in its message. Zero is a whole message.
type part uint8

func (p part) first() bool { return p&tagNotFirst == 0 }
func (p part) last() bool  { return p&tagNotLast == 0 }

// frame is the header of one chunk in a packet.
type frame struct {
	valid    bool
	channel  uint8
	part     part
	numbered bool // a whole unreliable message needs no number
	number   uint64
}

// append writes the header of a frame that comes after prev.
func (f frame) append(dst []byte, prev frame, size int) []byte {
	follows := prev.valid && prev.channel == f.channel && (!f.numbered || prev.numbered && prev.number+1 == f.number)
	dst = binary.AppendUvarint(dst, uint64(size)<<tagBits|uint64(f.part)|uint64(flag(follows, tagFollows)))
	if follows {
		return dst
	}
	dst = append(dst, f.channel)
	if f.numbered {
		dst = appendUint24(dst, f.number)
	}
	return dst
}

// read replaces f with the frame after it, and returns that frame's data.
func (f *frame) read(r *cursor.Cursor, modes []Mode) []byte {
	prev := *f
	tag := r.UvarintUpTo(chunkSize<<tagBits | (1<<tagBits - 1))
	follows, size := tag&tagFollows != 0, int(tag>>tagBits)
	f.valid, f.part = true, part(tag&(tagNotFirst|tagNotLast))
	if !follows {
		f.channel = byte(r.Uint(1))
	}
	if !r.Check(int(f.channel) < len(modes) && (f.part.last() || size == chunkSize)) {
		return nil
	}
	f.numbered = f.part != 0 || modes[f.channel].reliable()
	if follows {
		r.Check(prev.valid && (prev.numbered || !f.numbered))
		f.number++
	} else if f.numbered {
		f.number = r.Uint(3)
	}
	return r.Bytes(uint64(size))
}
