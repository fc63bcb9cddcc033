package snapshot

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	channel "github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/wire"
)

// firstTick is just short of where a 32-bit tick would wrap.
const firstTick = 1<<32 - 100

type unit struct {
	X, Y   float32 `wire:"range=0..<1024,step=1/64,pos"`
	Facing float32 `wire:"angle"`
	Health uint8   `wire:"range=0..127"`
	Ammo   uint8   `wire:"owner"`
	Secret uint16  `wire:"server"`
}

var units = compile[unit]()

func compile[T any](opts ...wire.Option) *wire.Codec[T] {
	codec, err := wire.Compile[T](opts...)
	if err != nil {
		panic(err)
	}
	return codec
}

func pack[T any](codec *wire.Codec[T], v T) (row wire.Row) {
	codec.Pack(&row, &v)
	return row
}

func unpack[T any](codec *wire.Codec[T], row wire.Row) (v T) {
	codec.Unpack(&v, row)
	return v
}

func blend[T any](codec *wire.Codec[T], p Pair) (v T) {
	a, b := unpack(codec, p.A), unpack(codec, p.B)
	codec.Blend(&v, &a, &b, p.T)
	return v
}

func cloneRow(r wire.Row) wire.Row {
	return wire.Row{Cells: slices.Clone(r.Cells), Blobs: slices.Clone(r.Blobs)}
}

func sameRow(a, b wire.Row) bool {
	return slices.Equal(a.Cells, b.Cells) && slices.Equal(a.Blobs, b.Blobs)
}

// rig runs a world and its clients over real links and simulated networks, one
// tick at a time.
type rig struct {
	t       testing.TB
	config  WorldConfig
	world   *World
	tick    uint64
	now     time.Duration
	every   uint64 // ticks between snapshots
	sparse  bool   // the ticks between snapshots are never committed
	clients []*client
	buffer  []byte
	packet  []byte
}

type client struct {
	*Receiver
	viewer    *Viewer
	server    *channel.Link
	end       *channel.Link
	up, down  *netsim.Link
	partLimit int
	delay     uint64 // of the drawn moment behind the server, in ticks

	frozen  bool              // it draws no frames
	drop    func() bool       // loses a packet on its way down
	applied func(tick uint64) // called after each part
	bytes   int               // of parts
	refused map[error]int
	spawned map[ID]bool
	changes []Change
}

func newRig(t testing.TB, cfg WorldConfig) *rig {
	if cfg.Types == nil {
		cfg.Types = []Type{{Schema: units.Schema()}}
	}
	if cfg.TickRate == 0 {
		cfg.TickRate = 60
	}
	cfg.FirstTick = firstTick
	return &rig{t: t, config: cfg, world: NewWorld(cfg), tick: firstTick, every: 1}
}

func (r *rig) join(spec string, cfg ViewerConfig, budget int) *client {
	types := r.config.Types
	if cfg.Types != nil {
		types = nil
		for _, typ := range cfg.Types {
			types = append(types, r.config.Types[typ])
		}
	}
	modes := []channel.Mode{channel.ReliableOrdered}
	c := &client{
		Receiver:  NewReceiver(ReceiverConfig{Types: types, TickRate: r.config.TickRate}),
		viewer:    r.world.NewViewer(cfg),
		server:    channel.New(channel.Config{Channels: modes, Budget: budget, FirstSequence: 1<<16 - 100}),
		end:       channel.New(channel.Config{Channels: modes, FirstSequence: 1<<16 - 100}),
		partLimit: channel.MaxState,
		delay:     uint64(r.config.TickRate / 6),
		refused:   map[error]int{},
		spawned:   map[ID]bool{},
	}
	c.up, c.down = netsim.NewPair(netsim.MustParse(spec), netsim.Config{Seed: uint64(len(r.clients) + 1), Start: r.now})
	r.clients = append(r.clients, c)
	return c
}

func (r *rig) put(id ID, meta Meta, u unit) { r.world.Put(id, 0, meta, pack(units, u)) }

// step commits the next tick, sends its snapshots, and lets the time to the next one pass.
func (r *rig) step() {
	r.tick++
	if !r.sparse || r.tick%r.every == 0 {
		r.world.Commit(r.tick)
	}
	r.beat()
}

