package client_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

// builds is a server's game and a client's, which declare the same names with other Go types.
type builds struct {
	*roomtest.Match
	server, client       *tickwire.Game
	serverLog, clientLog bytes.Buffer
}

func newBuilds() *builds {
	return &builds{server: tickwire.NewGame("patched"), client: tickwire.NewGame("patched")}
}

func logTo(w io.Writer) *slog.Logger { return slog.New(slog.NewTextHandler(w, nil)) }

func (b *builds) start(t *testing.T, net string) {
	b.Match = roomtest.NewMatch(t, b.server, net, tickwire.RoomConfig{Log: logTo(&b.serverLog)})
}

func (b *builds) add(config tickwire.ClientConfig) *roomtest.Player {
	config.Log = logTo(&b.clientLog)
	return b.AddWith(b.client, config, sim.ClientConfig{})
}

func (b *builds) play() *roomtest.Player {
	p := b.add(tickwire.ClientConfig{})
	p.AwaitPlaying()
	b.Run(2 * time.Second)
	return p
}

func shows(t *testing.T, what string, got any, want string) {
	t.Helper()
	roomtest.Equal(t, what, fmt.Sprintf("%+v", got), want)
}

func fails(t *testing.T, err, want error, field string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), field) {
		t.Errorf("got the error %v, want %v naming %s", err, want, field)
	}
}

type oldItem struct {
	Kind, Count uint8
}

type newItem struct {
	Wear  float32 `wire:"range=0..1,step=1/8,default=1"`
	Count uint16
	Kind  uint8
}

type oldHero struct {
	Pos    struct{ X, Y float32 } `wire:"range=0..100,step=1/4,pos"`
	Armour int8                   `wire:"default=-3"`
	Weapon uint8                  `wire:"range=0..3"`
	Items  []oldItem              `wire:"max=3"`
	Title  string                 `wire:"default=rookie"`
	Gold   uint32
	Ammo   uint8
}

type newHero struct {
	Items  []newItem                 `wire:"max=9"`
	Ammo   uint8                     `wire:"owner"`
	Weapon uint16                    `wire:"range=1..500"`
	Pos    struct{ Z, Y, X float64 } `wire:"range=0..500,step=1/64,pos"`
	Gold   uint32                    `wire:"server"`
	Grudge string                    `wire:"server"`
}

func sampleHero() (h newHero) {
	h = newHero{Ammo: 5, Weapon: 7, Gold: 99, Grudge: "none", Items: []newItem{{0.5, 2, 1}, {0, 300, 2}, {1, 1, 3}, {1, 1, 4}}}
	h.Pos.X, h.Pos.Y, h.Pos.Z = 300.015625, 2, 3
	return h
}

