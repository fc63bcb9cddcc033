package snapshot

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

// direct is a viewer and a receiver with no network between them.
type direct struct {
	t        testing.TB
	world    *World
	viewer   *Viewer
	receiver *Receiver
	tick     uint64 // also the sequence of its one part
}

func newDirect(t testing.TB, cfg ViewerConfig, schemas ...*wire.Schema) *direct {
	types := []Type{{Schema: units.Schema()}}
	for _, schema := range schemas {
		types = append(types, Type{Schema: schema})
	}
	w := NewWorld(WorldConfig{Types: types})
	return &direct{t: t, world: w, viewer: w.NewViewer(cfg), receiver: NewReceiver(ReceiverConfig{Types: types})}
}

func (d *direct) put(id ID, meta Meta, u unit) { d.world.Put(id, 0, meta, pack(units, u)) }

func (d *direct) send() []byte {
	d.tick++
	d.world.Commit(d.tick)
	d.viewer.Plan(1100, 1100)
	part, _ := d.viewer.NextPart(nil, d.tick)
	return part
}

func (d *direct) deliver(acked bool) []byte {
	part := d.send()
	if _, err := d.receiver.Apply(d.tick, part); err != nil {
		d.t.Fatalf("tick %d: %v", d.tick, err)
	}
	if acked {
		d.viewer.Fate(d.tick, true)
	}
	return part
}

func (d *direct) latest(id ID) unit {
	row, _, _, _ := d.receiver.Latest(id)
	return unpack(units, row)
}

func TestAValueThatRevertsWhileInFlightIsSentAgain(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	for i, health := range []uint8{5, 6, 5} {
		d.put(1, Meta{}, unit{Health: health})
		d.deliver(i == 0)
		if got := d.latest(1).Health; got != health {
			t.Errorf("health is %d, not %d", got, health)
		}
	}
}

func TestAnEntityThatLivesOneTickLeavesNoGhost(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.put(1, Meta{}, unit{})
	spawn := d.send()
	d.world.Remove(1)
	d.deliver(true)
	if _, err := d.receiver.Apply(1, spawn); err != nil {
		t.Fatal(err)
	}
	for range 300 {
		d.deliver(true)
		d.receiver.Seek(d.tick, 0)
		for change := range d.receiver.Changes() {
			t.Errorf("reported %+v", change)
		}
	}
	if _, err := d.receiver.Apply(1, spawn); !errors.Is(err, ErrStale) || len(d.receiver.tracks)+len(d.viewer.links)+len(d.world.entities) != 0 {
		t.Errorf("the entity is remembered, or its spawn was taken again: %v", err)
	}
}

// Two worlds that differ only in what is hidden must send the same bytes.
func TestHiddenStateNeverReachesAPacket(t *testing.T) {
	play := func(secret uint8) (sent []byte) {
		d := newDirect(t, ViewerConfig{Owner: 1})
		d.viewer.SetSight([][3]float64{{}}, 100)
		d.viewer.SetPrediction(predicts)
		for i := range uint8(100) {
			changing := secret * i
			mine := unit{X: float32(i), Ammo: i, Secret: uint16(changing)}
			if i < 50 {
				d.put(1, Meta{Owner: 1}, mine)
			} else {
				mine.Ammo = changing
				d.put(1, Meta{Owner: 2, Seat: uint32(i / 75)}, mine)
			}
			d.put(2, Meta{}, unit{X: 500 + float32(changing), Health: secret})
			d.put(3, Meta{}, unit{Y: float32(secret) / 1000, Ammo: changing, Secret: uint16(changing)})
			d.put(4, Meta{}, unit{X: float32(changing) / 4})
			d.world.SetGroup(4, 7)
			sent = append(sent, d.deliver(i%5 != 0)...)
			if got := d.latest(1); got.Ammo != i*uint8(count(i < 50)) || got.Secret != 0 {
				t.Fatalf("tick %d: the client holds %+v", i, got)
			}
		}
		return sent
	}
	if !bytes.Equal(play(0), play(3)) {
		t.Error("the packets depend on hidden state")
	}
}

func TestAnEntityLeavesItsRestAtTheRightTick(t *testing.T) {
	r := newRig(t, WorldConfig{})
	r.every = 3
	c := r.join("rtt=40ms", ViewerConfig{}, 0)
	xs := path(r, c, 130, func(i int) { r.put(1, Meta{}, unit{X: float32(max(i-100, 0))}) })
	// The last frame is 7/8 of a tick after the 19th tick of motion.
	moving := xs[len(xs)-20*8:]
	checkSpeed(t, moving, 1.0/8, 0.999, 1.001)
	if slices.Max(xs[:len(xs)-20*8+1]) != 0 {
		t.Error("it moved early")
	}
}

func TestExtrapolationIsCappedAndNeverPassesAKnownStop(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		d := newDirect(t, ViewerConfig{})
		for i := range 10 {
			d.put(1, Meta{}, unit{X: float32(i + 1)})
			d.deliver(true)
		}
		want := float32(10 + 12)
		if stopped {
			d.deliver(true)
			want = 10
		}
		d.receiver.Seek(1000, 0)
		if pair, _ := d.receiver.DrawnOne(1); blend(units, pair).X != want {
			t.Errorf("drawn at %v, not %v", blend(units, pair).X, want)
		}
	}
}

