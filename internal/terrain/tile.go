package terrain

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/schema"
)

// tile is the memory of one value of the game's type. It is quantised and its padding is zero,
// so == compares tiles, and the server's are exactly what clients decode.
type tile [MaxTileBytes / 8]uint64

func (t *tile) value() schema.Value { return unsafe.Pointer(t) }

func (t *tile) bytes() []byte { return (*[MaxTileBytes]byte)(t.value())[:] }

// tiles is the memory of a chunk's tiles, side by side.
type tiles []byte

func (s *Shape) newTiles() tiles { return make(tiles, s.chunkBytes()) }

func (s *Shape) slot(in tiles, slot int32) []byte { return in[int(slot)*s.tileBytes:][:s.tileBytes] }

func (s *Shape) load(from tiles, slot int32) (t tile) {
	copy(t.bytes(), s.slot(from, slot))
	return t
}

func (s *Shape) put(into tiles, slot int32, t tile) { copy(s.slot(into, slot), t.bytes()) }

// maker turns the game's values into tiles, for one side.
type maker struct {
	*Shape
	// seed is asked only if there is a generator.
	seed func() uint64

	// Scratch space, as what is handed to the layout or the game would escape to the heap.
	incoming, raw, made, zero tile
	checked                   schema.Writer
}

func newMaker(s *Shape, seed func() uint64) maker { return maker{Shape: s, seed: seed} }

// Scratch returns the value that Set takes.
func (m *maker) Scratch() schema.Value { return m.incoming.value() }

// quantise returns the tile nearest to a value, and tells report of each field that did not fit.
func (m *maker) quantise(from *tile, report func(schema.Misfit)) tile {
	m.made = tile{}
	m.Layout.Copy(m.made.value(), from.value())
	m.Layout.ClampEach(m.made.value(), report)
	m.Layout.Quantize(m.made.value())
	return m.made
}

// public returns a tile without its server fields.
func (m *maker) public(t tile) tile {
	if !m.hasSecrets {
		return t
	}
	m.made = t
	m.Layout.CopyServerFields(m.made.value(), m.zero.value())
	return m.made
}

// generated returns the tile that a place starts with.
func (m *maker) generated(p Point) tile {
	if m.Generate == nil {
		return tile{}
	}
	m.Generate(m.seed(), p, m.raw.value())
	return m.quantise(&m.raw, nil)
}

// generate fills in the tiles that a chunk starts with.
func (m *maker) generate(into tiles, chunk int32) {
	clear(into)
	if m.Generate == nil {
		return
	}
	r := m.region(chunk)
	for z := range r.Depth {
		for y := range r.Height {
			for x := range r.Width {
				m.put(into, int32(x|y<<m.shift|z<<(2*m.shift)), m.generated(Point{r.X + x, r.Y + y, r.Z + z}))
			}
		}
	}
}

// hideSecrets makes each of a chunk's tiles public.
func (m *maker) hideSecrets(in tiles) {
	for slot := int32(0); m.hasSecrets && int(slot) < m.slots(); slot++ {
		m.put(in, slot, m.public(m.load(in, slot)))
	}
}

func (m *maker) writeTile(w *schema.Writer, t tile) {
	m.made = t
	m.Layout.Encode(w, m.made.value())
}

// chunkMap finds chunks by number. Reads come in clusters, so it remembers the last.
type chunkMap[C any] struct {
	all    map[int32]*C
	last   *C
	lastAt int32
}

func (m *chunkMap[C]) get(number int32) *C {
	if m.last == nil || m.lastAt != number {
		m.last, m.lastAt = m.all[number], number
	}
	return m.last
}

func (m *chunkMap[C]) add(number int32, c *C) {
	if m.all == nil {
		m.all = map[int32]*C{}
	}
	m.all[number] = c
}

func (m *chunkMap[C]) remove(number int32) {
	delete(m.all, number)
	m.last = nil
}
