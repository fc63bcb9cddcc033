package client_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

type stack struct {
	Name  string `wire:"max=32"`
	Count uint16 `wire:"range=0..999"`
}

type porter struct {
	X, Y  float32 `wire:"range=-2048..<2048,step=1/256,pos"`
	Slots []stack `wire:"max=40,owner"`
}

type trunk struct {
	Items map[uint16]stack `wire:"max=500"`
}

func newStack(random *rand.Rand) stack {
	metals, wares := []string{"iron", "copper", "silver", "oak"}, []string{"pickaxe", "sword", "plank", "lantern"}
	return stack{fmt.Sprint(metals[random.IntN(4)], " ", wares[random.IntN(4)], " ", random.IntN(100)), uint16(random.IntN(1000))}
}

// bytesOfMoves returns what a walking player is sent while some items move between its slots and a chest.
func bytesOfMoves(t *testing.T, net string, slots, moves int) float64 {
	game := tickwire.NewGame("store")
	pad := tickwire.Input[roomtest.Controls](game, "pad")
	porters, trunks := tickwire.Entity[porter](game, "porter"), tickwire.Entity[trunk](game, "trunk")
	tickwire.Control(porters, pad, func(s *tickwire.Step, p *porter, in roomtest.Controls) { p.X += in.X * s.Dt })
	m := roomtest.NewMatch(t, game, net, tickwire.RoomConfig{})
	random := rand.New(rand.NewPCG(1, 1))
	id := trunks.Spawn(m.Room, trunk{})
	for key := range uint16(300) {
		trunks.Get(m.Room, id).Items[key] = newStack(random)
	}
	p := m.Play(sim.ClientConfig{})
	own := porters.SpawnFor(p.Peer(), porter{Slots: make([]stack, slots)})
	for i := 0; i < slots; i += 2 {
		porters.Get(m.Room, own).Slots[i] = newStack(random)
	}
	pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(3 * time.Second)
	before := p.Stats().BytesReceived
	for i := range 40 {
		if i < moves {
			slot, items := &porters.Get(m.Room, own).Slots[random.IntN(slots)], trunks.Get(m.Room, id).Items
			if key := uint16(7 * i); *slot == (stack{}) {
				*slot = items[key]
				delete(items, key)
			} else {
				items[300+key], *slot = *slot, stack{}
			}
		}
		m.Run(500 * time.Millisecond)
	}
	m.Run(time.Second)
	drawn, _ := trunks.Drawn(p.Client, id)
	roomtest.Equal(t, "the chest is the server's", maps.Equal(drawn.Items, trunks.Get(m.Room, id).Items), true)
	roomtest.Equal(t, "the slots are the server's", slices.Equal(porters.Get(p.Client, own).Slots, porters.Get(m.Room, own).Slots), true)
	return float64(p.Stats().BytesReceived - before)
}

func TestAMovedItemCostsAboutItsOwnSize(t *testing.T) {
	for _, net := range []string{"rtt=120ms", roomtest.Reference, "mobile"} {
		each := (bytesOfMoves(t, net, 40, 40) - bytesOfMoves(t, net, 40, 0)) / 40
		t.Logf("%s: %.1f bytes", net, each)
		roomtest.AtMost(t, "bytes for a move at "+net, each, 60)
	}
}

type charm struct {
	Name  string
	Price string `wire:"owner"`
	Curse string `wire:"server"`
}

type pack struct {
	Worn   []charm
	Stored map[string][]charm
}