func TestABudgetDelaysSmoothlyAndStarvesNothing(t *testing.T) {
	r, crowd := newRig(t, WorldConfig{}), newCrowd(1500)
	c := r.join("rtt=60ms", ViewerConfig{}, 12_000)
	c.viewer.SetSight([][3]float64{{1000, 1000}}, 1500)
	xs := path(r, c, 900, func(i int) {
		crowd.step(r.world, i == 0)
		r.put(1, Meta{}, unit{X: float32(i) / 4}) // the furthest of all
	})
	t.Logf("updated every %d ticks", c.viewer.find(1).lastWait+1)
	if c.viewer.find(1).lastWait < 10 {
		t.Error("the budget is not tight enough to test anything")
	}
	checkSpeed(t, xs[len(xs)-600*8:], 1.0/4/8, 0.6, 1.5)
	for id := range ID(1500) {
		if tick, _ := c.LatestTick(id + 1); tick == 0 || crowd.walking[id] && r.tick-tick > 60 {
			t.Fatalf("entity %d was last sent %d ticks ago", id+1, r.tick-tick)
		}
	}
}

func TestAClientThatAcknowledgesNothingForTwoMinutes(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	for i := range 7400 {
		d.put(1, Meta{}, unit{X: float32(i % 1000)})
		d.put(ID(2+i/100), Meta{}, unit{})
		if i >= 100 {
			d.world.Remove(ID(1 + i/100))
		}
		d.deliver(i < 100 || i >= 7300)
		if got := d.latest(1).X; got != float32(i%1000) {
			t.Fatalf("tick %d: at %v", i, got)
		}
		if parts, samples := d.viewer.sent.parts.len(), len(d.receiver.tracks[1].samples); parts > 250 || samples > maxSamples {
			t.Fatalf("tick %d: %d parts and %d samples are held", i, parts, samples)
		}
	}
	if part := d.deliver(true); len(part) > 5 {
		t.Errorf("a part still takes %d bytes", len(part))
	}
}

func TestPendingRemovalsAreBounded(t *testing.T) {
	d, id := newDirect(t, ViewerConfig{}), ID(0)
	for range 30 {
		for range 1000 {
			d.world.Remove(id - 999)
			id++
			d.put(id, Meta{}, unit{})
		}
		d.tick++
		d.world.Commit(d.tick)
		d.viewer.Plan(1<<20, 1100)
		for sequence, ok := d.tick*1000, true; ok; sequence++ {
			_, ok = d.viewer.NextPart(nil, sequence)
		}
	}
	if len(d.viewer.links) > maxDeparted+2000 || d.viewer.Stats().Backlogged == 0 {
		t.Errorf("%d links are held", len(d.viewer.links))
	}
}

func TestAViewCannotReachPastTheHistory(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.put(2, Meta{}, unit{})
	d.world.SetGroup(2, 1)
	for i := range 400 {
		d.put(1, Meta{}, unit{X: float32(i + 1)})
		d.deliver(i < 100) // then it withholds acknowledgements
	}
	for _, view := range []View{{}, {Tick: 100, Sequence: 100}, {Tick: 390, Sequence: 100}, {Tick: 370, Sequence: 400, Missing: 1<<32 - 2}, {Tick: 1<<64 - 1, Fraction: 255, Sequence: 30000}} {
		pair, ok := d.viewer.Rewind(view, 1)
		if x := blend(units, pair).X; !ok || x < 400-30-maxWithheld || x > 400+12 {
			t.Errorf("%+v rewinds to tick %v of 400", view, x)
		}
		if _, ok := d.viewer.Rewind(view, 2); ok {
			t.Errorf("%+v reveals an entity that was never sent", view)
		}
	}
}

func TestSettledWaitsForEveryPartWithExactEntities(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	for id := range ID(40) {
		d.put(id+1, Meta{Owner: uint32(id % 2)}, unit{X: 0.1, Y: 0.2})
	}
	d.world.Commit(1)
	d.viewer.Plan(0, 70)
	var parts [][]byte
	for part, ok := d.viewer.NextPart(nil, 0); ok; part, ok = d.viewer.NextPart(nil, uint64(len(parts))) {
		parts = append(parts, part)
	}
	for sequence, part := range slices.Backward(parts) {
		if d.receiver.Settled() != 0 {
			t.Fatalf("settled without part %d", sequence)
		}
		if _, err := d.receiver.Apply(uint64(sequence), part); err != nil {
			t.Fatal(err)
		}
	}
	if exact := slices.Collect(d.receiver.Exact()); len(parts) < 3 || d.receiver.Settled() != 1 || len(exact) != 20 || len(d.receiver.tracks) != 20 {
		t.Errorf("%d parts gave %d exact entities of %d", len(parts), len(exact), len(d.receiver.tracks))
	}
}

type note struct {
	Text string `wire:"max=2000"`
}

