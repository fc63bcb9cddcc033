package proto

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// WaitHeader goes before a message that the client may have to hold.
type WaitHeader struct {
	// Barrier is the change of statics that must have taken effect, and Ordered how many
	// messages of the default lane must have had their turn.
	Barrier snapshot.Stamp
	Ordered uint64
	Needs   []byte
}

// MaxWaitHeader is the most bytes that one takes.
const MaxWaitHeader = 1 + 3*binary.MaxVarintLen64 + snapshot.MaxNeedsBytes

// Append appends nothing for a message that need not wait.
func (h WaitHeader) Append(dst []byte) []byte {
	switch {
	case h.Barrier != 0 || h.Ordered != 0:
		dst = binary.AppendUvarint(append(dst, messageAfterStatics), uint64(h.Barrier))
		dst = binary.AppendUvarint(dst, h.Ordered)
	case len(h.Needs) > 0:
		dst = append(dst, messageAfterState)
	default:
		return dst
	}
	return append(binary.AppendUvarint(dst, uint64(len(h.Needs))), h.Needs...)
}

// SplitWaitHeader returns the header, if any, and the message that follows it. That is empty
// if the header is malformed.
func SplitWaitHeader(message []byte) (h WaitHeader, rest []byte) {
	id, body := SplitMessage(message)
	if id != messageAfterState && id != messageAfterStatics {
		return h, message
	}
	in := cursor.Cursor{Rest: body}
	if id == messageAfterStatics {
		h.Barrier, h.Ordered = snapshot.Stamp(in.Uvarint()), in.Uvarint()
	}
	h.Needs = in.Bytes(in.Uvarint())
	return h, in.Rest
}
