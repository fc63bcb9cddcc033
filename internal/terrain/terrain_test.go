package terrain

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/schema"
)

type sample struct {
	Kind   uint8   `wire:"range=0..200"`
	Wet    float32 `wire:"range=0..1,step=0.1"`
	Secret uint16  `wire:"server"`
}

func seed() uint64 { return 3 }

func newShape(t testing.TB, generated bool, size ...int) *Shape {
	layout, err := schema.Compile(reflect.TypeFor[sample]())
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewShape("test", size, layout, Placement{})
	if err != nil {
		t.Fatal(err)
	}
	if generated {
		s.Generate = func(seed uint64, p Point, into schema.Value) {
			*(*sample)(into) = sample{uint8(p[0]/9 + p[2] + int(seed)), float32(p[1]) / 77, 5}
		}
	}
	return s
}

func (s *Store) scribble(rng *rand.Rand, tick uint64, count, kinds int) {
	for range count {
		*(*sample)(s.Scratch()) = sample{uint8(rng.IntN(kinds)), float32(rng.IntN(kinds)-1) / 99, uint16(rng.IntN(2))}
		s.Set(Point{rng.IntN(s.Size[0]), rng.IntN(s.Size[1]), rng.IntN(s.Size[2])}, tick, nil)
	}
}

func (s *Shape) eachPoint(visit func(Point)) {
	for i := range s.Size[0] * s.Size[1] * s.Size[2] {
		visit(Point{i % s.Size[0], i / s.Size[0] % s.Size[1], i / s.Size[0] / s.Size[1]})
	}
}

var plenty = Allowance{1 << 19, 1 << 19, 1 << 19}

// The screen is redrawn only where Present says, so this checks its reports too.
func TestAScreenComesToMatchItsStoreWhateverTheAllowance(t *testing.T) {
	for n := range uint64(8) {
		rng := rand.New(rand.NewPCG(n, 1))
		shape := newShape(t, n&1 == 0, [][]int{{150, 70}, {40, 17, 20}}[n>>1&1]...)
		store, replica := NewStore(shape, seed), NewReplica(shape, seed, new(Budget(MaxMemory)))
		feed, screen := store.NewFeed(), map[Point]sample{}
		var w schema.Writer
		var r schema.Reader
		for tick := uint64(1); tick <= 80; tick++ {
			now, allowance := time.Duration(tick)*time.Second/4, plenty
			if tick < 70 {
				store.scribble(rng, tick, []int{0, 1, 30, 30, 4000}[rng.IntN(5)], []int{2, 255}[n>>2])
				allowance = Allowance{rng.IntN(20_000), rng.IntN(400), rng.IntN(2) * rng.IntN(4000)}
				feed.Look(now, [][3]float64{{float64(tick / 15 % 2 * 200)}}, 20)
			} else {
				feed.Look(now, nil, 0)
			}
			feed.Write(&w, now, tick, allowance)
			store.Flushed(tick, true)
			if len(w.Bytes()) > allowance.Most {
				t.Fatalf("a message of %d bytes is over %d", len(w.Bytes()), allowance.Most)
			}
			if r.Reset(w.Bytes()); w.Len() > 0 && replica.Receive(&r) != nil {
				t.Fatal(r.Err())
			}
			replica.Present(tick-min(tick, 3), tick, func(region Region) {
				(&Shape{Size: Point{region.Width, region.Height, region.Depth}}).eachPoint(func(p Point) {
					p = Point{p[0] + region.X, p[1] + region.Y, p[2] + region.Z}
					screen[p] = *(*sample)(replica.Drawn(p))
				})
			})
		}
		shape.eachPoint(func(p Point) {
			want := *(*sample)(store.Get(p))
			if want.Secret = 0; screen[p] != want || !replica.Has(p) {
				t.Fatalf("run %d: tile %v is drawn as %v, want %v", n, p, screen[p], want)
			}
		})
		if len(replica.recent)+replica.confirmedCount != 0 || !replica.Ready {
			t.Errorf("run %d: %d tiles and %d edits are left; ready: %v", n, len(replica.recent), replica.confirmedCount, replica.Ready)
		}
	}
}