func TestStateOfAnotherBuildArrivesByName(t *testing.T) {
	b := newBuilds()
	heroes, oldHeroes := tickwire.Entity[newHero](b.server, "hero"), tickwire.Entity[oldHero](b.client, "hero")
	boss, oldBoss := tickwire.Single[newHero](b.server, "boss"), tickwire.Single[oldHero](b.client, "boss")
	statue := tickwire.Static[newHero](b.server, "statue", tickwire.Tag("Ammo", "-"))
	oldStatue := tickwire.Static[oldHero](b.client, "statue")
	b.start(t, roomtest.Reference)
	id := heroes.Spawn(b.Room, sampleHero())
	*boss.Get(b.Room) = sampleHero()
	roomtest.Must(t, statue.Set(b.Room, sampleHero()))
	p := b.play()

	const want = "{Pos:{X:300.01562 Y:2} Armour:-3 Weapon:3 Items:[{Kind:1 Count:2} {Kind:2 Count:255} {Kind:3 Count:1}] Title:rookie Gold:0 Ammo:0}"
	drawn, _ := oldHeroes.Drawn(p.Client, id)
	shows(t, "the entity", drawn, want)
	shows(t, "the single", oldBoss.Render(p.Client), want)
	shows(t, "the static", *oldStatue.Get(p.Client), want)

	changes := 0
	oldHeroes.OnChange(p.Client, func(tickwire.ID, oldHero) { changes++ })
	heroes.Get(b.Room, id).Items[0].Wear = 0
	b.Run(time.Second)
	roomtest.Equal(t, "changes after one to a field that the client lacks", changes, 0)
	heroes.Get(b.Room, id).Items[0].Kind = 9
	b.Room.SetOwner(id, p.Peer())
	b.Run(time.Second)
	drawn, _ = oldHeroes.Drawn(p.Client, id)
	shows(t, "the owner's ammunition and first item", []any{drawn.Ammo, drawn.Items[0]}, "[5 {Kind:9 Count:2}]")

	b.AddWith(b.client, tickwire.ClientConfig{}, sim.ClientConfig{}).AwaitPlaying()
	for side, log := range map[string]string{"server": b.serverLog.String(), "client": b.clientLog.String()} {
		for _, text := range []string{"the client lacks Items[].Wear", "the server lacks Armour", "Weapon is uint16 range=1..500 on the server and uint8 range=0..3 on the client"} {
			roomtest.Equal(t, side+" on three types: "+text, strings.Count(log, text), 3)
		}
	}
	roomtest.Equal(t, "warnings of the clamped weapon", strings.Count(b.clientLog.String(), "type=hero field=Weapon"), 1)

	tool := b.Attach(tickwire.DebugQuery{Peer: p.ID()})
	b.Run(time.Second)
	roomtest.Mentions(t, tool.Reports[len(tool.Reports)-1].Peers[0].Differences, `entity "hero"`, "the client lacks Pos.Z")
}

// traffic plays a hero's first seconds, and returns all the messages that the client was sent.
func traffic[T any](t *testing.T, hero T) (messages string, stats tickwire.ClientStats, logs string) {
	b := newBuilds()
	heroes := tickwire.Entity[T](b.server, "hero")
	tickwire.Entity[oldItem](b.client, "hero")
	b.start(t, "rtt=40ms")
	b.Room.OnJoin(func(p *tickwire.Peer) { heroes.SpawnFor(p, hero) })
	p := b.add(tickwire.ClientConfig{})
	roomtest.TapMessages(p.Client, func(body []byte) { messages += fmt.Sprintf("%x ", body) })
	b.Run(2 * time.Second)
	roomtest.Equal(t, "status", p.Status(), tickwire.Playing)
	return messages, p.Stats(), b.clientLog.String()
}

func TestAServerFieldLeavesNoTrace(t *testing.T) {
	type secretive struct {
		Secret      []string `wire:"server"`
		Kind, Count uint8
		Luck        float32 `wire:"server,default=2"`
	}
	plain, plainStats, _ := traffic(t, oldItem{1, 2})
	hiding, hidingStats, log := traffic(t, secretive{[]string{"x"}, 1, 2, 3})
	roomtest.Equal(t, "messages", hiding, plain)
	roomtest.Equal(t, "figures", hidingStats, plainStats)
	roomtest.Equal(t, "the client's log", log, "")

	// Nor does one show when the builds differ anyway, or when the client knows its name.
	type open struct {
		Kind uint16
		Bag  []struct{ N uint8 }
	}
	type closed struct {
		Kind  uint16
		Count uint8 `wire:"server"`
		Bag   []struct{ N uint8 }
	}
	plain, plainStats, _ = traffic(t, open{Kind: 1})
	hiding, hidingStats, _ = traffic(t, closed{Kind: 1, Count: 2})
	roomtest.Equal(t, "messages to another build", hiding, plain)
	roomtest.Equal(t, "figures of another build", hidingStats, plainStats)
}