func TestHiddenFieldsOfElementsReachOnlyTheirAudience(t *testing.T) {
	game := tickwire.NewGame("charms")
	packs := tickwire.Entity[pack](game, "pack")
	m := roomtest.NewMatch(t, game, roomtest.Reference, tickwire.RoomConfig{})
	a, b := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	id := packs.SpawnOwned(a.Peer(), pack{Worn: []charm{{"ring", "9", "x"}}, Stored: map[string][]charm{"box": {{"pin", "2", "y"}}}})
	expect := func(owner, other *roomtest.Player, owners, others string) {
		t.Helper()
		m.Run(time.Second)
		roomtest.Equal(t, "the owner's", fmt.Sprintf("%q", *packs.Get(owner.Client, id)), owners)
		roomtest.Equal(t, "another's", fmt.Sprintf("%q", *packs.Get(other.Client, id)), others)
	}
	const bare = `{[{"ring" "" ""}] map["box":[{"pin" "" ""}]]}`
	expect(a, b, `{[{"ring" "9" ""}] map["box":[{"pin" "2" ""}]]}`, bare)
	packs.Get(m.Room, id).Stored["box"][0].Price = "3"
	m.Room.SetOwner(id, b.Peer())
	expect(b, a, `{[{"ring" "9" ""}] map["box":[{"pin" "3" ""}]]}`, bare)
}

func TestAHiddenFieldWithNoAudienceIsRefused(t *testing.T) {
	for want, declare := range map[string]func(*tickwire.Game){
		"Worn[owner] is tagged owner": func(g *tickwire.Game) { tickwire.Static[pack](g, "pack") },
		"an owner's write would lose": func(g *tickwire.Game) { tickwire.Entity[pack](g, "pack", tickwire.OwnerWritten()) },
	} {
		game := tickwire.NewGame("charms")
		declare(game)
		_, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
		roomtest.Mentions(t, err, want)
	}
}

func TestAChangeThroughAKeptMapIsFound(t *testing.T) {
	game := tickwire.NewGame("kept")
	packs := tickwire.Single[pack](game, "pack")
	m := roomtest.NewMatch(t, game, "rtt=0ms", tickwire.RoomConfig{})
	kept := packs.Get(m.Room).Stored
	p := m.Play(sim.ClientConfig{})
	for i, change := range []func(){
		func() { kept["box"] = []charm{{Name: "pin"}} },
		func() { kept["box"][0].Name = "pen" },
		func() { kept["bag"] = kept["box"]; delete(kept, "box") },
		func() { clear(kept) },
	} {
		change()
		m.Within(100*time.Millisecond, fmt.Sprint("change ", i), func() bool { return fmt.Sprint(packs.Get(p.Client).Stored) == fmt.Sprint(kept) })
		m.Run(time.Second)
	}
}

// A forager takes a kit from a static, and then changes it. So its slices are the static's, until it clones them.
type forager struct {
	Kits  map[uint8][]uint8
	Queue []uint32
}

type forage struct {
	Take, Use bool `wire:"pulse"`
}

type foragers struct {
	*tickwire.Game
	pad     *tickwire.InputType[forage]
	players *tickwire.EntityType[forager]
	kits    *tickwire.StaticType[forager]
	refuse  bool
}

func newForagers() *foragers {
	g := &foragers{Game: tickwire.NewGame("forage")}
	g.pad, g.players = tickwire.Input[forage](g.Game, "pad"), tickwire.Entity[forager](g.Game, "forager")
	g.kits = tickwire.Static[forager](g.Game, "kits")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, f *forager, in forage) {
		if in.Take && (s.Room() == nil || !g.refuse) {
			f.Kits[uint8(s.Tick%23)] = g.kits.Get(s).Kits[uint8(s.Tick%2)]
			f.Queue = append(f.Queue, uint32(s.Tick))
		}
		for key, kit := range tickwire.Sorted(f.Kits) {
			if in.Use {
				if f.Kits[key] = slices.Clone(kit[1:]); len(kit) == 1 {
					delete(f.Kits, key)
				}
				f.Queue = slices.Delete(f.Queue, len(f.Queue)/2, len(f.Queue)/2+len(f.Queue)%2)
				break
			}
		}
	})
	return g
}

func (g *foragers) room(t *testing.T, config tickwire.RoomConfig) *tickwire.Room {
	room := roomtest.NewRoom(t, g.Game, config)
	roomtest.Must(t, g.kits.Set(room, forager{Kits: map[uint8][]uint8{0: {1, 2}, 1: {3, 4, 5}}}))
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, forager{}) })
	return room
}

