package terrain

import (
	"iter"
	"maps"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/schema"
)

// Store is a server's grid. Its whole state is the tiles that Edited yields: setting those in
// a new Store with the same seed gives the same grid, and the same hash.
type Store struct {
	maker
	stored  chunkMap[storedChunk]
	edited  int
	edits   uint64
	hash    uint64
	salt    uint64
	hashing schema.Writer
	found   tile
	journal
	coder chunkCoder
}

// storedChunk is one in which a tile has been set. The others take no memory.
type storedChunk struct {
	number int32
	tiles  tiles
	// edited counts the tiles that are not as generated.
	edited int
	// version is the store's count of edits at its last.
	version uint64
	// changes is its place in the journal's list, counted from 1, or 0.
	changes int
}

// NewStore returns a grid as generated.
func NewStore(shape *Shape, seed func() uint64) *Store {
	return &Store{maker: newMaker(shape, seed), salt: xxhash.Sum64String(shape.Name)}
}

// Get returns a tile, or the zero value outside the grid. It is valid until the next call.
func (s *Store) Get(p Point) schema.Value {
	a, ok := s.locate(p)
	if !ok {
		return s.zero.value()
	}
	if c := s.stored.get(a.chunk); c != nil {
		return unsafe.Pointer(&s.slot(c.tiles, a.slot)[0])
	}
	s.found = s.generated(p)
	return s.found.value()
}

// Set replaces a tile with the value in Scratch, and reports false outside the grid.
func (s *Store) Set(p Point, tick uint64, report func(schema.Misfit)) bool {
	a, ok := s.locate(p)
	if !ok {
		return false
	}
	next, first := s.quantise(&s.incoming, report), s.generated(p)
	c := s.stored.get(a.chunk)
	if c == nil && next == first {
		return true
	}
	if c == nil {
		c = &storedChunk{number: a.chunk, tiles: s.newTiles()}
		s.generate(c.tiles, a.chunk)
		s.stored.add(a.chunk, c)
	}
	was := s.load(c.tiles, a.slot)
	if next == was {
		return true
	}
	s.put(c.tiles, a.slot, next)
	s.edits++
	c.version = s.edits
	s.hash ^= s.hashOf(p, was) ^ s.hashOf(p, next)
	switch first {
	case was:
		c.edited++
		s.edited++
	case next:
		c.edited--
		s.edited--
	}
	if shown := s.public(next); shown != s.public(was) {
		s.coder.forget(a.chunk)
		s.note(c, a.slot, tick, shown)
	}
	return true
}

// hashOf is the same on every processor, and for any size of chunk. Recordings hold its results.
func (s *Store) hashOf(p Point, t tile) uint64 {
	w := &s.hashing
	w.Reset()
	w.WriteBits(s.salt, 64)
	for _, coordinate := range p {
		w.WriteBits(uint64(coordinate), 32)
	}
	s.found = t
	s.Layout.EncodeExact(w, s.found.value())
	return xxhash.Sum64(w.Bytes())
}

// Hash covers the tiles that are not as generated, and is zero if there are none.
func (s *Store) Hash() uint64 { return s.hash }

// EditedCount counts those tiles.
func (s *Store) EditedCount() int { return s.edited }

// Edited yields them in a fixed order, after the first skip. Each value is valid until the next.
func (s *Store) Edited(skip int) iter.Seq2[Point, schema.Value] {
	return func(yield func(Point, schema.Value) bool) {
		left := skip
		for c := range s.EditedChunks {
			if left >= c.Len() {
				left -= c.Len()
				continue
			}
			for at, value := range c.Tiles {
				if left--; left < 0 && !yield(at, value) {
					return
				}
			}
		}
	}
}

// EditedChunk is one chunk's share of those tiles.
type EditedChunk struct {
	store *Store
	chunk *storedChunk
}

// EditedChunks yields the chunks that have any, in a fixed order.
func (s *Store) EditedChunks(yield func(EditedChunk) bool) {
	for _, number := range slices.Sorted(maps.Keys(s.stored.all)) {
		if c := s.stored.all[number]; c.edited > 0 && !yield(EditedChunk{s, c}) {
			return
		}
	}
}

// Len counts its edited tiles.
func (c EditedChunk) Len() int { return c.chunk.edited }

// Version is new after each edit, and no other chunk of the store has it.
func (c EditedChunk) Version() uint64 { return c.chunk.version }

// Tiles yields them. Each value is valid until the next.
func (c EditedChunk) Tiles(yield func(Point, schema.Value) bool) {
	s, first := c.store, c.store.newTiles()
	s.generate(first, c.chunk.number)
	for slot := range int32(s.slots()) {
		s.found = s.load(c.chunk.tiles, slot)
		if s.found != s.load(first, slot) && !yield(s.point(address{c.chunk.number, slot}), s.found.value()) {
			return
		}
	}
}