func refusal[S, C any](t *testing.T, text string, options ...tickwire.Option) {
	t.Helper()
	b := newBuilds()
	tickwire.Entity[S](b.server, "thing", options...)
	tickwire.Entity[C](b.client, "thing")
	b.start(t, "rtt=40ms")
	for range 2 {
		b.add(tickwire.ClientConfig{}).ExpectRefusal(tickwire.ErrVersionMismatch, text)
	}
	roomtest.Equal(t, "the server's lines with "+text, strings.Count(b.serverLog.String(), text), 1)
}

func TestADifferenceThatCannotBeBridgedIsRefused(t *testing.T) {
	refusal[struct{ A, Health float32 }, struct {
		A      float32
		Health uint8
	}](t, "field Health (float) of the server has changed kind to field Health (integer)")
	refusal[struct{ Kind, Amount uint8 }, oldItem](t, "field Amount (integer) of the server looks renamed to field Count")
	type loose struct {
		X, Y float32 `wire:"pos"`
		Boat tickwire.ID
	}
	type attached struct {
		X, Y float32     `wire:"pos"`
		Boat tickwire.ID `wire:"parent"`
	}
	refusal[attached, loose](t, "only one of them has field Boat as its parent")
	refusal[attached, struct{ X, Y float32 }](t, "field X is relative to the server's parent field Boat")
	refusal[oldItem, oldItem](t, "only one of them declares it Predicted", tickwire.Predicted())
	refusal[struct{ Kind, Count uint8 }, struct {
		Kind, Count uint8
		Map         [8000]uint16
	}](t, "too many fields")
	refusal[struct{ Map [50000]uint16 }, oldItem](t, "too many fields")
}

type oldPad struct {
	Sprint bool    `wire:"button"`
	X      float32 `wire:"range=-2..2,step=1/100"`
	Jump   bool    `wire:"pulse"`
}

type newPad struct {
	Jump bool    `wire:"pulse"`
	X    float64 `wire:"range=-1..1,step=1/8"`
	Gear uint8   `wire:"range=0..9,default=2"`
}

type oldRunner struct {
	X, Y    float32 `wire:"range=0..10,step=1/2,pos"`
	Stamina float32
	Trail   []uint8
	Jumps   uint8
}

type newRunner struct {
	Jumps uint32
	X, Y  float32 `wire:"range=0..40,step=1/256,pos"`
	Gear  uint8
}

func declareRunners(game *tickwire.Game) *tickwire.EntityType[newRunner] {
	runners := tickwire.Entity[newRunner](game, "runner")
	tickwire.Control(runners, tickwire.Input[newPad](game, "pad"), func(s *tickwire.Step, r *newRunner, in newPad) {
		r.X += float32(in.X) * 6 * s.Dt
		r.Gear = in.Gear
		if in.Jump {
			r.Jumps++
		}
	})
	return runners
}

// The old client's stick has other steps and ends, its world is smaller, and its rule uses
// three fields that the server has lost.
func TestAnOldClientPredictsWithoutCorrections(t *testing.T) {
	b := newBuilds()
	runners := declareRunners(b.server)
	oldRunners, pad := tickwire.Entity[oldRunner](b.client, "runner"), tickwire.Input[oldPad](b.client, "pad")
	tickwire.Control(oldRunners, pad, func(s *tickwire.Step, r *oldRunner, in oldPad) {
		if in.Sprint {
			in.X *= 2
		}
		r.X += in.X * 6 * s.Dt
		r.Stamina += s.Dt
		r.Trail = append(r.Trail, 1)
		if in.Jump {
			r.Jumps++
		}
	})
	var recording bytes.Buffer
	serve := func(room *tickwire.Room) {
		room.OnJoin(func(p *tickwire.Peer) { runners.SpawnFor(p, newRunner{}) })
	}
	b.Match = roomtest.NewMatch(t, b.server, "rtt=120ms", tickwire.RoomConfig{Record: &recording})
	serve(b.Room)
	p := b.play()
	b.Play(sim.ClientConfig{})
	for _, x := range []float32{0.33, 0.71, 1.9, 1.9, 1.9, 1.9, 1.9, 1.9, 1.9, -0.47, 0} {
		pad.Set(p.Client, oldPad{X: x, Sprint: true, Jump: true})
		b.Run(time.Second)
	}
	_, truth := runners.Of(p.Peer())
	_, drawn, _ := oldRunners.Mine(p.Client)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	roomtest.Equal(t, "the place that is drawn", drawn.X, truth.X)
	roomtest.AtLeast(t, "the place", truth.X, 36)
	roomtest.Equal(t, "jumps", truth.Jumps, 11)
	roomtest.Equal(t, "the gear that the client lacks", truth.Gear, 2)

	b.Room.Close("")
	b.Run(15 * time.Second)
	file, err := replay.NewReader(&recording)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(file)
	roomtest.Must(t, err)
	again := roomtest.NewRoom(t, b.server, playback.Config())
	serve(again)
	for err == nil {
		err = playback.Step(again)
	}
	roomtest.Equal(t, "the playback of a room with both builds", err, io.EOF)
	roomtest.Equal(t, "its hash", again.Hash(), b.Room.Hash())
}