// mirror keeps a copy of each drawn forager by events alone, and checks it on each frame.
func (g *foragers) mirror(t *testing.T, p *roomtest.Player) (events *int) {
	events = new(int)
	copies := map[tickwire.ID]*forager{}
	g.players.OnSpawn(p.Client, func(id tickwire.ID, _ forager) { copies[id] = &forager{Kits: map[uint8][]uint8{}} })
	g.players.OnDespawn(p.Client, func(id tickwire.ID, _ forager) {
		roomtest.Equal(t, "what is left at a despawn", fmt.Sprint(*copies[id]), "{map[] []}")
	})
	tickwire.OnMapChange(p.Client, g.players, func(f *forager) map[uint8][]uint8 { return f.Kits },
		func(id tickwire.ID, c tickwire.Change[uint8, []uint8]) {
			old, had := copies[id].Kits[c.Key]
			roomtest.Equal(t, "the old entry", fmt.Sprintf("%d %t", c.Old, c.Kind != tickwire.Added), fmt.Sprintf("%d %t", old, had))
			if copies[id].Kits[c.Key] = c.New; c.Kind == tickwire.Removed {
				delete(copies[id].Kits, c.Key)
			}
			*events++
		})
	tickwire.OnSliceChange(p.Client, g.players, func(f *forager) []uint32 { return f.Queue },
		func(id tickwire.ID, c tickwire.Change[int, uint32]) {
			queue := &copies[id].Queue
			if c.Kind != tickwire.Added {
				*queue = slices.Delete(*queue, c.Key, c.Key+1)
			}
			if c.Kind != tickwire.Removed {
				*queue = slices.Insert(*queue, c.Key, c.New)
			}
		})
	p.Draw = func() {
		for id, drawn := range g.players.Render(p.Client) {
			if got, want := copies[id], drawn; !slices.Equal(got.Queue, want.Queue) || !maps.EqualFunc(got.Kits, want.Kits, bytes.Equal) {
				t.Fatalf("the events made %v, and %v is drawn", *got, want)
			}
		}
	}
	return events
}

