package terrain

import (
	"bytes"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// Replica is a client's copy of the chunks in its view.
type Replica struct {
	maker
	declared *Shape
	// decode reads a tile as the server's build wrote it, and blank is what its zero tile becomes.
	decode func(*schema.Reader, schema.Value) error
	blank  tile
	// Ready says that the chunks which the player needs to start are here. Differs says that the
	// server must be asked to send chunks whole.
	Ready, Differs bool

	held   chunkMap[replicaChunk]
	budget *Budget
	tick   uint64 // of the last message
	// moved is the chunks that have come or gone since Present.
	moved []int32
	// unsummed is the carried chunks whose sums have yet to be written.
	unsummed []int32
	// converted says that some tiles may be from another build, and so be finer than a sum shows.
	converted bool
	recentTiles

	// Scratch space.
	arriving tiles
	palette  []tile
	found    tile
}

// replicaChunk has its tiles as they were before any recent edit, or nil if all are zero.
type replicaChunk struct {
	tiles tiles
	// carried says that it is from before the room was restored, and the new Feed has not sent it.
	carried bool
	// edited says that it may differ from its base. Any other costs less to send than its sum does.
	edited bool
}

// NewReplica returns one that holds nothing.
func NewReplica(shape *Shape, seed func() uint64, budget *Budget) *Replica {
	return &Replica{maker: newMaker(shape, seed), declared: shape, decode: shape.Layout.Decode, budget: budget}
}

// Reset forgets a room. The next Present reports all that was drawn.
func (r *Replica) Reset() {
	for number := range r.held.all {
		r.moved = append(r.moved, number)
		r.budget.giveBack(r.Shape)
	}
	for _, t := range r.recent {
		r.moved = append(r.moved, t.chunk)
	}
	moved := r.moved
	*r = *NewReplica(r.declared, r.seed, r.budget)
	r.moved = moved
}

// Carry keeps the tiles for the Feed of a restored room, which corrects them as it sends their chunks.
// The player need not wait for that.
func (r *Replica) Carry() {
	for _, t := range r.recent {
		r.fold(t, Present) // their ticks may come again
	}
	r.unsummed = nil
	for number, c := range r.held.all {
		c.carried = true
		if c.edited && c.tiles != nil {
			r.unsummed = append(r.unsummed, number)
		}
	}
	slices.Sort(r.unsummed)
	r.Shape, r.decode, r.blank = r.declared, r.declared.Layout.Decode, tile{}
	r.Differs, r.tick = false, 0
}

// WriteSums makes the next message that tells the Feed what was carried, so that it need not send that
// again, or leaves w empty. There is none until the Feed has been heard from.
func (r *Replica) WriteSums(w *schema.Writer) {
	w.Reset()
	if r.tick == 0 || r.converted {
		return
	}
	for summed := 0; len(r.unsummed) > 0 && summed < tilesPerMessage; r.unsummed = r.unsummed[1:] {
		if c := r.held.get(r.unsummed[0]); c != nil && c.carried {
			w.WriteBits(uint64(r.unsummed[0]), r.chunkBits)
			w.WriteBits(r.sum(c.tiles), sumBits)
			summed += r.slots()
		}
	}
}

func (r *Replica) dropCarried() {
	for number, c := range r.held.all {
		if c.carried {
			r.drop(number)
		}
	}
}

// Convert is for a room whose build has other fields in a tile. layout rounds as that build
// does, and zero sets what its zero tile becomes.
func (r *Replica) Convert(layout *schema.Layout, decode func(*schema.Reader, schema.Value) error, zero func(schema.Value)) {
	r.Shape = new(*r.declared)
	r.Layout = layout
	r.decode = decode
	r.converted = true
	zero(r.blank.value())
}

func (r *Replica) converts() bool { return r.Shape != r.declared }

// Has reports whether the server has sent a tile.
func (r *Replica) Has(p Point) bool {
	a, ok := r.locate(p)
	return ok && r.held.get(a.chunk) != nil
}

// base returns a tile without its recent edits. For one that is not held, that is a guess.
func (r *Replica) base(a address) tile {
	switch c := r.held.get(a.chunk); {
	case c == nil && r.sharesGenerator():
		return r.generated(r.point(a))
	case c == nil, c.tiles == nil:
		return tile{}
	default:
		return r.load(c.tiles, a.slot)
	}
}

func (r *Replica) setBase(a address, t tile) {
	c := r.held.get(a.chunk)
	if c.tiles == nil {
		c.tiles = r.newTiles()
	}
	r.put(c.tiles, a.slot, t)
	c.edited = true
}

// Receive takes a Feed's next message. After an error the replica is of no further use.
func (r *Replica) Receive(in *schema.Reader) error {
	r.tick += in.ReadUvarint()
	for chunkTiles := 0; in.Err() == nil; {
		switch item := in.ReadBits(itemBits); item {
		case itemEnd:
			return in.Err()
		case itemEdits:
			r.receiveEdits(in)
		case itemChunk:
			chunkTiles += r.slots()
			if chunkTiles > tilesPerMessage {
				return schema.ErrTooLong
			}
			r.receiveChunk(in)
		case itemDrop:
			r.drop(r.readNumber(in))
		case itemReady, itemReadyWhole:
			r.Ready = r.Ready || !r.Differs || item == itemReadyWhole
		case itemCaughtUp:
			r.dropCarried()
		case itemSame:
			r.keep(r.readNumber(in))
		}
	}
	return in.Err()
}

// keep takes a carried chunk as the Feed's own.
func (r *Replica) keep(number int32) {
	if c := r.held.get(number); c != nil && c.carried {
		c.carried = false
	} else {
		r.Differs = true // it has gone since its sum did, to make room
	}
}

func (r *Replica) readNumber(in *schema.Reader) int32 {
	number := int(in.ReadBits(r.chunkBits))
	if number >= r.chunks[0]*r.chunks[1]*r.chunks[2] {
		in.Fail(schema.ErrInvalid)
		return 0
	}
	return int32(number)
}

func (r *Replica) readTile(in *schema.Reader) tile {
	r.made = tile{}
	in.Fail(r.decode(in, r.made.value()))
	return r.made
}

func (r *Replica) receiveEdits(in *schema.Reader) {
	number := r.readNumber(in)
	for n := 1 + in.ReadUpTo(int64(r.mostEdits()-1)); n > 0 && in.Err() == nil; n-- {
		tick := r.tick - min(in.ReadUvarint(), r.tick)
		a := address{number, int32(in.ReadBits(r.slotBits))}
		t := r.readTile(in)
		if r.held.get(number) != nil { // it may have been refused
			r.confirm(a, tick, t)
		}
	}
}

func (r *Replica) receiveChunk(in *schema.Reader) {
	number := r.readNumber(in)
	usable := r.readChunk(in, number)
	if c := r.held.get(number); c != nil {
		c.carried = false
	} else if len(r.held.all) == maxHeld || int(*r.budget) < r.chunkBytes() {
		r.dropCarried()
	}
	switch {
	case in.Err() != nil:
	case !usable:
		r.Differs = true
	case r.held.get(number) != nil:
		// As edits, its differences keep their place among the ticks.
		for slot := range int32(r.slots()) {
			a := address{number, slot}
			if t := r.load(r.arriving, slot); t != r.newest(a) {
				r.confirm(a, r.tick, t)
			}
		}
	case len(r.held.all) == maxHeld:
		in.Fail(schema.ErrTooLong)
	case !r.budget.take(r.Shape):
		in.Fail(ErrMemory)
	default:
		c := &replicaChunk{edited: len(r.palette) > 0}
		if bytes.Count(r.arriving, []byte{0}) < len(r.arriving) {
			c.tiles, r.arriving = r.arriving, nil
		}
		r.held.add(number, c)
		r.noteMoved(number)
	}
}

func (r *Replica) drop(number int32) {
	if r.held.get(number) != nil {
		r.forgetConfirmed(number)
		r.held.remove(number)
		r.budget.giveBack(r.Shape)
		r.noteMoved(number)
	}
}

func (r *Replica) noteMoved(number int32) {
	if len(r.moved) == cap(r.moved) { // so that it grows only with distinct chunks
		slices.Sort(r.moved)
		r.moved = slices.Grow(slices.Compact(r.moved), len(r.moved)/2)
	}
	r.moved = append(r.moved, number)
}
