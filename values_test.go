package tickwire_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type journal struct {
	Entries []uint32
	Text    string
	Pages   [][]byte
	Seal    seal
}

func longJournal(n int) journal {
	return journal{make([]uint32, n), strings.Repeat("x", n), [][]byte{make([]byte, n)}, seal{uint16(n)}}
}

func (j journal) lengths() (lengths [4]int) {
	if len(j.Pages) > 0 {
		lengths = [4]int{len(j.Entries), len(j.Text), len(j.Pages[0]), int(j.Seal.size)}
	}
	return lengths
}

func TestStateWithNoMaxIsNeverCut(t *testing.T) {
	game := tickwire.NewGame("journals")
	hidden := tickwire.Single[journal](game, "hidden", tickwire.ServerOnly())
	shared := tickwire.Entity[journal](game, "shared")
	m := newMatch(t, game, "rtt=0ms", tickwire.RoomConfig{})
	id := shared.Spawn(m.room, longJournal(0))
	*hidden.Get(m.room) = longJournal(0)
	m.room.OnTick(func(*tickwire.Step) {
		for _, j := range []*journal{hidden.Get(m.room), shared.Get(m.room, id)} {
			for i := 0; i < 100 && m.room.Tick() <= 18; i++ {
				j.Entries, j.Pages[0] = append(j.Entries, 1), append(j.Pages[0], 1)
				j.Text += "x"
				j.Seal.size++
			}
		}
	})
	m.Run(second)
	equal(t, "ServerOnly", hidden.Get(m.room).lengths(), longJournal(1800).lengths())
	equal(t, "shared", shared.Get(m.room, id).lengths(), longJournal(1800).lengths())
	equal(t, "clamped", m.room.Stats().Clamped, 0)
}

func TestWhatTheServerSendsNeedsNoMax(t *testing.T) {
	g := newWalkers()
	login := tickwire.Join[uint8, journal](g.Game, "login")
	level := tickwire.Static[journal](g.Game, "level")
	tell := tickwire.Command[journal](g.Game, "tell")
	ask := tickwire.Request[uint8, journal](g.Game, "ask")
	flash := tickwire.Effect[journal](g.Game, "flash")
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{})
	long, got := longJournal(1100), map[string]journal{}
	answer := func(*tickwire.Peer, uint8) (journal, error) { return long, nil }
	login.Handle(m.room, answer)
	ask.Handle(m.room, answer)
	must(t, level.Set(m.room, long))

	p := m.play(sim.ClientConfig{})
	got["welcome"], got["static"] = login.Welcome(p.Client), *level.Get(p.Client)
	tell.Receive(p.Client, func(j journal) { got["command"] = j })
	flash.Receive(p.Client, func(j journal) { got["effect"] = j })
	ask.Call(p.Client, 0, func(j journal, _ error) { got["reply"] = j })
	must(t, tell.Broadcast(m.room, long))
	m.onNextTick(func() { flash.Emit(m.room, long) })
	m.Run(2 * second)
	for _, kind := range []string{"welcome", "static", "command", "effect", "reply"} {
		equal(t, kind, got[kind].lengths(), long.lengths())
	}
}

func TestWhatAClientSendsKeepsADefaultLimit(t *testing.T) {
	g := newWalkers()
	tell := tickwire.Command[journal](g.Game, "tell")
	ask := tickwire.Request[journal, uint8](g.Game, "ask")
	say := tickwire.Input[string](g.Game, "say")
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{})
	handled := 0
	tell.Handle(m.room, func(*tickwire.Peer, journal) { handled++ })
	p := m.play(sim.ClientConfig{})
	long := longJournal(1025)
	for field, j := range map[string]journal{
		"Entries": {Entries: long.Entries}, "Text": {Text: long.Text}, "Pages[]": {Pages: long.Pages}, "Seal": {Seal: long.Seal},
	} {
		errs := []error{tell.Send(p.Client, j)}
		ask.Call(p.Client, j, func(_ uint8, err error) { errs = append(errs, err) })
		m.Run(50 * ms)
		equal(t, "outcomes", len(errs), 2)
		for _, err := range errs {
			equal(t, field+" is too large", errors.Is(err, tickwire.ErrTooLarge), true)
			mentions(t, err, "field "+field, "max tag")
		}
	}
	must(t, tell.Send(p.Client, longJournal(1000)))
	unlimited, err := wire.Compile[journal](wire.Tag("Text", "max=2000"))
	must(t, err)
	must(t, tickwire.ForgeMessage(p.Client, "tell", func(w *wire.Writer) { unlimited.Encode(w, &journal{Text: long.Text}) }))
	m.Run(second)
	equal(t, "handled", handled, 1)
	equal(t, "malformed", m.room.Stats().Malformed, 1)

	say.Set(p.Client, strings.Repeat("x", 1800))
	m.Run(second)
	mentions(t, p.Err(), "input is larger than a packet")
}