func TestEditsArePredictedToldAndRecorded(t *testing.T) {
	var recording bytes.Buffer
	g := newForagers()
	m := roomtest.Serve(t, g.Game, g.room(t, tickwire.RoomConfig{Record: &recording}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=100ms")})
	a, b := m.Add(sim.ClientConfig{}), m.Add(sim.ClientConfig{})
	own, others := g.mirror(t, a), g.mirror(t, b)
	m.Run(3 * time.Second)
	random := rand.New(rand.NewPCG(2, 2))
	a.Frame = func() { g.pad.Set(a.Client, forage{Take: random.IntN(6) == 0, Use: random.IntN(6) == 0}) }
	m.Run(8 * time.Second)
	a.Frame = func() {}
	m.Run(time.Second)
	id, truth := g.players.Of(a.Peer())
	for _, p := range []*roomtest.Player{a, b} {
		drawn, _ := g.players.Drawn(p.Client, id)
		roomtest.Equal(t, "what is drawn", fmt.Sprint(drawn), fmt.Sprint(*truth))
		roomtest.Equal(t, "the static", fmt.Sprint(g.kits.Get(p.Client).Kits), "map[0:[1 2] 1:[3 4 5]]")
	}
	roomtest.Equal(t, "corrections", a.Stats().Corrections, 0)
	roomtest.AtLeast(t, "events", min(*own, *others), 80)
	a.Close()
	m.Run(time.Second)
	m.Room.Close("")
	m.Run(3 * time.Second)

	reader, err := replay.NewReader(&recording)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	roomtest.Must(t, playback.Verify(g.room(t, playback.Config())))
}

func TestARefusedEditIsUndone(t *testing.T) {
	g := newForagers()
	g.refuse = true
	m := roomtest.Serve(t, g.Game, g.room(t, tickwire.RoomConfig{}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=200ms")})
	p := m.Play(sim.ClientConfig{})
	var told []string
	tickwire.OnMapChange(p.Client, g.players, func(f *forager) map[uint8][]uint8 { return f.Kits },
		func(_ tickwire.ID, c tickwire.Change[uint8, []uint8]) { told = append(told, c.Kind.String()) })
	g.pad.Set(p.Client, forage{Take: true})
	m.Run(40 * time.Millisecond)
	roomtest.Equal(t, "at once", strings.Join(told, " "), "added")
	m.Run(time.Second)
	roomtest.Equal(t, "after a round trip", strings.Join(told, " "), "added removed")
}

func TestAStaticChangesByTheElement(t *testing.T) {
	game := tickwire.NewGame("shop")
	wares, orders := tickwire.Static[trunk](game, "wares"), tickwire.Command[trunk](game, "order")
	m := roomtest.NewMatch(t, game, "rtt=60ms", tickwire.RoomConfig{})
	random, stock := rand.New(rand.NewPCG(3, 3)), trunk{map[uint16]stack{}}
	for key := range uint16(300) {
		stock.Items[key] = newStack(random)
	}
	roomtest.Must(t, wares.Set(m.Room, stock))
	orders.Handle(m.Room, func(_ *tickwire.Peer, order trunk) {
		maps.Copy(stock.Items, order.Items)
		delete(stock.Items, 100)
		roomtest.Must(t, wares.Set(m.Room, stock))
	})
	p := m.Play(sim.ClientConfig{})
	var told []string
	tickwire.OnMapChange(p.Client, wares, func(w *trunk) map[uint16]stack { return w.Items },
		func(_ tickwire.ID, c tickwire.Change[uint16, stack]) { told = append(told, fmt.Sprint(c.Kind, c.Key)) })
	cost := func() uint64 {
		before := p.Stats().BytesReceived
		m.Run(time.Second)
		return p.Stats().BytesReceived - before
	}
	idle := cost()
	roomtest.Equal(t, "entries at first", len(told), 300)
	roomtest.Must(t, orders.Send(p.Client, trunk{map[uint16]stack{5: {"rope", 1}, 400: {"nail", 2}}}))
	roomtest.AtMost(t, "bytes for three edits", cost()-idle, 100)
	roomtest.Equal(t, "what was told", strings.Join(told[300:], ", "), "changed 5, removed 100, added 400")
	for _, p := range []*roomtest.Player{p, m.Play(sim.ClientConfig{})} {
		roomtest.Equal(t, "the wares are the server's", maps.Equal(wares.Get(p.Client).Items, stock.Items), true)
	}
}

func TestAMapOverItsTagsLosesNoEntry(t *testing.T) {
	type chest struct {
		Items map[uint8]uint8 `wire:"max=2"`
	}
	game := tickwire.NewGame("chests")
	chests := tickwire.Entity[chest](game, "chest", tickwire.OwnerWritten(), tickwire.Tag("Items[key]", "range=0..9"))
	var log bytes.Buffer
	m := roomtest.NewMatch(t, game, "rtt=60ms", tickwire.RoomConfig{Log: logTo(&log)})
	p := m.Play(sim.ClientConfig{})
	id := chests.SpawnOwned(p.Peer(), chest{map[uint8]uint8{8: 1, 9: 1}})
	m.Run(time.Second)
	items := chests.Get(m.Room, id).Items
	items[1], items[2], items[77] = 1, 1, 1
	m.Run(time.Second)
	shows(t, "the server's", chests.Get(m.Room, id).Items, "map[1:1 2:1 8:1 9:1 77:1]")
	drawn, _ := chests.Drawn(p.Client, id)
	shows(t, "the client's", drawn.Items, "map[1:1 2:1 8:1 9:1]")
	roomtest.Mentions(t, &log, "field Items has 5 entries, and its max tag allows 2", "its entry cannot be sent")
	fails(t, chests.Write(p.Client, id, chest{map[uint8]uint8{1: 1, 2: 1, 3: 1}}), tickwire.ErrTooLarge, "field Items")
	roomtest.Must(t, chests.Write(p.Client, id, chest{map[uint8]uint8{1: 5, 2: 5}}))
	m.Run(time.Second)
	shows(t, "after a write", chests.Get(m.Room, id).Items, "map[1:5 2:5]")
}
