package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/terrain"
)

// blockKind starts each block of a checkpoint, which come in this order. Stored rooms hold the values.
type blockKind uint8

const (
	blockHead     blockKind = iota // a savedHead
	blockTypes                     // each declaration's name, kind and schemas
	blockPeer                      // one peer
	blockEntities                  // a type's place, and some of its entities
	blockWrites                    // what waits for the next tick to judge or clamp
	blockTiles                     // a type's place, and one chunk's edits
	blockStatic                    // a type's place, and its value
	blockTimers
	blockTasks
	blockKept // a name, and the variable
	blockOutbox
)

// entitiesPerBlock is a span of wire ids, so a block does not change when another's entities come and go.
const entitiesPerBlock = 64

type savedHead struct {
	Game                     string
	TickRate                 uint32
	FirstTick, Tick, Updates uint64
	Secret, Generator        string
	LastEntity               uint64
	LastPeer, OriginSalt     uint32
	LastTimer, LastTask      uint64
	KeyPrefix                string
	Groups                   []string
	Closing, Closed          bool
	ClosingText              string
}

// blockKey names a block's content: the sum of its entities' hashes, or its chunk's version.
type blockKey struct {
	decl    *proto.Decl
	version uint64
}

type saver struct {
	*World
	out    schema.Writer
	row    schema.Row
	result journal.Checkpoint
	reused map[blockKey]journal.Block
}

// Checkpoint returns the state between two updates. It encodes only the entities and the
// chunks that lie near a change since the last.
func (w *World) Checkpoint() *journal.Checkpoint {
	s := saver{World: w, reused: make(map[blockKey]journal.Block, len(w.blocks))}
	s.block(blockHead, s.head)
	s.typeList()
	for _, p := range w.peers {
		if p.Phase != PeerGone {
			s.block(blockPeer, func() { s.peer(p) })
		}
	}
	for _, t := range w.Tables {
		s.table(t)
	}
	s.block(blockWrites, s.writes)
	for _, g := range w.Grids {
		for chunk := range g.EditedChunks {
			s.reuse(blockKey{g.Decl, chunk.Version()}, blockTiles, func() { s.tiles(g, chunk) })
		}
	}
	for _, static := range w.Statics {
		s.reuse(blockKey{static.Decl, uint64(static.Version)}, blockStatic, func() { s.value(static.layout, static.Value) })
	}
	s.block(blockTimers, s.timerList)
	s.block(blockTasks, s.taskList)
	for _, k := range w.kept {
		s.block(blockKept, func() {
			s.out.WriteString(k.name)
			s.out.WriteBytes(w.pack(k.name, k.pointer))
		})
	}
	s.block(blockOutbox, func() { w.outbox.Save(&s.out) })
	w.blocks = s.reused
	return &journal.Checkpoint{Blocks: s.result.Blocks}
}

// EndSetUp handles the events that set-up has emitted, so that a checkpoint can come before any update.
func (w *World) EndSetUp() {
	w.deliverEvents()
	w.settleParents()
}

func (s *saver) block(kind blockKind, write func()) journal.Block {
	s.out.Reset()
	s.out.WriteBits(uint64(kind), 8)
	write()
	b := journal.NewBlock(s.out.Bytes())
	s.result.Blocks = append(s.result.Blocks, b)
	return b
}

// reuse is block for one of a type, which the last checkpoint may have.
func (s *saver) reuse(key blockKey, kind blockKind, write func()) {
	b, ok := s.blocks[key]
	if ok {
		s.result.Blocks = append(s.result.Blocks, b)
	} else {
		b = s.block(kind, func() {
			s.out.WriteUvarint(uint64(key.decl.Index))
			write()
		})
	}
	s.reused[key] = b
}

func (s *saver) value(layout *schema.Layout, value proto.Value) {
	layout.Pack(&s.row, value)
	layout.Schema().WriteRow(&s.out, s.row)
}

func (s *saver) head() {
	generator, _ := s.generator.MarshalBinary() // it never fails
	h := savedHead{
		Game: s.Game.Name, TickRate: uint32(s.TickRate), FirstTick: s.FirstTick, Tick: s.Tick, Updates: s.Updates,
		Secret: string(s.secret[:]), Generator: string(generator),
		LastEntity: s.lastWireID, LastPeer: uint32(s.lastPeer), OriginSalt: s.OriginSalt,
		LastTimer: s.timers.made, LastTask: s.jobs.last, KeyPrefix: s.jobs.keyPrefix,
		Groups: slices.SortedFunc(maps.Keys(s.groups), func(a, b string) int { return cmp.Compare(s.groups[a], s.groups[b]) }),
	}
	if s.Closing != nil {
		h.Closing, h.Closed, h.ClosingText = true, s.closed, s.Closing.Text
	}
	s.Structs.Write(&s.out, &h)
}

func (s *saver) typeList() {
	if s.types.Data != nil {
		s.result.Blocks = append(s.result.Blocks, s.types)
		return
	}
	s.types = s.block(blockTypes, func() {
		s.out.WriteUvarint(uint64(len(s.Game.Decls)))
		for _, d := range s.Game.Decls {
			s.out.WriteString(d.Name)
			s.out.WriteBits(uint64(d.Kind), 8)
			s.out.WriteBits(uint64(len(d.Schemas)), 8)
			for _, described := range d.Schemas {
				described.WriteStored(&s.out)
			}
		}
	})
}

func (s *saver) table(t *Table) {
	t.sum()
	for rest := t.Entities; len(rest) > 0; {
		var n, live int
		var sum uint64
		for ; n < len(rest) && rest[n].WireID/entitiesPerBlock == rest[0].WireID/entitiesPerBlock; n++ {
			if rest[n].Alive {
				live++
				sum += rest[n].sum
			}
		}
		if live > 0 {
			s.reuse(blockKey{t.Decl, sum}, blockEntities, func() { s.entities(rest[:n], live) })
		}
		rest = rest[n:]
	}
}

func (s *saver) entities(list []*Entity, live int) {
	s.out.WriteUvarint(uint64(live))
	for _, e := range list {
		if e.Alive {
			e.writeHeader(&s.out)
			s.value(e.Table.Layout, e.Value)
		}
	}
}

func (s *saver) tiles(g *Grid, chunk terrain.EditedChunk) {
	s.out.WriteUvarint(uint64(chunk.Len()))
	var last terrain.Point
	for at, tile := range chunk.Tiles {
		for axis := range at {
			s.out.WriteVarint(int64(at[axis] - last[axis]))
		}
		last = at
		s.value(g.Layout, tile)
	}
}