type oldOrder struct {
	Item   uint16
	Note   string `wire:"max=2000"`
	Urgent bool   `wire:"default=true"`
	Price  uint8
	Volume float32 `wire:"range=0..1"`
}

type newOrder struct {
	Volume float64 `wire:"range=0..2,step=1/4"`
	Price  int32
	Note   string
	Item   uint16 `wire:"range=0..99"`
	Count  uint8  `wire:"default=1"`
}

func TestMessagesCrossBetweenBuilds(t *testing.T) {
	b := newBuilds()
	orders, oldOrders := tickwire.Command[newOrder](b.server, "order"), tickwire.Command[oldOrder](b.client, "order")
	quotes, oldQuotes := tickwire.Request[newOrder, newOrder](b.server, "quote"), tickwire.Request[oldOrder, oldOrder](b.client, "quote")
	login, oldLogin := tickwire.Join[newOrder, newOrder](b.server, "login"), tickwire.Join[oldOrder, oldOrder](b.client, "login")
	bells, oldBells := tickwire.Effect[newOrder](b.server, "bell"), tickwire.Effect[oldOrder](b.client, "bell")
	b.start(t, roomtest.Reference)
	var onServer []newOrder
	var onClient []oldOrder
	echo := func(_ *tickwire.Peer, o newOrder) (newOrder, error) {
		onServer = append(onServer, o)
		o.Price *= 2
		return o, nil
	}
	login.Handle(b.Room, echo)
	quotes.Handle(b.Room, echo)
	orders.Handle(b.Room, func(_ *tickwire.Peer, o newOrder) { onServer = append(onServer, o) })

	order := oldOrder{Item: 7, Note: "hi", Price: 100, Volume: 0.7}
	p := b.add(tickwire.ClientConfig{Join: oldLogin.Ask(order)})
	p.AwaitPlaying()
	onClient = append(onClient, oldLogin.Welcome(p.Client))
	receive := func(o oldOrder) { onClient = append(onClient, o) }
	oldOrders.Receive(p.Client, receive)
	oldBells.Receive(p.Client, receive)
	roomtest.Must(t, oldOrders.Send(p.Client, order))
	oldQuotes.Call(p.Client, order, func(o oldOrder, err error) { roomtest.Must(t, err); receive(o) })
	answer := newOrder{Volume: 0.75, Price: 200, Note: "hi", Item: 7, Count: 5}
	b.OnNextTick(func() { roomtest.Must(t, orders.SendTo(p.Peer(), answer)); bells.Emit(b.Room, answer) })
	b.Run(2 * time.Second)
	shows(t, "on the server", onServer, "["+strings.TrimSpace(strings.Repeat("{Volume:0.75 Price:100 Note:hi Item:7 Count:1} ", 3))+"]")
	shows(t, "on the client", onClient, "["+strings.TrimSpace(strings.Repeat("{Item:7 Note:hi Urgent:true Price:200 Volume:0.75} ", 4))+"]")

	// Each way, a value that the receiver has no room for is refused by name, and nothing arrives.
	onServer, onClient = nil, nil
	fails(t, oldOrders.Send(p.Client, oldOrder{Item: 100}), tickwire.ErrOutOfRange, "field Item")
	fails(t, oldOrders.Send(p.Client, oldOrder{Note: strings.Repeat("x", 1025)}), tickwire.ErrTooLarge, "field Note")
	fails(t, orders.SendTo(p.Peer(), newOrder{Price: -1}), tickwire.ErrOutOfRange, "field Price")
	fails(t, orders.Broadcast(b.Room, newOrder{Volume: 1.25}), tickwire.ErrOutOfRange, "field Volume")
	fails(t, orders.SendTo(p.Peer(), newOrder{Note: strings.Repeat("x", 2001)}), tickwire.ErrTooLarge, "field Note")
	var failures []error
	for _, o := range []oldOrder{{Item: 100}, {Price: 128}} {
		oldQuotes.Call(p.Client, o, func(_ oldOrder, err error) { failures = append(failures, err) })
	}
	b.OnNextTick(func() { bells.Emit(b.Room, newOrder{Price: 256}) })
	b.Run(2 * time.Second)
	fails(t, failures[0], tickwire.ErrOutOfRange, "field Item")
	fails(t, failures[1], tickwire.ErrOutOfRange, "field Price")
	roomtest.Equal(t, "what reached the server: the question whose answer did not fit", len(onServer), 1)
	roomtest.Equal(t, "what reached the client", len(onClient), 0)
	roomtest.Equal(t, "effects dropped", p.Stats().EffectsDropped, 1)
	roomtest.Mentions(t, b.clientLog.String(), "type=bell field=Price")
	roomtest.Equal(t, "malformed", p.Stats().Malformed+b.Room.Stats().Malformed, 0)
	b.add(tickwire.ClientConfig{Join: oldLogin.Ask(oldOrder{Item: 100})}).ExpectRefusal(tickwire.ErrVersionMismatch, "field Item")
	b.add(tickwire.ClientConfig{Join: oldLogin.Ask(oldOrder{Price: 128})}).ExpectRefusal(tickwire.ErrVersionMismatch, "field Price")

	onServer = nil
	b.play()
	shows(t, "a join that says nothing", onServer, "[{Volume:0 Price:0 Note: Item:0 Count:1}]")
}