func TestACarriedChunkThatHasGoneSinceItsSumIsSentAfterAll(t *testing.T) {
	shape := newShape(t, true, 150, 70)
	store, replica := NewStore(shape, seed), NewReplica(shape, seed, new(Budget(MaxMemory)))
	var w schema.Writer
	var r schema.Reader
	send := func(feed *Feed, chunkBytes int) (bytes int) {
		feed.Look(0, nil, 0)
		feed.Write(&w, 0, 1, Allowance{plenty.Most, plenty.Edits, chunkBytes})
		store.Flushed(1, true)
		if r.Reset(w.Bytes()); replica.Receive(&r) != nil {
			t.Fatal(r.Err())
		}
		return len(w.Bytes())
	}
	whole := send(store.NewFeed(), plenty.Chunks)
	replica.Carry()
	feed := store.NewFeed()
	feed.Replaces = true
	send(feed, 1)
	replica.WriteSums(&w)
	r.Reset(w.Bytes())
	feed.Receive(&r)

	replica.dropCarried()
	if bytes := send(feed, plenty.Chunks); bytes > 20 || !replica.Differs {
		t.Fatalf("the rest took %d bytes of %d; the replica asks for it whole: %v", bytes, whole, replica.Differs)
	}
	r.Reset(nil)
	feed.Receive(&r)
	send(feed, plenty.Chunks)
	shape.eachPoint(func(p Point) {
		if !replica.Has(p) {
			t.Fatalf("tile %v is missing", p)
		}
	})
}

func TestTheEditedTilesAreAStoresWholeState(t *testing.T) {
	shape := newShape(t, true, 70, 40)
	store, loaded, undone := NewStore(shape, seed), NewStore(shape, seed), NewStore(shape, seed)
	store.scribble(rand.New(rand.NewPCG(1, 1)), 1, 3000, 9)
	undone.scribble(rand.New(rand.NewPCG(1, 1)), 1, 3000, 9)
	for p, value := range store.Edited(0) {
		*(*sample)(undone.Scratch()) = *(*sample)(loaded.Get(p))
		undone.Set(p, 1, nil)
		*(*sample)(loaded.Scratch()) = *(*sample)(value)
		loaded.Set(p, 1, nil)
	}
	if store.Hash() != loaded.Hash() || store.EditedCount() != loaded.EditedCount() || undone.Hash() != 0 || undone.EditedCount() != 0 {
		t.Errorf("hashes %x, %x and %x", store.Hash(), loaded.Hash(), undone.Hash())
	}
	// Recordings hold hashes, so this may never change.
	if want := uint64(0xf1c2d1932f23abba); store.Hash() != want {
		t.Errorf("the hash is %#x, want %#x", store.Hash(), want)
	}
}

func FuzzReceive(f *testing.F) {
	shapes := []*Shape{newShape(f, true, 70, 40), newShape(f, false, 20, 3, 40)}
	var w schema.Writer
	for i, shape := range shapes {
		store, rng := NewStore(shape, seed), rand.New(rand.NewPCG(1, 1))
		feed := store.NewFeed()
		feed.Look(0, nil, 0)
		var messages [2][]byte
		for tick := range messages {
			store.scribble(rng, uint64(tick), 12, 3)
			feed.Write(&w, 0, uint64(tick), plenty)
			store.Flushed(uint64(tick), true)
			messages[tick] = append(messages[tick], w.Bytes()...)
		}
		f.Add(uint8(i), messages[0], messages[1])
	}
	f.Fuzz(func(t *testing.T, which uint8, first, second []byte) {
		replica := NewReplica(shapes[which%2], seed, new(Budget(MaxMemory)))
		var r schema.Reader
		for _, message := range [][]byte{first, second, first} {
			if r.Reset(message); replica.Receive(&r) != nil {
				return
			}
			replica.Present(1, 1, func(region Region) {
				corner := Point{region.X + region.Width - 1, region.Y + region.Height - 1, region.Z + region.Depth - 1}
				if _, ok := replica.locate(corner); !ok || (*sample)(replica.Drawn(corner)).Kind > 200 {
					t.Fatalf("%+v is outside the grid, or its tile out of range", region)
				}
			})
		}
	})
}

