package snapshot

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/wire"
)

func dropNext(packets int) func() bool {
	return func() bool {
		packets--
		return packets >= 0
	}
}

func TestScenarioComingToRest(t *testing.T) {
	r := newRig(t, WorldConfig{})
	c := r.join("rtt=100ms", ViewerConfig{}, 0)
	for i := range 60 {
		r.put(1, Meta{}, unit{X: float32(i) / 6})
		r.step()
	}
	r.put(1, Meta{}, unit{X: 10})
	c.drop = dropNext(3)
	r.run(30)
	if drawn, _ := c.drawnUnit(1); drawn.X != 10 {
		t.Errorf("drawn at %v after 500 ms", drawn.X)
	}
	records := c.viewer.Stats().Records
	r.run(120)
	if more := c.viewer.Stats().Records - records; more != 0 || c.viewer.Behind() {
		t.Errorf("%d records were sent for an entity at rest", more)
	}

	// A turn and a move, from different ticks, arrive together and out of order.
	c.down.SetSpec(r.now, netsim.MustParse("rtt=140ms"))
	r.put(1, Meta{}, unit{X: 10, Facing: math.Pi / 2})
	r.step()
	c.down.SetSpec(r.now, netsim.MustParse("rtt=100ms"))
	r.put(1, Meta{}, unit{X: 20, Facing: math.Pi / 2})
	r.run(30)
	if got, _ := c.drawnUnit(1); got.X != 20 || got.Facing != math.Pi/2 {
		t.Errorf("drawn as %+v", got)
	}
}

func TestScenarioInAndOutOfView(t *testing.T) {
	for _, period := range []int{1, 2, 7} {
		for _, endVisible := range []bool{true, false} {
			r := newRig(t, WorldConfig{})
			c := r.join("rtt=150ms,jitter=25ms,loss=10%", ViewerConfig{}, 0)
			stranger := r.join("rtt=150ms", ViewerConfig{}, 0)
			spawns := 0
			for i := range 600 {
				r.put(1, Meta{Owner: uint32(i/50 + 1)}, unit{X: float32(i)})
				r.world.SetGroup(1, 9)
				c.viewer.Subscribe(9, i/period%2 == 0)
				r.step() // fails unless spawns and despawns alternate
				spawns += count(len(c.changes) > 0 && c.changes[0].Kind == Spawned)
			}
			c.viewer.Subscribe(9, endVisible)
			r.run(60)
			got, _ := c.drawnUnit(1)
			_, meta, _, held := c.Latest(1)
			if spawns < 30 || held != endVisible || c.spawned[1] != endVisible || held && (got.X != 599 || meta.Owner != 12) {
				t.Errorf("period %d: %d spawns; held is %v, as %+v %+v", period, spawns, held, got, meta)
			}
			if stranger.viewer.Stats().Records != 0 {
				t.Error("a client that never saw the entity was sent it")
			}
		}
	}
}

func TestScenarioJoiningABigWorld(t *testing.T) {
	// Every stride'th id, up to 200 of them, is in view.
	join := func(entities, stride int) (c *client, ticks int) {
		r, near, far := newRig(t, WorldConfig{}), rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2))
		for i := range entities {
			u := unit{X: 300 + 700*far.Float32(), Y: 1000 * far.Float32()}
			if i%stride == 0 && i/stride < 200 {
				u.X, u.Y = 100*near.Float32(), 100*near.Float32()
			}
			r.put(ID(i+1), Meta{}, u)
		}
		c = r.join("rtt=100ms", ViewerConfig{}, 0)
		c.viewer.SetSight([][3]float64{{50, 50}}, 100)
		for ; len(c.tracks) < 200 || c.viewer.Behind(); ticks++ {
			r.step()
		}
		return c, ticks
	}
	small, smallTicks := join(1000, 5)
	if big, ticks := join(100_000, 5); big.bytes != small.bytes || ticks != smallTicks {
		t.Errorf("%d bytes and %d ticks, against %d and %d in a small world", big.bytes, ticks, small.bytes, smallTicks)
	}
	// Ids that are 100 times further apart must cost their 7 bits, and no more.
	scattered, ticks := join(100_000, 500)
	if extra := 8 * (scattered.bytes - small.bytes) / int(scattered.viewer.Stats().Records); extra > 7 || ticks != smallTicks {
		t.Errorf("scattered ids take %d more bits each, and %d ticks", extra, ticks)
	}
}

type crate struct{ Contents [5]uint64 }

func TestScenarioJoiningUnderABudget(t *testing.T) {
	const entities, budget = 5000, 64_000
	codec, rng := compile[crate](), rand.New(rand.NewPCG(1, 1))
	r := newRig(t, WorldConfig{Types: []Type{{Schema: codec.Schema()}}})
	joiners := 50
	if testing.Short() {
		joiners = 2
	}
	for i := range entities {
		var c crate
		for j := range c.Contents {
			c.Contents[j] = rng.Uint64()
		}
		r.world.Put(ID(i+1), 0, Meta{Owner: uint32(entities - i)}, pack(codec, c))
	}
	for i := range joiners {
		c := r.join("rtt=100ms", ViewerConfig{Owner: uint32(i + 1)}, budget)
		c.frozen = true
		c.applied = func(uint64) {
			if c.applied = nil; c.staged[0].id != ID(entities-i) {
				t.Errorf("client %d was first sent entity %d", i, c.staged[0].id)
			}
		}
	}
	var sent []int
	joining := func(c *client) bool { return len(c.tracks) < entities }
	for tick := 0; tick < 300 && slices.ContainsFunc(r.clients, joining); tick++ {
		r.step()
		if sent = append(sent, r.clients[0].bytes); tick >= 60 && sent[tick]-sent[tick-60] > budget {
			t.Fatalf("%d bytes in a second", sent[tick]-sent[tick-60])
		}
	}
	t.Logf("the joins took %d ticks", len(sent))
	for i, c := range r.clients {
		if len(c.tracks) != entities {
			t.Errorf("client %d has %d entities after 5 s", i, len(c.tracks))
		}
	}
}