// amend is a step of a paused room.
func (r *rig) amend() {
	r.world.Amend()
	r.beat()
}

func (r *rig) beat() {
	for _, c := range r.clients {
		if r.tick%r.every == 0 {
			r.send(c)
		}
		for r.feed(c); c.server.Pending(r.now); r.feed(c) {
			r.push(c, nil)
		}
	}
	r.now += time.Second / time.Duration(r.config.TickRate)
	for _, c := range r.clients {
		r.receive(c)
		if !c.frozen {
			c.Seek(r.tick-c.delay, 0)
			r.drain(c)
		}
		r.acknowledge(c)
	}
}

func (r *rig) run(ticks int) {
	for range ticks {
		r.step()
	}
}

func (r *rig) send(c *client) {
	allowance := c.server.Allowance(r.now)
	c.viewer.Plan(allowance, c.partLimit)
	for {
		part, ok := c.viewer.NextPart(r.buffer[:0], c.server.NextSequence())
		if !ok {
			return
		}
		r.buffer = part
		r.feed(c)
		r.push(c, part)
	}
}

func (r *rig) feed(c *client) {
	for c.viewer.Streaming() && c.server.Backlog(0).Unsent < 1000 {
		if err := c.server.Send(0, c.viewer.NextPiece(nil, 272, true)); err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *rig) push(c *client, part []byte) {
	r.packet = c.server.Packet(r.now, r.packet[:0], part)
	if len(part) > c.partLimit || len(r.packet) > drive.MaxPayload {
		r.t.Fatalf("a part of %d bytes, with a limit of %d", len(part), c.partLimit)
	}
	c.bytes += len(part)
	if c.drop == nil || !c.drop() {
		c.down.Push(r.now, r.packet)
	}
}

func (r *rig) receive(c *client) {
	for {
		packet, at, ok := c.down.Pop(r.now)
		if !ok {
			return
		}
		in, err := c.end.Receive(at, packet)
		if err != nil {
			continue
		}
		for _, piece, ok := c.end.Next(); ok; _, piece, ok = c.end.Next() {
			if err := c.TakePiece(piece); err != nil {
				r.t.Fatal(err)
			}
		}
		if len(in.State) == 0 {
			continue
		}
		if tick, err := c.Apply(in.Sequence, in.State); err != nil {
			c.refused[err]++
			c.end.Disown(in.Sequence)
		} else if c.applied != nil {
			c.applied(tick)
		}
	}
}

func (r *rig) drain(c *client) {
	c.changes = c.changes[:0]
	for change := range c.Changes() {
		if c.spawned[change.ID] == (change.Kind == Spawned) {
			r.t.Fatalf("tick %d: entity %d: change %d is out of turn", r.tick-firstTick, change.ID, change.Kind)
		}
		if c.spawned[change.ID] = true; change.Kind == Despawned {
			delete(c.spawned, change.ID)
		}
		c.changes = append(c.changes, change)
	}
}

var input = []byte{0}

func (r *rig) acknowledge(c *client) {
	r.packet = c.end.Packet(r.now, r.packet[:0], input)
	c.up.Push(r.now, r.packet)
	for {
		packet, at, ok := c.up.Pop(r.now)
		if !ok {
			break
		}
		_, _ = c.server.Receive(at, packet) // the network makes duplicates
	}
	for {
		sequence, acked, ok := c.server.Fate()
		if !ok {
			break
		}
		c.viewer.Fate(sequence, acked)
	}
	c.viewer.Delivered(c.server.Backlog(0).Delivered)
	for _, _, ok := c.end.Fate(); ok; _, _, ok = c.end.Fate() {
	}
}

func (c *client) latestUnit(id ID) (unit, bool) {
	row, _, _, ok := c.Latest(id)
	if !ok {
		return unit{}, false
	}
	return unpack(units, row), true
}

func (c *client) drawnUnit(id ID) (unit, bool) {
	pair, ok := c.DrawnOne(id)
	if !ok {
		return unit{}, false
	}
	return blend(units, pair), true
}