func TestAPredictedEffectOfAnotherBuildShowsOnce(t *testing.T) {
	type oldBang struct {
		Muffled bool
		Loud    float32 `wire:"range=0..1,step=1/10"`
	}
	type newBang struct {
		Loud float32 `wire:"range=0..1,step=1/4"`
		Kind uint8
	}
	b := newBuilds()
	guns, bangs := tickwire.Entity[uint8](b.server, "gun"), tickwire.Effect[newBang](b.server, "bang")
	tickwire.Control(guns, tickwire.Input[oldPad](b.server, "pad"), func(s *tickwire.Step, _ *uint8, in oldPad) {
		if in.Jump {
			bangs.Emit(s, newBang{0.6, 3})
		}
	})
	pad, oldBangs := tickwire.Input[oldPad](b.client, "pad"), tickwire.Effect[oldBang](b.client, "bang")
	tickwire.Control(tickwire.Entity[uint8](b.client, "gun"), pad, func(s *tickwire.Step, _ *uint8, in oldPad) {
		if in.Jump {
			oldBangs.Emit(s, oldBang{true, 0.6})
		}
	})
	b.start(t, "rtt=100ms")
	b.Room.OnJoin(func(p *tickwire.Peer) { guns.SpawnFor(p, 0) })
	p := b.play()
	var heard []oldBang
	oldBangs.Receive(p.Client, func(bang oldBang) { heard = append(heard, bang) })
	pad.Set(p.Client, oldPad{Jump: true})
	b.Run(2 * time.Second)
	shows(t, "heard", heard, "[{Muffled:true Loud:0.6}]")
}

