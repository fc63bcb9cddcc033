package snapshot

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

// medley has a field of each kind. Random tags make many schemas of it.
type medley struct {
	Pos   [3]float32
	Turn  [4]float32
	Angle float32
	Real  float64
	Small int8
	Count uint32
	Big   int64
	Flag  bool
	Name  string
	Items []float32
	Grid  [40]uint16
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomCodec(rng *rand.Rand, bulky bool) *wire.Codec[medley] {
	var opts []wire.Option
	tag := func(path string, choices ...string) {
		tag := pick(rng, choices...)
		if path != "Pos" {
			tag = pick(rng, tag, tag, tag, tag+",owner", tag+",server", "-")
		}
		opts = append(opts, wire.Tag(path, strings.TrimPrefix(tag, ",")))
	}
	tag("Pos", "pos", "range=-200..200,step=1/64,pos", "range=-200..200,bits=9,pos,snap=20", "lerp", "-")
	tag("Turn", "quat", "-")
	tag("Angle", "angle", "angle,bits=12")
	tag("Real", "", "lerp", "range=0..1,bits=1")
	tag("Small", "", "range=-3..3")
	tag("Count", "", "lerp")
	tag("Big", "", "range=0..1000")
	tag("Flag", "")
	if bulky {
		tag("Grid", "-", "", "lerp")
	} else {
		opts = append(opts, wire.Tag("Grid", "-"))
	}
	tag("Name", "max=4000")
	tag("Items", "max=6", "max=6,range=0..1,step=0.1")
	return compile[medley](opts...)
}

type actor struct {
	typ      int
	value    medley
	velocity [3]float32
	meta     Meta
	group    uint32
	always   bool
	churns   bool
}

func (a *actor) act(rng *rand.Rand, bulky bool) {
	v := &a.value
	for axis := range v.Pos {
		v.Pos[axis] = max(-199, min(v.Pos[axis]+a.velocity[axis], 199))
	}
	if a.velocity[0] != 0 {
		v.Count += 3
	}
	if a.churns {
		v.Name = noise(rng, 80)
	}
	switch rng.IntN(150) {
	case 0, 1, 2, 3:
		a.velocity = [3]float32{rng.Float32()*2 - 1, rng.Float32()*2 - 1, 0}
	case 4, 5, 6, 7:
		a.velocity = [3]float32{}
	case 8:
		v.Pos = [3]float32{rng.Float32()*300 - 150, rng.Float32()*300 - 150, rng.Float32() * 30}
		a.meta.Epoch += uint8(rng.IntN(2))
	case 9:
		s, c := math.Sincos(rng.Float64() * 3)
		v.Turn, v.Angle = [4]float32{0, float32(s), 0, float32(c)}, rng.Float32()*6-3
	case 10:
		v.Real, v.Big = pick(rng, 0, rng.Float64(), -1e300), pick(rng, 0, math.MinInt64, math.MaxInt64, rng.Int64())
	case 11, 12, 13, 14:
		v.Flag, v.Small = !v.Flag, int8(rng.IntN(2)) // these often revert while in flight
	case 15:
		v.Name = pick(rng, "", "abc", "abcabc", "abXc", strings.Repeat("z", 40))
	case 16:
		v.Items = append(v.Items[:rng.IntN(min(len(v.Items), 5)+1)], rng.Float32())
	case 17:
		a.meta.Owner = rng.Uint32N(5)
	case 18:
		a.meta.Seat, a.meta.SwitchTick, a.meta.Frozen = rng.Uint32N(4), rng.Uint64(), rng.IntN(2) == 0
	case 19:
		a.group, a.always = pick[uint32](rng, 0, 0, 1, 2), rng.IntN(5) == 0
	case 20:
		if bulky {
			v.Name, a.churns = noise(rng, pick(rng, 70, 70, 300, 3000)), rng.IntN(4) == 0
		}
	case 21, 22:
		v.Grid[rng.IntN(len(v.Grid))]++
	}
}

func noise(rng *rand.Rand, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte(rng.Uint32())
	}
	return string(text)
}

