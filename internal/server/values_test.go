package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type journal struct {
	Entries []uint32
	Text    string
	Pages   [][]byte
	Seal    roomtest.Seal
}

func longJournal(n int) journal {
	return journal{make([]uint32, n), strings.Repeat("x", n), [][]byte{make([]byte, n)}, roomtest.Seal{Size: uint16(n)}}
}

func (j journal) lengths() (lengths [4]int) {
	if len(j.Pages) > 0 {
		lengths = [4]int{len(j.Entries), len(j.Text), len(j.Pages[0]), int(j.Seal.Size)}
	}
	return lengths
}

func TestStateWithNoMaxIsNeverCut(t *testing.T) {
	game := tickwire.NewGame("journals")
	hidden := tickwire.Single[journal](game, "hidden", tickwire.ServerOnly())
	shared := tickwire.Entity[journal](game, "shared")
	m := roomtest.NewMatch(t, game, "rtt=0ms", tickwire.RoomConfig{})
	id := shared.Spawn(m.Room, longJournal(0))
	*hidden.Get(m.Room) = longJournal(0)
	m.Room.OnTick(func(*tickwire.Step) {
		for _, j := range []*journal{hidden.Get(m.Room), shared.Get(m.Room, id)} {
			for i := 0; i < 100 && m.Room.Tick() <= 18; i++ {
				j.Entries, j.Pages[0] = append(j.Entries, 1), append(j.Pages[0], 1)
				j.Text += "x"
				j.Seal.Size++
			}
		}
	})
	m.Run(time.Second)
	roomtest.Equal(t, "ServerOnly", hidden.Get(m.Room).lengths(), longJournal(1800).lengths())
	roomtest.Equal(t, "shared", shared.Get(m.Room, id).lengths(), longJournal(1800).lengths())
	roomtest.Equal(t, "clamped", m.Room.Stats().Clamped, 0)
}

func TestWhatTheServerSendsNeedsNoMax(t *testing.T) {
	g := roomtest.NewWalkers()
	login := tickwire.Join[uint8, journal](g.Game, "login")
	level := tickwire.Static[journal](g.Game, "level")
	tell := tickwire.Command[journal](g.Game, "tell")
	ask := tickwire.Request[uint8, journal](g.Game, "ask")
	flash := tickwire.Effect[journal](g.Game, "flash")
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{})
	long, got := longJournal(1100), map[string]journal{}
	answer := func(*tickwire.Peer, uint8) (journal, error) { return long, nil }
	login.Handle(m.Room, answer)
	ask.Handle(m.Room, answer)
	roomtest.Must(t, level.Set(m.Room, long))

	p := m.Play(sim.ClientConfig{})
	got["welcome"], got["static"] = login.Welcome(p.Client), *level.Get(p.Client)
	tell.Receive(p.Client, func(j journal) { got["command"] = j })
	flash.Receive(p.Client, func(j journal) { got["effect"] = j })
	ask.Call(p.Client, 0, func(j journal, _ error) { got["reply"] = j })
	roomtest.Must(t, tell.Broadcast(m.Room, long))
	m.OnNextTick(func() { flash.Emit(m.Room, long) })
	m.Run(2 * time.Second)
	for _, kind := range []string{"welcome", "static", "command", "effect", "reply"} {
		roomtest.Equal(t, kind, got[kind].lengths(), long.lengths())
	}
}

func TestWhatAClientSendsKeepsADefaultLimit(t *testing.T) {
	g := roomtest.NewWalkers()
	tell := tickwire.Command[journal](g.Game, "tell")
	ask := tickwire.Request[journal, uint8](g.Game, "ask")
	say := tickwire.Input[string](g.Game, "say")
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{})
	handled := 0
	tell.Handle(m.Room, func(*tickwire.Peer, journal) { handled++ })
	p := m.Play(sim.ClientConfig{})
	long := longJournal(1025)
	for field, j := range map[string]journal{
		"Entries": {Entries: long.Entries}, "Text": {Text: long.Text}, "Pages[]": {Pages: long.Pages}, "Seal": {Seal: long.Seal},
	} {
		errs := []error{tell.Send(p.Client, j)}
		ask.Call(p.Client, j, func(_ uint8, err error) { errs = append(errs, err) })
		m.Run(50 * time.Millisecond)
		roomtest.Equal(t, "outcomes", len(errs), 2)
		for _, err := range errs {
			roomtest.Equal(t, field+" is too large", errors.Is(err, tickwire.ErrTooLarge), true)
			roomtest.Mentions(t, err, "field "+field, "max tag")
		}
	}
	roomtest.Must(t, tell.Send(p.Client, longJournal(1000)))
	unlimited, err := wire.Compile[journal](wire.Tag("Text", "max=2000"))
	roomtest.Must(t, err)
	roomtest.Must(t, roomtest.ForgeMessage(p.Client, "tell", func(w *wire.Writer) { unlimited.Encode(w, &journal{Text: long.Text}) }))
	m.Run(time.Second)
	roomtest.Equal(t, "handled", handled, 1)
	roomtest.Equal(t, "malformed", m.Room.Stats().Malformed, 1)

	say.Set(p.Client, strings.Repeat("x", 1800))
	m.Run(time.Second)
	roomtest.Mentions(t, p.Err(), "input is larger than a packet")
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
	g := roomtest.NewWalkers()
	chests := tickwire.Entity[chest](g.Game, "chest", tickwire.ServerOnly())
	tell, flash := tickwire.Command[chest](g.Game, "tell"), tickwire.Effect[chest](g.Game, "flash")
	var log bytes.Buffer
	m := g.Start(t, "rtt=0ms", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
	p, shown := m.Play(sim.ClientConfig{}), ""
	flash.Receive(p.Client, func(c chest) { shown = c.Name })
	m.Room.OnTick(func(*tickwire.Step) {
		chests.Spawn(m.Room, chest{Items: []item{{100}, {200}, {}, {}, {}}})
		roomtest.Must(t, tell.Broadcast(m.Room, chest{Weight: 2}))
		flash.Emit(m.Room, chest{Name: "treasure"})
	})
	m.Run(time.Second)
	for _, line := range []string{"type=chest field=Items ", "type=chest field=Items[].Count ", "type=tell field=Weight ", "type=flash field=Name "} {
		roomtest.Equal(t, line, strings.Count(log.String(), line), 1)
	}
	roomtest.Equal(t, "lines", strings.Count(log.String(), "was clamped"), 4)
	roomtest.Equal(t, "the effect", shown, "trea")
}