func TestAnOldClientsWriteKeepsWhatItLacks(t *testing.T) {
	b := newBuilds()
	heroes := tickwire.Entity[newHero](b.server, "hero", tickwire.OwnerWritten())
	oldHeroes := tickwire.Entity[oldHero](b.client, "hero", tickwire.OwnerWritten())
	b.start(t, roomtest.Reference)
	p := b.play()
	id := heroes.SpawnOwned(p.Peer(), sampleHero())
	b.Run(time.Second)
	write := func(edit func(*oldHero)) newHero {
		t.Helper()
		_, h, _ := oldHeroes.Mine(p.Client)
		h.Items = append([]oldItem(nil), h.Items...)
		edit(&h)
		roomtest.Must(t, oldHeroes.Write(p.Client, id, h))
		b.Run(time.Second)
		return *heroes.Get(b.Room, id)
	}

	got := write(func(h *oldHero) { h.Pos.X += 1.0 / 64; h.Ammo, h.Gold, h.Title = 4, 1, "boss" })
	want := sampleHero()
	want.Pos.X, want.Ammo = want.Pos.X+1.0/64, 4
	shows(t, "after a move", got, fmt.Sprintf("%+v", want))
	_, both, _ := oldHeroes.Mine(p.Client)
	swapped := []oldItem{both.Items[1], both.Items[0], both.Items[2]}
	both.Items = slices.Clone(swapped)
	both.Items[1].Count++
	fails(t, oldHeroes.Write(p.Client, id, both), tickwire.ErrVersionMismatch, "field Items")
	both.Items = swapped
	roomtest.Must(t, oldHeroes.Write(p.Client, id, both))
	got = write(func(h *oldHero) { h.Items[1].Count++ }) // on the same frame
	shows(t, "after a swap and a change", got.Items, "[{Wear:0 Count:300 Kind:2} {Wear:0.5 Count:3 Kind:1} {Wear:1 Count:1 Kind:3} {Wear:1 Count:1 Kind:4}]")
	got = write(func(h *oldHero) { h.Items = h.Items[1:2] })
	shows(t, "after two removals", got.Items, "[{Wear:0.5 Count:3 Kind:1} {Wear:1 Count:1 Kind:4}]")
	got = write(func(h *oldHero) { h.Items = append([]oldItem{{8, 8}}, h.Items...) })
	shows(t, "after an insert", got.Items, "[{Wear:1 Count:8 Kind:8} {Wear:0.5 Count:3 Kind:1} {Wear:1 Count:1 Kind:4}]")

	b.Room.SetTimeScale(0)
	b.Run(time.Second)
	heroes.Get(b.Room, id).Weapon = 1
	b.Run(time.Second)
	write(func(h *oldHero) { h.Weapon++ })
	b.Room.SetTimeScale(1)
	b.Run(2 * time.Second)
	roomtest.Equal(t, "after a write from a change in a pause", heroes.Get(b.Room, id).Weapon, 2)

	// The server overrules by its own numbers for the fields.
	heroes.Check(b.Room, func(_ *tickwire.Peer, _ tickwire.ID, _ newHero, next *newHero) bool {
		next.Ammo = min(next.Ammo, 6)
		return true
	})
	p.Frame = func() {
		_, h, _ := oldHeroes.Mine(p.Client)
		h.Ammo++
		roomtest.Must(t, oldHeroes.Write(p.Client, id, h))
	}
	b.Run(3 * time.Second)
	_, h, _ := oldHeroes.Mine(p.Client)
	roomtest.AtMost(t, "ammunition that keeps being overruled", h.Ammo, 40)
	roomtest.Equal(t, "malformed", p.Stats().Malformed+b.Room.Stats().Malformed, 0)
}