// fact is an entity at one tick, as the test knows it apart from the World.
type fact struct {
	typ  int
	row  wire.Row
	meta Meta
}

// watcher is a client with the test's own account of what it should see.
type watcher struct {
	*client
	owner  uint32
	types  []int
	centre [3]float64
	radius float64
	group  uint32
	shy    uint64 // the rule hides ids that this divides
	forms  map[uint64]map[ID]form
	frames []frame
	// patience is the ticks from a frame to its rewind.
	patience uint64
	// An outage leaves a client drawing what is older than the history, and
	// then a rewind is not meant to agree with it.
	outage bool
}

type frame struct {
	view  View
	due   uint64
	pairs map[ID]Pair
}

type property struct {
	*rig
	rng      *rand.Rand
	codecs   []*wire.Codec[medley]
	actors   map[ID]*actor
	nextID   ID
	facts    map[uint64]map[ID]fact
	watchers []*watcher
	pauses   bool
	// In a bulky game samples are held back, and the server only estimates until when.
	bulky, names bool
	inexact      int
	rewinds      int
	implicit     int
}

func predicts(_ int, meta Meta) Prediction {
	return [...]Prediction{Unpredicted, Controlled, Shared, Unpredicted}[meta.Seat]
}

var gameSeeds = flag.Int("games", 24, "how many random games to play")

func TestRandomGamesConvergeAndRewindExactly(t *testing.T) {
	seeds := *gameSeeds
	if testing.Short() {
		seeds = 4
	}
	rewinds, implicit := 0, 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newProperty(t, uint64(seed))
			for range 200 {
				p.mutate()
				p.advance()
			}
			for _, w := range p.watchers {
				w.server.SetBudget(0)
			}
			for range 5 * p.config.TickRate {
				p.advance()
			}
			p.checkConverged()
			checkHolders(t, p.world)
			rewinds, implicit = rewinds+p.rewinds, implicit+p.implicit
		})
	}
	if rewinds < 1000*seeds || implicit < 5*(seeds-4) {
		t.Errorf("only %d rewinds were compared, %d of them to an implicit record", rewinds, implicit)
	}
}

func newProperty(t *testing.T, seed uint64) *property {
	rng := rand.New(rand.NewPCG(seed, 1))
	p := &property{rng: rng, actors: map[ID]*actor{}, facts: map[uint64]map[ID]fact{}, bulky: seed%4 == 3, names: seed%8 == 7}
	cfg := WorldConfig{TickRate: pick(rng, 30, 60), HistoryTicks: 45, CellSize: pick(rng, 0.0, 25)}
	for range 3 {
		codec := randomCodec(rng, p.bulky)
		p.codecs = append(p.codecs, codec)
		cfg.Types = append(cfg.Types, Type{Schema: codec.Schema(), Priority: pick(rng, 0.0, 3), Always: rng.IntN(6) == 0})
	}
	p.rig = newRig(t, cfg)
	p.every, p.sparse, p.pauses = pick[uint64](rng, 1, 1, 2, 2, 3), rng.IntN(3) == 0, rng.IntN(3) == 0
	p.world.busy = []float64{busyRecords, 0, 1000}[seed%3] // never plain, always, and on and off
	p.world.SetRuled(0)
	p.world.SetRuled(1)
	for range 40 {
		p.spawn()
	}
	for owner := range uint32(3) {
		w := &watcher{owner: owner, types: rng.Perm(3)[:pick(rng, 2, 3, 3)], forms: map[uint64]map[ID]form{}}
		spec := pick(rng, "rtt=0ms", "rtt=60ms,loss=5%,dup=5%", "rtt=150ms,jitter=40ms,loss=10%,reorder=10%",
			"rtt=100ms,jitter=10ms,loss=10%,burst=3", "rtt=80ms,blackout=1s+700ms")
		w.client = p.join(spec, ViewerConfig{owner, w.types, rng.IntN(8) == 0}, pick(rng, 0, 0, 5000))
		w.outage = strings.Contains(spec, "blackout") || strings.Contains(spec, "burst")
		if !p.bulky {
			w.partLimit = pick(rng, w.partLimit, 250)
		}
		w.delay = pick[uint64](rng, 2, 10)
		// What is past the history counts as applied once acknowledged, so only a client
		// that draws late enough to have had it is rewound to the history's very start.
		if w.patience = 8; rng.IntN(2) == 0 && w.delay == 10 {
			w.patience = uint64(cfg.HistoryTicks) - w.delay
		}
		w.viewer.SetPrediction(predicts)
		w.viewer.Measure(rng.IntN(4) == 0)
		w.applied = func(tick uint64) { p.checkPart(w, tick) }
		p.watchers = append(p.watchers, w)
	}
	return p
}

