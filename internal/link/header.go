package link

import (
	"encoding/binary"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
)

// The first byte of a packet. The short form has the top bit clear.
const (
	shortFrames = 0x40 // frames follow the state
	shortRun    = 0x3F // how many packets just below the ack arrived; all ones if runs follow

	fullForm   = 0x80
	fullFrames = 0x01
	fullAck    = 0x02
	fullFar    = 0x04
)

// A byte in a list of runs, which reads downward from the acknowledged packet.
const (
	runMore    = 0x80 // another byte follows
	runMissing = 0x40 // the count, plus one, is of missing packets
	runCount   = 0x3F // otherwise of arrived ones, and one is missing unless this is all ones
)

const (
	sequenceLimit = 1 << 48
	shortBits     = 12
	// shortReach is how far past its newest acknowledged packet a sender may use
	// short numbers. Both ends can then expand them exactly, after any silence.
	shortReach = 1024

	delayUnit = 250 * time.Microsecond
	maxDelay  = (1<<21 - 1) * delayUnit

	maxFixedHeader = 1 + 7 + 7 + 3
	minRuns        = 6
	maxRuns        = 128
)

type header struct {
	sequence uint64
	short    bool // the numbers are cut to shortBits
	far      bool // the sender is beyond shortReach, and needs this packet acknowledged in full
	frames   bool

	hasAck bool
	ack    uint64
	delay  time.Duration // how long the acknowledged packet waited for this one
	clean  int           // arrived packets just below ack, when runs is empty
	runs   []byte
}

func (h *header) append(dst []byte) []byte {
	if h.short {
		first := byte(shortRun)
		if len(h.runs) == 0 {
			first = byte(h.clean)
		}
		const mask = 1<<shortBits - 1
		dst = appendUint24(append(dst, first), h.sequence&mask|h.ack&mask<<shortBits)
	} else {
		dst = append(dst, fullForm|flag(h.hasAck, fullAck)|flag(h.far, fullFar))
		dst = binary.AppendUvarint(dst, h.sequence)
		if !h.hasAck {
			return dst
		}
		dst = binary.AppendUvarint(dst, h.ack)
	}
	dst = binary.AppendUvarint(dst, uint64(min(max(h.delay, 0), maxDelay)/delayUnit))
	if !h.short && len(h.runs) == 0 {
		return append(dst, byte(h.clean))
	}
	return append(dst, h.runs...)
}

// markFrames notes in a written header that frames follow the state.
func markFrames(packet []byte) {
	if packet[0]&fullForm != 0 {
		packet[0] |= fullFrames
	} else {
		packet[0] |= shortFrames
	}
}

func (h *header) read(r *cursor.Cursor) {
	first := byte(r.Uint(1))
	listed := true
	if h.short = first&fullForm == 0; h.short {
		numbers := r.Uint(3)
		h.sequence, h.ack = numbers&(1<<shortBits-1), numbers>>shortBits
		h.frames, h.hasAck = first&shortFrames != 0, true
		if listed = first&shortRun == shortRun; !listed {
			h.clean = int(first & shortRun)
		}
	} else {
		r.Check(first&^(fullFrames|fullAck|fullFar) == fullForm)
		h.frames, h.hasAck, h.far = first&fullFrames != 0, first&fullAck != 0, first&fullFar != 0
		h.sequence = r.UvarintUpTo(sequenceLimit - 1)
		r.Check(h.sequence > 0)
		if !h.hasAck {
			return
		}
		h.ack = r.UvarintUpTo(sequenceLimit - 1)
	}
	h.delay = time.Duration(r.UvarintUpTo(uint64(maxDelay/delayUnit))) * delayUnit
	if listed {
		n := 0
		for n < len(r.Rest) && r.Rest[n]&runMore != 0 {
			n++
		}
		r.Check(n < maxRuns)
		h.runs = r.Bytes(uint64(n + 1))
	}
}

// acked yields the packets that the header acknowledges, newest first, down to low.
func (h *header) acked(low uint64, yield func(uint64)) {
	n := int64(h.ack)
	arrived := func(count int) {
		for end := n - int64(count); n > end; n-- {
			if n >= int64(low) {
				yield(uint64(n))
			}
		}
	}
	arrived(1 + h.clean)
	for _, run := range h.runs {
		count := int(run & runCount)
		if run&runMissing != 0 {
			n -= int64(count) + 1
		} else if arrived(count); count != runCount {
			n--
		}
	}
}

// expand returns the greatest number up to top that ends in the given low bits.
// It wraps below zero, so callers must check the range.
func expand(low, top uint64, bits int) uint64 { return top - (top-low)&(1<<bits-1) }

func flag(on bool, bit byte) byte {
	if on {
		return bit
	}
	return 0
}

func appendUint24(dst []byte, v uint64) []byte {
	return append(dst, byte(v), byte(v>>8), byte(v>>16))
}