func TestMapsAndHiddenElementFieldsCrossBetweenBuilds(t *testing.T) {
	type ware struct {
		Wear  uint8
		Count uint16
		Kind  uint8
		Curse bool
	}
	type newStall struct {
		Wares map[uint16]ware
		Queue []ware
	}
	type oldStall struct {
		Queue []oldItem
		Wares map[uint8]oldItem
	}
	b := newBuilds()
	stalls := tickwire.Entity[newStall](b.server, "stall",
		tickwire.Tag("Wares[].Count", "owner"), tickwire.Tag("Queue[].Count", "owner"), tickwire.Tag("Wares[].Curse", "server"))
	oldStalls := tickwire.Entity[oldStall](b.client, "stall")
	carts := tickwire.Entity[newStall](b.server, "cart", tickwire.OwnerWritten())
	oldCarts := tickwire.Entity[oldStall](b.client, "cart", tickwire.OwnerWritten())
	b.start(t, roomtest.Reference)
	owner, other := b.play(), b.play()
	stall := newStall{Wares: map[uint16]ware{}, Queue: []ware{{1, 2, 3, false}, {4, 5, 6, true}}}
	for key := range uint16(300) { // so many that they travel as patches
		stall.Wares[key] = ware{9, key % 7, uint8(key), true}
	}
	id, cart := stalls.SpawnOwned(owner.Peer(), stall), carts.SpawnOwned(owner.Peer(), stall)
	b.Run(2 * time.Second)
	stalls.Get(b.Room, id).Wares[5] = ware{8, 50, 55, true}
	b.Run(2 * time.Second)
	mine, _ := oldStalls.Drawn(owner.Client, id)
	theirs, _ := oldStalls.Drawn(other.Client, id)
	shows(t, "for the owner", []any{len(mine.Wares), mine.Wares[5], mine.Queue}, "[256 {Kind:55 Count:50} [{Kind:3 Count:2} {Kind:6 Count:5}]]")
	shows(t, "for another", []any{len(theirs.Wares), theirs.Wares[5], theirs.Queue}, "[256 {Kind:55 Count:0} [{Kind:3 Count:0} {Kind:6 Count:0}]]")

	mine, _ = oldCarts.Drawn(owner.Client, cart)
	next := oldStall{Wares: maps.Clone(mine.Wares), Queue: []oldItem{mine.Queue[1], mine.Queue[0]}}
	next.Wares[5] = oldItem{55, 49}
	delete(next.Wares, 6)
	roomtest.Must(t, oldCarts.Write(owner.Client, cart, next))
	b.Run(3 * time.Second)
	got := carts.Get(b.Room, cart)
	roomtest.Equal(t, "after a write", fmt.Sprint(len(got.Wares), got.Wares[5], got.Wares[299], got.Queue), "299 {9 49 55 true} {9 5 43 true} [{4 5 6 true} {1 2 3 false}]")
}