func (p *property) spawn() {
	p.nextID += pick[ID](p.rng, 1, 1, 1000)
	a := &actor{typ: p.rng.IntN(3)}
	a.value.Pos = [3]float32{p.rng.Float32()*300 - 150, p.rng.Float32()*300 - 150, 0}
	a.value.Turn[3] = 1
	p.actors[p.nextID] = a
}

func (p *property) mutate() {
	rng := p.rng
	if rng.IntN(4) == 0 {
		p.spawn()
	}
	for _, id := range slices.Sorted(maps.Keys(p.actors)) {
		a := p.actors[id]
		a.act(rng, p.bulky)
		h := p.world.Put(id, a.typ, a.meta, pack(p.codecs[a.typ], a.value))
		if p.names && rng.IntN(50) == 0 {
			p.world.SetNames(h, []ID{p.nextID, p.nextID - 1, id - 1, id + 1, id + 2, id + 3}[:rng.IntN(7)], 0)
		}
		p.world.SetGroup(id, a.group)
		p.world.SetAlways(id, a.always)
		if rng.IntN(200) == 0 || id == p.nextID && rng.IntN(6) == 0 {
			p.world.Remove(id)
			delete(p.actors, id)
		}
	}
	for _, w := range p.watchers {
		w.centre[0]++
		w.viewer.SetSight([][3]float64{w.centre}, w.radius)
		if rng.IntN(12) == 0 {
			w.centre, w.radius = [3]float64{rng.Float64()*200 - 100, rng.Float64()*200 - 100, 0}, pick(rng, 0.0, 20, 120, 120)
			w.viewer.SetSight([][3]float64{w.centre}, w.radius)
			w.viewer.Subscribe(w.group, false)
			w.group, w.shy = rng.Uint32N(3), pick[uint64](rng, 0, 0, 2, 5)
			w.viewer.Subscribe(w.group, true)
			if w.viewer.SetRule(nil); w.shy != 0 {
				w.viewer.SetRule(func(id ID, _ Slot) bool { return id%w.shy != 0 })
			}
		}
	}
}

func (p *property) advance() {
	facts := map[ID]fact{}
	for id, a := range p.actors {
		facts[id] = fact{a.typ, pack(p.codecs[a.typ], a.value), a.meta}
	}
	p.facts[p.tick+1] = facts
	for _, w := range p.watchers {
		w.forms[p.tick+1] = nil
	}
	p.step()
	for _, w := range p.watchers {
		p.visible(w, p.tick)
		p.checkSettled(w)
		p.checkRewinds(w)
		checkSending(p.t, w.viewer)
	}
	for pause := p.pauses && p.tick%p.every == 0 && p.rng.IntN(20) == 0; pause; pause = p.rng.IntN(4) > 0 {
		p.amend()
	}
}

// checkSending compares the links that a survey has amended with those that it would find afresh.
func checkSending(t testing.TB, v *Viewer) {
	var fresh sendingLinks
	fresh.refill(v.summaries, make([]queued, len(v.summaries)))
	if !slices.Equal(fresh.ordinary, v.sending.ordinary) || !slices.Equal(fresh.exact, v.sending.exact) {
		t.Fatalf("the viewer would send %v, and should send %v", v.sending, fresh)
	}
}