func TestASmallEditOfALargeValueCostsItsOwnSize(t *testing.T) {
	notes := compile[note]()
	d := newDirect(t, ViewerConfig{}, notes.Schema())
	noise := make([]byte, 1900)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text := string(noise)
	for i, next := range []string{text, "A" + text + "Z", text[:500] + "edit" + text[500:], text[900:] + text[:900], text[1000:1500]} {
		d.world.Put(1, 1, Meta{}, pack(notes, note{next}))
		size := len(d.deliver(true))
		for d.viewer.Streaming() {
			piece := d.viewer.NextPiece(nil, 272, true)
			if size += len(piece); d.receiver.TakePiece(piece) != nil {
				t.Fatal("a piece was refused")
			}
		}
		d.receiver.Seek(d.tick, 0)
		if row, _, _, _ := d.receiver.Latest(1); unpack(notes, row).Text != next || i > 0 && size > 40 {
			t.Errorf("edit %d took %d bytes, or did not arrive", i, size)
		}
	}
}

func TestAPausedWorldSendsItsChangesAndMakesUpForLoss(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	move := func(i int) {
		d.put(1, Meta{}, unit{X: float32(i)})
		d.put(2, Meta{Owner: 1}, unit{X: float32(i)})
	}
	for i := range 10 {
		move(i)
		d.deliver(true)
	}
	move(20)
	sequence := d.tick
	for lost := true; d.world.Changed() || d.viewer.Behind(); lost = false {
		d.world.Amend()
		d.viewer.Plan(1100, 1100)
		sequence++
		part, _ := d.viewer.NextPart(nil, sequence)
		if d.viewer.Fate(sequence, !lost); lost {
			continue
		}
		if tick, err := d.receiver.Apply(sequence, part); err != nil || tick != 10 || sequence > 15 {
			t.Fatalf("packet %d is of tick %d: %v", sequence, tick, err)
		}
	}
	d.receiver.Seek(10, 0)
	if pair, _ := d.receiver.DrawnOne(1); blend(units, pair).X != 20 || d.receiver.Settled() != 10 || d.latest(2).X != 20 {
		t.Errorf("drawn at %v, and settled at tick %d", blend(units, pair).X, d.receiver.Settled())
	}
	if x := d.world.entities[1].cellsAt(d.world.pauses.tick(9))[0] / 64; x != 8 {
		t.Errorf("the tick before the pause has X at %v", x)
	}
}

func TestACrowdedViewLeavesOutTheLeastImportant(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	d.world.maxVisible = 10
	for id := range ID(30) {
		d.put(id+1, Meta{Owner: uint32(count(id == 15))}, unit{X: 10 * float32(id)})
	}
	for _, c := range []struct {
		centre float64
		want   []ID
	}{{0, []ID{1, 2, 3, 4, 5, 6, 7, 8, 9, 16}}, {300, []ID{16, 22, 23, 24, 25, 26, 27, 28, 29, 30}}} {
		d.viewer.SetSight([][3]float64{{c.centre}}, 1000)
		for range 70 {
			d.deliver(true)
		}
		if got := slices.Sorted(maps.Keys(maps.Collect(d.receiver.All(0)))); !slices.Equal(got, c.want) || d.viewer.LeftOut() != 20 {
			t.Errorf("from %v the client has %v, with %d left out", c.centre, got, d.viewer.LeftOut())
		}
	}
}

func TestResetStartsAfresh(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.put(1, Meta{}, unit{Health: 3})
	d.deliver(true)
	d.viewer.Reset()
	d.receiver = NewReceiver(ReceiverConfig{Types: []Type{{Schema: units.Schema()}}})
	if d.viewer.Fate(1, true); !d.viewer.Behind() {
		t.Error("not behind after a reset")
	}
	if d.deliver(true); d.latest(1).Health != 3 {
		t.Error("the entity was not sent again")
	}
}

func TestHistory(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	for i := range uint16(100) {
		d.put(1, Meta{Seat: uint32(i+1) / 3}, unit{Secret: (i + 1) / 2})
		if i == 94 {
			d.world.Remove(1)
		}
		d.send()
	}
	for tick := uint64(60); tick < 105; tick++ {
		meta, ok := d.world.MetaAt(1, tick)
		secret := d.world.entities[1].cellsAt(tick)[5]
		if ok != (tick >= 70 && tick < 95) || ok && (secret != tick/2 || meta.Seat != uint32(tick/3)) {
			t.Errorf("tick %d: %v %v %v", tick, meta, secret, ok)
		}
	}
}

func TestAnEntityThatIsNoLongerExactObeysTheBudgetWhileItMoves(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	for i := range 10 {
		d.put(1, Meta{Owner: uint32(count(i < 5))}, unit{X: float32(i)})
		d.deliver(true)
	}
	d.put(1, Meta{}, unit{X: 10})
	d.world.Commit(d.tick + 1)
	before := d.viewer.Stats().Records
	d.viewer.Plan(0, 1100)
	if d.viewer.NextPart(nil, d.tick+1); d.viewer.Stats().Records != before {
		t.Error("it went with no allowance")
	}
}
