package tickwire_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type thing struct {
	At    [2]float32
	Turn  float64
	Count int32
	Name  string
	Parts []int16
	Other tickwire.ID
}

// randomTags gives thing a different schema for each seed.
func randomTags(rng *rand.Rand) (opts []tickwire.Option, tags []wire.Option) {
	for _, field := range []struct {
		path    string
		choices []string
	}{
		{"At", []string{"pos", "range=0..100,step=1/64,pos", "range=0..100,bits=7,pos,snap=9"}},
		{"Turn", []string{"lerp", "angle", "angle,bits=12", "range=-4..4,step=0.01"}},
		{"Count", []string{"range=0..1000", "range=-5..3000,lerp", "range=0..1000,owner"}},
		{"Name", []string{"max=20", "max=20,owner"}},
		{"Parts", []string{"max=6", "max=6,range=0..99"}},
	} {
		tag := field.choices[rng.IntN(len(field.choices))]
		opts, tags = append(opts, tickwire.Tag(field.path, tag)), append(tags, wire.Tag(field.path, tag))
	}
	return opts, tags
}

func TestEveryClientEndsEqualToTheServer(t *testing.T) {
	seeds := uint64(24)
	if testing.Short() {
		seeds = 4
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { converge(t, seed) })
	}
}

func converge(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 77))
	game := tickwire.NewGame("things")
	opts, tags := randomTags(rng)
	things := tickwire.Entity[thing](game, "thing", opts...)
	codec, err := wire.Compile[thing](tags...)
	roomtest.Must(t, err)
	config := tickwire.RoomConfig{TickRate: 30, SnapshotRate: 30 / (1 + rng.IntN(3)), Budget: rng.IntN(2) * 5000, FullState: rng.IntN(6) == 0}
	net := fmt.Sprintf("rtt=%dms,jitter=%dms,loss=%d%%,burst=%d,dup=3%%,reorder=5%%", 10+rng.IntN(250), rng.IntN(30), rng.IntN(15), 1+rng.IntN(3))
	m := roomtest.Serve(t, game, roomtest.NewRoom(t, game, config), sim.Config{Seed: seed, Net: netsim.MustParse(net)})
	players := []*roomtest.Player{m.Play(sim.ClientConfig{FrameRate: 30}), m.Play(sim.ClientConfig{FrameRate: 47})}
	shown := make([]map[tickwire.ID]bool, len(players))
	for i, p := range players {
		shown[i] = map[tickwire.ID]bool{}
		things.OnSpawn(p.Client, func(id tickwire.ID, _ thing) {
			roomtest.Equal(t, "spawned twice", shown[i][id], false)
			shown[i][id] = true
		})
		things.OnDespawn(p.Client, func(id tickwire.ID, _ thing) {
			roomtest.Equal(t, "despawned unseen", shown[i][id], true)
			delete(shown[i], id)
		})
	}
	var ids []tickwire.ID
	hidden := map[[2]uint64]bool{}
	things.Visible(m.Room, func(p *tickwire.Peer, id tickwire.ID, _ *thing) bool {
		return !hidden[[2]uint64{uint64(p.ID()), uint64(id)}]
	})
	churn := m.Room.Every(0, func() {
		for range 8 {
			ids = append(ids, 0)
			i, peer := rng.IntN(len(ids)), players[rng.IntN(2)].Peer()
			id, e := ids[i], things.Get(m.Room, ids[i])
			switch choice := rng.IntN(12); {
			case e == nil:
				ids[i] = things.Spawn(m.Room, thing{Other: ids[0]})
			case choice == 0:
				things.Despawn(m.Room, id)
			case choice == 1:
				m.Room.SetOwner(id, []*tickwire.Peer{peer, nil, nil}[rng.IntN(3)])
			case choice == 2:
				m.Room.SetControl(id, []*tickwire.Seat{peer.Seat(0), nil, nil}[rng.IntN(3)], m.Room.Tick()+rng.Uint64N(9))
			case choice == 3:
				hidden[[2]uint64{uint64(peer.ID()), uint64(id)}] = rng.IntN(2) == 0
			case choice == 4:
				e.Name, e.Parts = fmt.Sprint(rng.Uint32()), append(e.Parts[:len(e.Parts)%5], int16(rng.IntN(99)))
			default:
				e.At[rng.IntN(2)], e.Turn, e.Count = rng.Float32()*100, rng.Float64()*3, rng.Int32N(1000)
			}
			if ids = slices.DeleteFunc(ids, func(id tickwire.ID) bool { return things.Get(m.Room, id) == nil }); len(ids) > 60 {
				things.Despawn(m.Room, ids[0])
			}
		}
	})
	m.Run(8 * time.Second)
	churn.Stop()
	m.Run(6 * time.Second)
	for i, p := range players {
		drawn := maps.Collect(things.Render(p.Client))
		roomtest.Equal(t, "drawn against the events", len(drawn), len(shown[i]))
		for id, truth := range things.All(m.Room) {
			owned, controlled := m.Room.Owner(id) == p.Peer(), m.Room.Controller(id) == p.Peer().Seat(0)
			got, ok := drawn[id]
			delete(drawn, id)
			if roomtest.Equal(t, fmt.Sprint("entity ", id, " is drawn"), ok, owned || controlled || !hidden[[2]uint64{uint64(p.ID()), uint64(id)}]); !ok {
				continue
			}
			var want thing
			if codec.Copy(&want, truth); !owned && !controlled {
				codec.Quantize(&want)
			}
			if !owned && slices.ContainsFunc(codec.Schema().Cells(), func(c wire.Cell) bool { return c.Owner }) {
				want.Count = 0
			}
			if !owned && codec.Schema().Blobs()[0].Owner {
				want.Name = ""
			}
			roomtest.Equal(t, fmt.Sprint("differences of entity ", id), fmt.Sprint(codec.Diff(&got, &want, true)), "[]")
		}
		roomtest.Equal(t, "ghosts", len(drawn), 0)
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	g := roomtest.NewGunners()
	type spark struct {
		X, Y float32 `wire:"range=-2048..<2048,step=1/1024,pos"`
	}
	sparks := tickwire.Effect[spark](g.Game, "spark")
	score := tickwire.Single[uint32](g.Game, "score")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, in roomtest.Controls) {
		for _, other := range g.Players.All(s) {
			p.Y += (other.Y - p.Y) / 1000
		}
		if in.Fire {
			for _, seen := range g.Players.Seen(s) {
				sparks.Emit(s, spark{seen.X, seen.Y})
			}
			*score.Get(s)++
		}
	})
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{ViewRadius: 500})
	g.Players.Visible(m.Room, func(*tickwire.Peer, tickwire.ID, *roomtest.Walker) bool { return true })
	g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) { _ = g.Notes.Broadcast(m.Room, n) })
	drawn := 0
	for i := range 4 {
		p, frames := m.Add(sim.ClientConfig{}), 0
		p.Frame = func() {
			frames++
			g.Pad.Set(p.Client, roomtest.Controls{X: float32(frames/60%2*2 - 1), Y: float32((frames/45+i)%3 - 1), Fire: frames%20 == 0})
			if frames%30 == 0 {
				_ = g.Notes.Send(p.Client, roomtest.Note{N: 1})
			}
		}
		p.Draw = func() {
			for range g.Players.Render(p.Client) {
				drawn++
			}
			for range g.Pellets.Render(p.Client) {
				drawn++
			}
			drawn += int(score.Render(p.Client) % 2)
		}
	}
	m.Run(30 * time.Second)
	// A buffer grows when loss brings a new peak. The minute has 720 shots and 480 messages, so an
	// allocation for each of those, or for each lost packet, would be far over.
	roomtest.AtMost(t, "allocations in 3,600 ticks of a server and four clients", allocs.Count(t, func() { m.Run(time.Minute) }), 60)
	roomtest.AtLeast(t, "entities drawn", drawn, 50_000)
}