// visible returns what w was shown at a tick, having checked that against the
// rules of interest when the tick was new.
func (p *property) visible(w *watcher, tick uint64) map[ID]form {
	if w.forms[tick] != nil || tick%p.every != 0 {
		return w.forms[tick]
	}
	forms := map[ID]form{}
	for id, a := range p.actors {
		typ, owned := p.config.Types[a.typ], w.owner != 0 && a.meta.Owner == w.owner
		distance := 0.0
		if at, placed := typ.Schema.Position(p.facts[tick][id].row); placed && w.radius > 0 && !typ.Always && !a.always {
			distance = math.Sqrt(squaredDistance(&at, w.centre[0], w.centre[1], w.centre[2])) / w.radius
		}
		_, before := w.forms[tick-p.every][id]
		want := slices.Contains(w.types, a.typ) && (owned ||
			(distance <= 1 || before && distance <= 1.1) && (a.group == 0 || a.group == w.group) && (w.shy == 0 || a.typ == 2 || id%w.shy != 0))
		switch {
		case w.viewer.Sees(id) != want:
			p.t.Fatalf("entity %d at %.2f radii: seen is %v", id, distance, !want)
		case want && owned:
			forms[id] = formOwned
		case want && predicts(a.typ, a.meta) != Unpredicted:
			forms[id] = formExact
		case want:
			forms[id] = formQuantised
		}
	}
	w.forms[tick] = forms
	return forms
}

// shown is what a form lets a client know of a fact.
func (p *property) shown(f fact, as form) wire.Row {
	schema, row := p.config.Types[f.typ].Schema, cloneRow(f.row)
	if as == formQuantised {
		schema.Quantize(row.Cells, row.Cells)
		schema.Restore(row.Cells, row.Cells)
		for i := range row.Blobs {
			row.Blobs[i] = schema.QuantizeBlob(i, row.Blobs[i])
		}
	}
	return hide(schema, row, as != formOwned)
}

func hide(schema *wire.Schema, row wire.Row, ownerFields bool) wire.Row {
	for i, cell := range schema.Cells() {
		if cell.Server || cell.Owner && ownerFields {
			row.Cells[i] = 0
		}
	}
	for i, blob := range schema.Blobs() {
		if blob.Server || blob.Owner && ownerFields {
			row.Blobs[i] = ""
		}
	}
	return row
}

func (p *property) checkEntity(w *watcher, id ID, tick uint64) {
	row, meta, typ, ok := w.At(id, tick)
	as, visible := p.visible(w, tick)[id]
	if ok != visible {
		p.t.Fatalf("tick %d: entity %d: held is %v, visible is %v", tick-firstTick, id, ok, visible)
	}
	if !ok {
		return
	}
	f := p.facts[tick][id]
	meta.Epoch = f.meta.Epoch // the world adds its own teleports
	if want := p.shown(f, as); w.types[typ] != f.typ || meta != f.meta || !sameRow(row, want) {
		p.t.Fatalf("tick %d: entity %d is\n%v %v, not\n%v %v", tick-firstTick, id, row, meta, want, f.meta)
	}
}

func (p *property) checkPart(w *watcher, tick uint64) {
	for _, s := range w.staged {
		if w.held.byID[s.id] == nil {
			p.checkEntity(w, s.id, tick)
		}
	}
}

func (p *property) checkSettled(w *watcher) {
	if w.Settled() == 0 {
		return
	}
	exact := map[ID]Exact{}
	for e := range w.Exact() {
		exact[e.ID] = e
	}
	for id, as := range p.visible(w, w.Settled()) {
		if as != formOwned && p.facts[w.Settled()][id].meta.Seat != 1 {
			continue
		}
		switch e, ok := exact[id]; {
		case !ok && predicts(0, p.facts[w.Settled()][id].meta) == Unpredicted:
			// What it owns and does not predict is not always repeated.
		case !ok || e.Known != w.Settled() && !p.bulky:
			p.t.Fatalf("tick %d is settled, and entity %d is %+v", w.Settled()-firstTick, id, e)
		case e.Known == w.Settled():
			p.checkEntity(w, id, w.Settled())
		}
	}
}

