package terrain

import (
	"bytes"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/schema"
)

// A chunk travels as its differences from a base, which is the chunk as generated or else all
// zero. Each slot has a symbol: 0 for the base's tile, or a place in a palette, counted from 1.

const (
	checkBits = 32
	sumBits   = 64
	// maxCodedBytes bounds the coded chunks that are kept for the next client, each of which
	// counts as codedOverhead more than it is.
	maxCodedBytes = 4 << 20
	codedOverhead = 128
)

// check shows whether two generators made the same chunk.
func (m *maker) check(base tiles) uint64 { return m.sum(base) & (1<<checkBits - 1) }

// sum goes by what would be sent, as builds may differ in their server fields, and so in a tile's memory.
func (m *maker) sum(chunk tiles) uint64 {
	w := &m.checked
	w.Reset()
	for slot := range int32(m.slots()) {
		repeats := slot > 0 && bytes.Equal(m.slot(chunk, slot), m.slot(chunk, slot-1))
		w.WriteBool(repeats)
		if !repeats {
			m.writeTile(w, m.load(chunk, slot))
		}
	}
	return xxhash.Sum64(w.Bytes())
}

type codedKey struct {
	chunk     int32
	generated bool // the base is
}

// codedChunk is a chunk as it is sent.
type codedChunk struct {
	body schema.Writer
	// sum is zero until a feed has needed it.
	sum uint64
}

// chunkCoder codes each chunk once for all clients.
type chunkCoder struct {
	coded map[codedKey]*codedChunk
	bytes int

	// Scratch space.
	base, present tiles
	symbols       []uint16
	palette       []tile
	places        map[tile]uint16
	runs          schema.Writer
}

func (c *chunkCoder) forget(chunk int32) {
	for _, generated := range [...]bool{false, true} {
		if coded := c.coded[codedKey{chunk, generated}]; coded != nil {
			c.bytes -= len(coded.body.Bytes()) + codedOverhead
			delete(c.coded, codedKey{chunk, generated})
		}
	}
}

func (s *Store) code(key codedKey) *codedChunk {
	c := &s.coder
	if coded := c.coded[key]; coded != nil {
		return coded
	}
	if c.coded == nil {
		c.coded, c.places = map[codedKey]*codedChunk{}, map[tile]uint16{}
		c.base, c.present = s.newTiles(), s.newTiles()
	}
	if c.bytes > maxCodedBytes {
		clear(c.coded)
		c.bytes = 0
	}
	coded := &codedChunk{}
	s.writeChunk(&coded.body, key)
	c.coded[key] = coded
	c.bytes += len(coded.body.Bytes()) + codedOverhead
	return coded
}

// sumOf returns the sum of a chunk as a client would hold it.
func (s *Store) sumOf(key codedKey) uint64 {
	coded := s.code(key)
	if coded.sum == 0 {
		s.loadPresent(key.chunk)
		coded.sum = s.sum(s.coder.present)
	}
	return coded.sum
}

// loadPresent gives the coder the public part of a chunk's tiles.
func (s *Store) loadPresent(chunk int32) {
	if stored := s.stored.get(chunk); stored != nil {
		copy(s.coder.present, stored.tiles)
	} else {
		s.generate(s.coder.present, chunk)
	}
	s.hideSecrets(s.coder.present)
}

func (s *Store) writeChunk(w *schema.Writer, key codedKey) {
	c := &s.coder
	clear(c.base)
	w.WriteBool(key.generated)
	if key.generated {
		s.generate(c.base, key.chunk)
		w.WriteBits(s.check(c.base), checkBits)
	}
	if s.stored.get(key.chunk) == nil && (key.generated || s.Generate == nil) {
		w.WriteUvarint(0)
		return
	}
	s.loadPresent(key.chunk)
	c.findSymbols(s.Shape)
	w.WriteUvarint(uint64(len(c.palette)))
	for _, t := range c.palette {
		s.writeTile(w, t)
	}
	if len(c.palette) > 0 {
		c.writeSymbols(w)
	}
}

func (c *chunkCoder) findSymbols(s *Shape) {
	c.symbols, c.palette = c.symbols[:0], c.palette[:0]
	clear(c.places)
	for slot := range int32(s.slots()) {
		t := s.load(c.present, slot)
		if t == s.load(c.base, slot) {
			c.symbols = append(c.symbols, 0)
			continue
		}
		if c.places[t] == 0 {
			c.palette = append(c.palette, t)
			c.places[t] = uint16(len(c.palette))
		}
		c.symbols = append(c.symbols, c.places[t])
	}
}

// writeSymbols writes them as runs, unless one by one is shorter.
func (c *chunkCoder) writeSymbols(w *schema.Writer) {
	width := bits.Len(uint(len(c.palette)))
	c.runs.Reset()
	for rest := c.symbols; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0] {
			n++
		}
		c.runs.WriteBits(uint64(rest[0]), width)
		c.runs.WriteUvarint(uint64(n - 1))
		rest = rest[n:]
	}
	asRuns := c.runs.Len() < width*len(c.symbols)
	w.WriteBool(asRuns)
	if asRuns {
		w.WriteStream(&c.runs)
		return
	}
	for _, symbol := range c.symbols {
		w.WriteBits(uint64(symbol), width)
	}
}

// readChunk decodes a chunk into r.arriving. It reports false if this side's generator makes
// another base than the server's.
func (r *Replica) readChunk(in *schema.Reader, chunk int32) (usable bool) {
	if r.arriving == nil {
		r.arriving = r.newTiles()
	}
	clear(r.arriving)
	usable = true
	if in.ReadBool() {
		r.generate(r.arriving, chunk)
		r.hideSecrets(r.arriving)
		usable = in.ReadBits(checkBits) == r.check(r.arriving) && !r.converts()
	} else if r.blank != (tile{}) {
		for slot := range int32(r.slots()) {
			r.put(r.arriving, slot, r.blank)
		}
	}
	r.palette = r.palette[:0]
	for n := in.ReadUpTo(int64(r.slots())); n > 0 && in.Err() == nil; n-- {
		r.palette = append(r.palette, r.readTile(in))
	}
	if len(r.palette) == 0 {
		return usable
	}
	asRuns, width := in.ReadBool(), bits.Len(uint(len(r.palette)))
	for slot := 0; slot < r.slots() && in.Err() == nil; {
		symbol, end := int(in.ReadBits(width)), slot+1
		if asRuns {
			end += int(in.ReadUpTo(int64(r.slots() - end)))
		}
		if symbol > len(r.palette) {
			in.Fail(schema.ErrInvalid)
			break
		}
		for ; symbol > 0 && slot < end; slot++ {
			r.put(r.arriving, int32(slot), r.palette[symbol-1])
		}
		slot = end
	}
	return usable
}