func TestAClampIsLoggedOnceForEachField(t *testing.T) {
	type item struct {
		Count uint8 `wire:"range=0..99"`
	}
	type chest struct {
		Items  []item  `wire:"max=4"`
		Weight float32 `wire:"range=0..1"`
		Name   string  `wire:"max=4"`
	}
	g := newWalkers()
	chests := tickwire.Entity[chest](g.Game, "chest", tickwire.ServerOnly())
	tell, flash := tickwire.Command[chest](g.Game, "tell"), tickwire.Effect[chest](g.Game, "flash")
	var log bytes.Buffer
	m := g.start(t, "rtt=0ms", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
	p, shown := m.play(sim.ClientConfig{}), ""
	flash.Receive(p.Client, func(c chest) { shown = c.Name })
	m.room.OnTick(func(*tickwire.Step) {
		chests.Spawn(m.room, chest{Items: []item{{100}, {200}, {}, {}, {}}})
		must(t, tell.Broadcast(m.room, chest{Weight: 2}))
		flash.Emit(m.room, chest{Name: "treasure"})
	})
	m.Run(second)
	for _, line := range []string{"type=chest field=Items ", "type=chest field=Items[].Count ", "type=tell field=Weight ", "type=flash field=Name "} {
		equal(t, line, strings.Count(log.String(), line), 1)
	}
	equal(t, "lines", strings.Count(log.String(), "was clamped"), 4)
	equal(t, "the effect", shown, "trea")
}

func TestNoInfinityFromAClientReachesTheGame(t *testing.T) {
	type aim struct {
		X    float32
		Path []float64
	}
	game := tickwire.NewGame("aims")
	pad, tell := tickwire.Input[aim](game, "pad"), tickwire.Command[aim](game, "tell")
	ask, login := tickwire.Request[aim, uint8](game, "ask"), tickwire.Join[aim, uint8](game, "login")
	m := newMatch(t, game, "rtt=20ms", tickwire.RoomConfig{})
	seen := map[string]string{}
	tell.Handle(m.room, func(_ *tickwire.Peer, a aim) { seen["command"] += fmt.Sprint(a) })
	ask.Handle(m.room, func(_ *tickwire.Peer, a aim) (uint8, error) { seen["request"] += fmt.Sprint(a); return 0, nil })
	p := m.play(sim.ClientConfig{})
	infinite := aim{float32(math.Inf(1)), []float64{math.Inf(-1), math.MaxFloat64}}
	const finite = "{0 [0 1.7976931348623157e+308]}"

	for _, bad := range []aim{infinite, {X: float32(math.NaN())}} {
		err := tell.Send(p.Client, bad)
		equal(t, "an honest command fails", errors.Is(err, tickwire.ErrOutOfRange), true)
		mentions(t, err, "field X")
		_, err = tickwire.NewClient(game, tickwire.ClientConfig{Join: login.Ask(bad)})
		equal(t, "an honest question fails", errors.Is(err, tickwire.ErrOutOfRange), true)
	}
	pad.Set(p.Client, infinite)
	lax, err := wire.Compile[aim]()
	must(t, err)
	must(t, tickwire.ForgeMessage(p.Client, "tell", func(w *wire.Writer) { lax.Encode(w, &infinite) }))
	must(t, tickwire.ForgeMessage(p.Client, "ask", func(w *wire.Writer) { w.WriteUvarint(9); lax.Encode(w, &infinite) }))
	m.Run(second)
	equal(t, "an honest input", fmt.Sprint(pad.Get(p.peer().Seat(0))), finite)
	equal(t, "a forged command", seen["command"], finite)
	equal(t, "a forged request", seen["request"], finite)

	must(t, tickwire.ForgeInputTags(p.Client, pad))
	infinite.Path[1] = 5
	pad.Set(p.Client, infinite)
	m.Run(second)
	equal(t, "a forged input", fmt.Sprint(pad.Get(p.peer().Seat(0))), "{0 [0 5]}")
}

func TestARuleMayEmitAnEventForEachOfManyEntities(t *testing.T) {
	game := tickwire.NewGame("plague")
	died, dropped := tickwire.Event[int](game, "died"), tickwire.Event[int](game, "dropped")
	m, loot := newMatch(t, game, "rtt=0ms", tickwire.RoomConfig{}), 0
	died.Handle(m.room, func(n int) { dropped.Emit(m.room, n) })
	dropped.Handle(m.room, func(int) { loot++ })
	m.onNextTick(func() {
		for n := range 100_000 {
			died.Emit(m.room, n)
		}
	})
	m.Run(100 * ms)
	equal(t, "loot", loot, 100_000)
}