// path draws an entity at eight moments in each tick, with move run before each tick.
func path(r *rig, c *client, ticks int, move func(i int)) (xs []float32) {
	for i := range ticks {
		move(i)
		r.step()
		for fraction := 0; fraction < 256; fraction += 32 {
			c.Seek(r.tick-c.delay, uint8(fraction))
			if u, ok := c.drawnUnit(1); ok {
				xs = append(xs, u.X)
			}
		}
	}
	return xs
}

func TestScenarioTeleport(t *testing.T) {
	snapping := compile[unit](wire.Tag("X", "snap=5"))
	for _, test := range []struct {
		name     string
		codec    *wire.Codec[unit]
		distance float32
		epoch    uint8
	}{{"flagged", units, 100, 1}, {"short", units, 0.5, 1}, {"past the tag", snapping, 100, 0}} {
		for drops := range 2 {
			r := newRig(t, WorldConfig{Types: []Type{{Schema: test.codec.Schema()}}})
			r.every = 3
			c := r.join("rtt=100ms", ViewerConfig{}, 0)
			r.put(1, Meta{}, unit{})
			xs := path(r, c, 360, func(i int) {
				if i >= 300 {
					r.put(1, Meta{Epoch: test.epoch}, unit{X: test.distance})
				}
				if i == 300 {
					c.drop = dropNext(drops)
				}
			})
			if xs = slices.Compact(xs); !slices.Equal(xs, []float32{0, test.distance}) {
				t.Errorf("%s, with %d lost: drawn at %v", test.name, drops, xs)
			}
		}
	}

	r := newRig(t, WorldConfig{Types: []Type{{Schema: snapping.Schema()}}})
	r.every = 3
	xs := path(r, r.join("rtt=100ms", ViewerConfig{}, 0), 120, func(i int) { r.put(1, Meta{}, unit{X: float32(i) * 50 / 60}) })
	checkSpeed(t, xs, 50.0/60/8, 0.95, 1.05)
}

func checkSpeed(t *testing.T, xs []float32, step, slowest, fastest float32) {
	t.Helper()
	for i := 1; i < len(xs); i++ {
		if speed := (xs[i] - xs[i-1]) / step; speed < slowest || speed > fastest {
			t.Fatalf("frame %d of %d moves at %.2f of the true speed", i, len(xs), speed)
		}
	}
}

func TestScenarioHitWhatYouSee(t *testing.T) {
	for _, rtt := range []struct {
		spec  string
		ticks uint64 // one way
	}{{"rtt=20ms", 1}, {"rtt=100ms", 3}, {"rtt=200ms", 6}} {
		type shot struct {
			view  View
			drawn unit
		}
		r, rng := newRig(t, WorldConfig{}), rand.New(rand.NewPCG(1, 1))
		r.every = 3
		c := r.join(rtt.spec+",jitter=20ms,loss=5%", ViewerConfig{}, 0)
		c.delay = rtt.ticks + 6
		var shots []shot
		for i := range 1060 {
			// It strafes at 10 m/s, and half way through is teleported 100 m.
			x := 100*float32(i/500%2) + float32(math.Abs(float64(i%80-40)))/6
			r.put(1, Meta{Epoch: uint8(i / 500)}, unit{X: x, Secret: uint16(i)})
			r.step()
			view := c.Seek(r.tick-c.delay, uint8(rng.Uint32()))
			if drawn, ok := c.drawnUnit(1); ok {
				shots = append(shots, shot{view, drawn})
			}
			if len(shots) <= int(rtt.ticks)+2 {
				continue
			}
			s := shots[0]
			shots = shots[1:]
			pair, ok := c.viewer.Rewind(s.view, 1)
			got := blend(units, pair)
			if s.drawn.Secret = uint16(s.view.Tick - firstTick - 1); !ok || got != s.drawn || got.X > 10 && got.X < 90 {
				t.Fatalf("%s: rewound to %+v, drawn as %+v", rtt.spec, got, s.drawn)
			}
		}
		old := c.View()
		old.Tick = r.tick - 120
		pair, _ := c.viewer.Rewind(old, 1)
		if age := 1059 - blend(units, pair).Secret; age != 30 || c.viewer.Stats().ViewsClamped != 1 {
			t.Errorf("a view 2 s old went back %d ticks, and %d were counted", age, c.viewer.Stats().ViewsClamped)
		}
	}
}

func TestScenarioWrapAfterALongRest(t *testing.T) {
	r := newRig(t, WorldConfig{})
	c := r.join("rtt=100ms,loss=5%,reorder=5%", ViewerConfig{}, 0)
	r.put(1, Meta{}, unit{})
	for i, rest := range []int{40_000, 70_000} {
		r.run(rest)
		r.put(1, Meta{}, unit{X: float32(i + 1)})
		r.run(8)
		if got, _ := c.latestUnit(1); got.X != float32(i+1) || len(c.refused) > 0 {
			t.Errorf("after %d ticks: at %v, with refusals %v", rest, got.X, c.refused)
		}
	}
}