// checkRewinds notes what the client draws now, and checks what it drew a
// little earlier against the server's account.
func (p *property) checkRewinds(w *watcher) {
	now := frame{w.Seek(p.tick-w.delay, uint8(p.rng.Uint32())), p.tick + w.patience, map[ID]Pair{}}
	p.drain(w.client)
	for typ := range w.types {
		for id, pair := range w.Drawn(typ) {
			now.pairs[id] = Pair{cloneRow(pair.A), cloneRow(pair.B), pair.T, pair.Meta}
		}
	}
	for id, t := range w.tracks {
		if s := t.last(); p.bulky && s.tick+3 > w.newest && w.held.byID[id] == nil {
			p.checkEntity(w, id, w.pauses.gameTick(s.tick))
		}
	}
	if len(now.pairs) != len(w.spawned) {
		p.t.Fatalf("%d entities are drawn, and %d spawned", len(now.pairs), len(w.spawned))
	}
	if p.tick%3 == 0 && p.tick < firstTick+260 && !w.outage {
		w.frames = append(w.frames, now)
	}
	if len(w.frames) == 0 || w.frames[0].due > p.tick {
		return
	}
	then, seen := w.frames[0], 0
	w.frames = w.frames[1:]
	for _, typ := range w.types {
		schema := p.config.Types[typ].Schema
		for id, got := range w.viewer.Rewound(then.view, typ) {
			want, ok := then.pairs[id]
			if !ok || got.T != want.T || got.Meta != want.Meta ||
				!sameRow(hide(schema, got.A, false), want.A) || !sameRow(hide(schema, got.B, false), want.B) {
				if p.inexact++; p.bulky {
					continue
				}
				p.t.Fatalf("tick %d: entity %d rewinds to\n%v, but was drawn as\n%v", p.tick-firstTick, id, got, want)
			}
			seen++
			p.implicit += count(p.world.implicitRecords[current].tick != 0)
			p.world.implicitRecords[current].tick = 0
		}
	}
	if p.rewinds += seen; seen != len(then.pairs) && !p.bulky {
		p.t.Fatalf("tick %d: %d entities rewound, of %d drawn", p.tick-firstTick, seen, len(then.pairs))
	}
}

func (p *property) checkConverged() {
	last := p.tick - p.tick%p.every
	if !p.names && 25*p.inexact > p.rewinds {
		p.t.Errorf("%d rewinds were inexact, and %d exact", p.inexact, p.rewinds)
	}
	for _, w := range p.watchers {
		visible := p.visible(w, last)
		for id := range visible {
			p.checkEntity(w, id, last)
		}
		// A packet that has just been lost leaves a snapshot owed, though it said nothing.
		owed := w.viewer.sent.owedTick+p.world.tickRate > p.world.tick
		behind := w.viewer.Behind() && !owed || slices.ContainsFunc(w.viewer.links, func(l *link) bool { return l.visible && !l.settled() })
		if len(w.spawned) != len(visible) || !w.viewer.fullState && (len(w.tracks) != len(visible) || behind) {
			p.t.Errorf("%d visible, %d spawned, %d held; behind is %v", len(visible), len(w.spawned), len(w.tracks), behind)
		}
		split := 0
		for _, l := range w.viewer.links {
			split += count(l.split)
		}
		if len(w.refused) > 0 || !w.viewer.fullState && (len(w.held.pending) > 0 || len(w.stream.entities) != split) {
			p.t.Errorf("refused %v; %d held back; the bulk of %d", w.refused, len(w.held.pending), len(w.stream.entities))
		}
		w.viewer.Close()
	}
	p.world.Commit(p.tick + 1)
	for id, e := range p.world.entities {
		if e.holders != 1 {
			p.t.Fatalf("entity %d is still held after every viewer has closed", id)
		}
	}
	for typ, records := range p.world.spareRecords {
		if len(records.free) != records.made {
			p.t.Errorf("type %d: %d records of %d are free", typ, len(records.free), records.made)
		}
	}
}
