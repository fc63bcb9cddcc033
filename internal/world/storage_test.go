package world_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type chest struct {
	X, Y  float32 `wire:"range=0..4096,step=1/8,pos"`
	Items []uint8
	Notes []struct{ Words []string }
}

func chests(t testing.TB, n int, config tickwire.RoomConfig) (*tickwire.Game, *tickwire.EntityType[chest], *tickwire.Room, []tickwire.ID) {
	game := tickwire.NewGame("chests")
	kind := tickwire.Entity[chest](game, "chest")
	room, err := tickwire.NewRoom(game, config)
	if err != nil {
		t.Fatal(err)
	}
	ids := make([]tickwire.ID, n)
	for i := range ids {
		state := chest{X: float32(i % 400 * 10), Y: float32(i / 400 * 10), Items: []uint8{1, 2, 3}}
		if i%100 == 0 {
			state.Notes = []struct{ Words []string }{{[]string{"a"}}}
		}
		ids[i] = kind.Spawn(room, state)
	}
	return game, kind, room, ids
}

func TestAChangeThroughAKeptPointerIsSeenWithin100ms(t *testing.T) {
	for _, n := range []int{10_000, 100_000} {
		game, kind, room, ids := chests(t, n, tickwire.RoomConfig{ViewRadius: 1})
		var watched []tickwire.ID
		for i := range 8 {
			watched = append(watched, ids[i*n/800*100])
			room.SetAlwaysVisible(watched[i], true)
		}
		kept := map[tickwire.ID]*chest{}
		for _, id := range watched {
			kept[id] = kind.Get(room, id)
		}
		m := roomtest.Serve(t, game, room, sim.Config{Seed: 1})
		p := m.Play(sim.ClientConfig{FrameRate: 240})
		for _, scale := range []float64{1, 0} {
			room.SetTimeScale(scale)
			m.Run(time.Second)
			for name, change := range map[string]func(*chest){
				"a field":          func(c *chest) { c.X++ },
				"an element":       func(c *chest) { c.Items[1]++ },
				"a nested element": func(c *chest) { c.Notes[0].Words[0] += "b" },
			} {
				for _, c := range kept {
					change(c)
				}
				m.Within(100*time.Millisecond, fmt.Sprintf("%s among %d at scale %v", name, n, scale), func() bool {
					return !slices.ContainsFunc(watched, func(id tickwire.ID) bool { return !reflect.DeepEqual(kind.Get(p.Client, id), kept[id]) })
				})
			}
		}
		for _, id := range watched {
			roomtest.Equal(t, "a live entity has not moved", kind.Get(room, id), kept[id])
		}
	}
}

func TestAKeptPointerCanUndoAPublishedChange(t *testing.T) {
	game, kind, room, ids := chests(t, 1, tickwire.RoomConfig{})
	kept := kind.Get(room, ids[0])
	m := roomtest.Serve(t, game, room, sim.Config{Seed: 1})
	p := m.Play(sim.ClientConfig{})
	for range 8 {
		kind.Get(room, ids[0]).X = 8
		m.Run(17 * time.Millisecond)
		kept.X = 0
		m.Run(100 * time.Millisecond)
		roomtest.Equal(t, "X", kind.Get(p.Client, ids[0]).X, 0)
	}
}

// BenchmarkWorldAtRest reports the share of a tick that 100,000 unchanging entities take.
func BenchmarkWorldAtRest(b *testing.B) {
	type rock struct{ X, Y, Z float32 }
	game := tickwire.NewGame("rocks")
	rocks := tickwire.Entity[rock](game, "rock")
	plain, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		b.Fatal(err)
	}
	for range 100_000 {
		rocks.Spawn(plain, rock{})
	}
	_, _, sliced, _ := chests(b, 100_000, tickwire.RoomConfig{})
	for name, room := range map[string]*tickwire.Room{"plain": plain, "slices": sliced} {
		w := sim.Test(b, sim.Config{})
		if err := w.AddRoom("", room); err != nil {
			b.Fatal(err)
		}
		w.Run(time.Second)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.Run(time.Second)
			}
			b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N), "%tick")
		})
	}
}

// counter's encoder cannot take its zero value.
type counter struct{ n *uint64 }

func (c *counter) EncodeWire(w *wire.Writer) { w.WriteUvarint(*c.n) }

func (c *counter) DecodeWire(r *wire.Reader) error {
	c.n = new(r.ReadUvarint())
	return nil
}

func TestTheScanFindsAChangeInACustomValueAndSkipsUnusedPlaces(t *testing.T) {
	game := tickwire.NewGame("counters")
	counters := tickwire.Entity[struct{ C counter }](game, "counter")
	m := roomtest.NewMatch(t, game, "lan", tickwire.RoomConfig{})
	var id tickwire.ID
	for range 3 {
		id = counters.Spawn(m.Room, struct{ C counter }{counter{new(uint64)}})
	}
	kept := counters.Get(m.Room, id)
	p := m.Play(sim.ClientConfig{})
	*kept.C.n = 7
	m.Run(time.Second)
	roomtest.Equal(t, "the count", *counters.Get(p.Client, id).C.n, 7)
}

func TestTheScanLeavesTheSimulationAlone(t *testing.T) {
	game, kind, room, ids := chests(t, 1, tickwire.RoomConfig{})
	kept := kind.Get(room, ids[0])
	m := roomtest.Serve(t, game, room, sim.Config{Seed: 1})
	p := m.Play(sim.ClientConfig{})
	kept.X = -5
	m.Run(time.Second)
	roomtest.Equal(t, "on the server", kept.X, -5)
	roomtest.Equal(t, "on the client", kind.Get(p.Client, ids[0]).X, 0)
	roomtest.Equal(t, "values clamped", room.Stats().Clamped, 1)
}
