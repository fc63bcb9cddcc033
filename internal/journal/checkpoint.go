// Package journal is the stored form of a room: checkpoints of its state, and the updates
// between them. It knows nothing of what they mean. docs/protocol/saves.md has the layouts.
package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/cursor"
)

// Why a stored room cannot be read.
var (
	ErrDamaged = errors.New("the saved room is damaged")
	ErrVersion = errors.New("the saved room needs a newer release of Tickwire")
)

// MaxBytes bounds a checkpoint.
const MaxBytes = 1 << 30

// An empty block or frame is one byte to send and dozens to hold, so their numbers are bounded too.
const (
	maxBlocks = 1 << 22
	// MaxFrames bounds a record's, and is far more than follow any checkpoint.
	MaxFrames = 1 << 20
)

// Checkpoint is a room's whole state. It never changes, so any goroutine may read it.
type Checkpoint struct{ Blocks []Block }

// Block is a part of the state that often stays as it is from one checkpoint to the next.
type Block struct {
	Data []byte
	sum  uint64
}

// NewBlock copies data.
func NewBlock(data []byte) Block { return Block{bytes.Clone(data), xxhash.Sum64(data)} }

func (b Block) equal(other Block) bool { return b.sum == other.sum && bytes.Equal(b.Data, other.Data) }

// Equal reports whether two checkpoints hold the same state.
func (c *Checkpoint) Equal(other *Checkpoint) bool {
	return slices.EqualFunc(c.Blocks, other.Blocks, Block.equal)
}

// Size counts the bytes of its blocks.
func (c *Checkpoint) Size() (size int) {
	for _, b := range c.Blocks {
		size += len(b.Data)
	}
	return size
}

// CheckSize fails for one that could be written but never read. It is nil for a nil one.
func (c *Checkpoint) CheckSize() error {
	if c != nil && (c.Size() > MaxBytes || len(c.Blocks) > maxBlocks) {
		return fmt.Errorf("the room's state takes %d bytes in %d blocks, and a save holds at most %d in %d",
			c.Size(), len(c.Blocks), MaxBytes, maxBlocks)
	}
	return nil
}

// Lacking lists the places of the blocks that another checkpoint does not seem to have.
func (c *Checkpoint) Lacking(other *Checkpoint) (places []int) {
	has := make(map[uint64]bool, len(other.Blocks))
	for _, b := range other.Blocks {
		has[b.sum] = true
	}
	for i, b := range c.Blocks {
		if !has[b.sum] {
			places = append(places, i)
		}
	}
	return places
}

// Append appends the checkpoint. It only refers to the blocks that base has too, unless that is nil.
func (c *Checkpoint) Append(dst []byte, base *Checkpoint) []byte {
	places := map[uint64]int{}
	if base != nil {
		for i, b := range base.Blocks {
			places[b.sum] = i
		}
	}
	dst = binary.AppendUvarint(dst, uint64(len(c.Blocks)))
	for _, b := range c.Blocks {
		if i, found := places[b.sum]; found && b.equal(base.Blocks[i]) {
			dst = binary.AppendUvarint(dst, uint64(i)<<1|1)
		} else {
			dst = append(binary.AppendUvarint(dst, uint64(len(b.Data))<<1), b.Data...)
		}
	}
	return dst
}

// ReadCheckpoint reads what Append wrote with the same base. It keeps none of data.
func ReadCheckpoint(data []byte, base *Checkpoint) (*Checkpoint, error) {
	in, c := cursor.Cursor{Rest: data}, new(Checkpoint)
	for n := in.UvarintUpTo(maxBlocks); n > 0 && !in.Failed; n-- {
		switch word := in.Uvarint(); {
		case word&1 == 0:
			c.Blocks = append(c.Blocks, NewBlock(in.Bytes(word>>1)))
		case in.Check(base != nil && word>>1 < uint64(len(base.Blocks))):
			c.Blocks = append(c.Blocks, base.Blocks[word>>1])
		}
	}
	if in.Failed || len(in.Rest) > 0 || c.CheckSize() != nil {
		return nil, ErrDamaged
	}
	return c, nil
}