func TestTilesCrossBetweenBuilds(t *testing.T) {
	type oldTile struct {
		Kind  uint8
		Solid bool `wire:"default=true"`
	}
	type newTile struct {
		Damp float32 `wire:"range=0..1,step=1/4"`
		Kind uint16
	}
	type secretTile struct {
		Ore   uint32 `wire:"server"`
		Kind  uint8
		Solid bool
	}
	b := newBuilds()
	tiles, oldTiles := tickwire.Grid[newTile](b.server, "tiles", 64, 64), tickwire.Grid[oldTile](b.client, "tiles", 64, 64)
	hills, oldHills := tickwire.Grid[newTile](b.server, "hills", 64, 64), tickwire.Grid[oldTile](b.client, "hills", 64, 64)
	mines, oldMines := tickwire.Grid[secretTile](b.server, "mines", 64, 64), tickwire.Grid[oldTile](b.client, "mines", 64, 64)
	hills.Generate(func(_ uint64, x, _ int) newTile { return newTile{0.5, uint16(x)} })
	oldHills.Generate(func(_ uint64, x, _ int) oldTile { return oldTile{Kind: uint8(x)} })
	mines.Generate(func(_ uint64, x, y int) secretTile { return secretTile{uint32(y), uint8(x / 2), true} })
	oldMines.Generate(func(_ uint64, x, _ int) oldTile { return oldTile{uint8(x / 2), true} })
	b.start(t, roomtest.Reference)
	tiles.Set(b.Room, 1, 1, newTile{1, 7})
	p := b.play()
	b.OnNextTick(func() { tiles.Set(b.Room, 2, 1, newTile{0, 300}) })
	b.Run(2 * time.Second)
	got := []oldTile{oldTiles.Render(p.Client, 0, 1), oldTiles.Render(p.Client, 1, 1), oldTiles.Render(p.Client, 2, 1), oldHills.Render(p.Client, 9, 9), oldMines.Render(p.Client, 9, 9)}
	roomtest.Equal(t, "tiles", fmt.Sprint(got), "[{0 true} {7 true} {255 true} {9 true} {4 true}]")
	roomtest.Equal(t, "a server field makes a download", strings.Contains(b.clientLog.String(), "mines"), false)

	wider := newBuilds()
	tickwire.Grid[oldTile](wider.server, "tiles", 128, 64)
	tickwire.Grid[oldTile](wider.client, "tiles", 64, 64)
	wider.start(t, "rtt=40ms")
	wider.add(tickwire.ClientConfig{}).ExpectRefusal(tickwire.ErrVersionMismatch, "its size")
}

func TestAWriteThatUnseenPartsMakeTooLongIsRefused(t *testing.T) {
	b := newBuilds()
	lists := tickwire.Entity[[]newItem](b.server, "list", tickwire.OwnerWritten())
	oldLists := tickwire.Entity[[]oldItem](b.client, "list", tickwire.OwnerWritten(), tickwire.Tag("", "max=2"))
	b.start(t, "rtt=100ms")
	p := b.play()
	id := lists.SpawnOwned(p.Peer(), make([]newItem, 3))
	b.Run(time.Second)
	*lists.Get(b.Room, id) = make([]newItem, 1100)
	roomtest.Must(t, oldLists.Write(p.Client, id, []oldItem{{1, 1}, {2, 2}})) // it crosses that change
	b.Run(2 * time.Second)
	fails(t, oldLists.Write(p.Client, id, []oldItem{{3, 3}, {4, 4}}), tickwire.ErrTooLarge, "field Value")
	roomtest.Equal(t, "the server's length", len(*lists.Get(b.Room, id)), 1100)
	roomtest.Equal(t, "malformed", b.Room.Stats().Malformed, 0)
}

// Once the server has the removal, the fourth item comes into the client's view. Its later
// writes are of a list without that, and must not be taken to remove it.
func TestARunOfWritesKeepsWhatComesIntoViewMeanwhile(t *testing.T) {
	b := newBuilds()
	heroes := tickwire.Entity[newHero](b.server, "hero", tickwire.OwnerWritten())
	oldHeroes := tickwire.Entity[oldHero](b.client, "hero", tickwire.OwnerWritten())
	b.start(t, "rtt=100ms")
	p := b.play()
	id := heroes.SpawnOwned(p.Peer(), sampleHero())
	b.Run(time.Second)
	for count := range uint8(30) {
		_, h, _ := oldHeroes.Mine(p.Client)
		if count == 0 {
			h.Items = h.Items[:2]
			roomtest.Must(t, oldHeroes.Write(p.Client, id, h))
		}
		h.Items = []oldItem{{1, count}, h.Items[1]}
		roomtest.Must(t, oldHeroes.Write(p.Client, id, h))
		b.Run(20 * time.Millisecond)
	}
	b.Run(time.Second)
	shows(t, "items", heroes.Get(b.Room, id).Items, "[{Wear:0.5 Count:29 Kind:1} {Wear:0 Count:300 Kind:2} {Wear:1 Count:1 Kind:4}]")
}