func TestNoInfinityFromAClientReachesTheGame(t *testing.T) {
	type aim struct {
		X    float32
		Path []float64
	}
	game := tickwire.NewGame("aims")
	pad, tell := tickwire.Input[aim](game, "pad"), tickwire.Command[aim](game, "tell")
	ask, login := tickwire.Request[aim, uint8](game, "ask"), tickwire.Join[aim, uint8](game, "login")
	m := roomtest.NewMatch(t, game, "rtt=20ms", tickwire.RoomConfig{})
	seen := map[string]string{}
	tell.Handle(m.Room, func(_ *tickwire.Peer, a aim) { seen["command"] += fmt.Sprint(a) })
	ask.Handle(m.Room, func(_ *tickwire.Peer, a aim) (uint8, error) { seen["request"] += fmt.Sprint(a); return 0, nil })
	p := m.Play(sim.ClientConfig{})
	infinite := aim{float32(math.Inf(1)), []float64{math.Inf(-1), math.MaxFloat64}}
	const finite = "{0 [0 1.7976931348623157e+308]}"

	for _, bad := range []aim{infinite, {X: float32(math.NaN())}} {
		err := tell.Send(p.Client, bad)
		roomtest.Equal(t, "an honest command fails", errors.Is(err, tickwire.ErrOutOfRange), true)
		roomtest.Mentions(t, err, "field X")
		_, err = tickwire.NewClient(game, tickwire.ClientConfig{Join: login.Ask(bad)})
		roomtest.Equal(t, "an honest question fails", errors.Is(err, tickwire.ErrOutOfRange), true)
	}
	pad.Set(p.Client, infinite)
	lax, err := wire.Compile[aim]()
	roomtest.Must(t, err)
	roomtest.Must(t, roomtest.ForgeMessage(p.Client, "tell", func(w *wire.Writer) { lax.Encode(w, &infinite) }))
	roomtest.Must(t, roomtest.ForgeMessage(p.Client, "ask", func(w *wire.Writer) { w.WriteUvarint(9); lax.Encode(w, &infinite) }))
	m.Run(time.Second)
	roomtest.Equal(t, "an honest input", fmt.Sprint(pad.Get(p.Peer().Seat(0))), finite)
	roomtest.Equal(t, "a forged command", seen["command"], finite)
	roomtest.Equal(t, "a forged request", seen["request"], finite)

	roomtest.Must(t, roomtest.ForgeInputTags(p.Client, pad))
	infinite.Path[1] = 5
	pad.Set(p.Client, infinite)
	m.Run(time.Second)
	roomtest.Equal(t, "a forged input", fmt.Sprint(pad.Get(p.Peer().Seat(0))), "{0 [0 5]}")
}

func TestARuleMayEmitAnEventForEachOfManyEntities(t *testing.T) {
	game := tickwire.NewGame("plague")
	died, dropped := tickwire.Event[int](game, "died"), tickwire.Event[int](game, "dropped")
	m, loot := roomtest.NewMatch(t, game, "rtt=0ms", tickwire.RoomConfig{}), 0
	died.Handle(m.Room, func(n int) { dropped.Emit(m.Room, n) })
	dropped.Handle(m.Room, func(int) { loot++ })
	m.OnNextTick(func() {
		for n := range 100_000 {
			died.Emit(m.Room, n)
		}
	})
	m.Run(100 * time.Millisecond)
	roomtest.Equal(t, "loot", loot, 100_000)
}