func FuzzSums(f *testing.F) {
	shape := newShape(f, true, 70, 40)
	f.Add([]byte{})
	f.Add(slices.Repeat([]byte{0, 1, 2, 255, 9}, 40))
	f.Fuzz(func(t *testing.T, sums []byte) {
		store, replica := NewStore(shape, seed), NewReplica(shape, seed, new(Budget(MaxMemory)))
		store.scribble(rand.New(rand.NewPCG(1, 1)), 0, 12, 3)
		store.Flushed(0, true)
		feed := store.NewFeed()
		feed.Replaces = true
		feed.Look(0, nil, 0)
		var r schema.Reader
		r.Reset(sums)
		if feed.Receive(&r); len(feed.sums) > store.mostHeld() {
			t.Fatalf("it keeps %d sums", len(feed.sums))
		}
		var w schema.Writer
		feed.Write(&w, 0, 1, plenty)
		r.Reset(w.Bytes())
		if err := replica.Receive(&r); err != nil || !replica.Ready {
			t.Fatalf("after wrong sums, ready is %t, and %v", replica.Ready, err)
		}
	})
}

func BenchmarkGet(b *testing.B) {
	store := NewStore(newShape(b, false, 1024, 1024), seed)
	store.scribble(rand.New(rand.NewPCG(1, 1)), 1, 10_000, 9)
	for i := 0; b.Loop(); i++ {
		store.Get(Point{i & 1023, i >> 10 & 1023})
	}
}

// A leaver's last message is made between two ticks that share a flush.
func TestALeaversLastMessageCostsTheOthersNoEdit(t *testing.T) {
	shape := newShape(t, false, 32, 32)
	store, replica := NewStore(shape, seed), NewReplica(shape, seed, new(Budget(MaxMemory)))
	stayer, leaver := store.NewFeed(), store.NewFeed()
	var w schema.Writer
	var r schema.Reader
	send := func(feed *Feed, tick uint64) {
		feed.Look(0, nil, 0)
		feed.Write(&w, 0, tick, plenty)
	}
	flush := func(tick uint64) {
		send(stayer, tick)
		store.Flushed(tick, true)
		r.Reset(w.Bytes())
		if err := replica.Receive(&r); err != nil {
			t.Fatal(err)
		}
	}
	set := func(x int, tick uint64) {
		*(*sample)(store.Scratch()) = sample{Kind: 1}
		store.Set(Point{x}, tick, nil)
	}
	kind := func(x int, tick uint64) uint8 { return (*sample)(replica.Get(Point{x}, tick)).Kind }
	send(leaver, 1)
	flush(1)
	set(0, 2)
	send(leaver, 2)
	set(1, 3)
	flush(3)
	set(2, 4)
	send(leaver, 4)
	flush(6)
	for x, tick := range []uint64{2, 3, 4} {
		if kind(x, tick) != 0 || kind(x, tick+1) != 1 {
			t.Errorf("the edit of tick %d is found as %d on that tick, and %d on the next", tick, kind(x, tick), kind(x, tick+1))
		}
	}
}

func TestAViewOfManyCentresHasEachChunkByItsNearest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 40 {
		shape := newShape(t, false, [][]int{{700, 500}, {150, 70, 90}}[n&1]...)
		centres, radius := make([][3]float64, 1+rng.IntN(12)), 1+rng.Float64()*120
		want := map[int32]float64{}
		for i := range centres {
			centres[i] = [3]float64{rng.Float64()*900 - 100, rng.Float64()*300 - 100, rng.Float64() * 100}
			cell, half := shape.cellOf(centres[i]), 1<<(shape.shift-1)
			(&Shape{Size: shape.chunks}).eachPoint(func(chunk Point) {
				sum := 0
				for axis := range shape.axes {
					gap := half * max(2*chunk[axis]-cell[axis]-1, cell[axis]-2*chunk[axis]-2, 0)
					sum += gap * gap
				}
				distance, number := math.Sqrt(float64(sum)), shape.number(chunk)
				if other, ok := want[number]; distance <= radius+float64(2*half) && (!ok || distance < other) {
					want[number] = distance
				}
			})
		}
		var v view
		v.move(shape, centres, radius)
		if !maps.Equal(v.distances, want) {
			t.Fatalf("run %d: got %v, want %v", n, v.distances, want)
		}
	}
}

func BenchmarkRank(b *testing.B) {
	shape, rng := newShape(b, false, 2048, 2048), rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 500} {
		centres := [][3]float64{{1024, 1024}}
		for len(centres) < n {
			centres = append(centres, [3]float64{rng.Float64() * 2048, rng.Float64() * 2048})
		}
		b.Run(fmt.Sprint(n, " centres"), func(b *testing.B) {
			var v view
			v.move(shape, centres, 0)
			for b.Loop() {
				v.rank(shape)
			}
		})
	}
}
