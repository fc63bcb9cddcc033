package world_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

// bazaar is the game of the golden recordings testdata/bazaar-*-v1.replay, so its types and
// rules must never change. It leans on everything that version 1 did in a way of its own.
// It multiplies no floats, so the files hold on every processor.
type bazaar struct {
	*tickwire.Game
	pad     *tickwire.InputType[bazaarInput]
	traders *tickwire.EntityType[trader]
	carts   *tickwire.EntityType[trader]
	pieces  *tickwire.EntityType[bazaarPiece]
	ledger  *tickwire.SingleType[bazaarLedger]
	news    *tickwire.SingleType[[]uint8]
	signs   *tickwire.StaticType[bazaarText]
	prices  *tickwire.StaticType[[]uint16]
	login   *tickwire.JoinType[bazaarText, string]
	say     *tickwire.CommandType[bazaarText]
	pass    *tickwire.CommandType[tickwire.ID]
	quote   *tickwire.RequestType[bazaarText, string]
	bell    *tickwire.EffectType[string]
	gift    *tickwire.EventType[bazaarGift]
}

type bazaarInput struct {
	Move  int8
	Aim   float32
	Shout string
	Fire  bool `wire:"pulse"`
	Duck  bool `wire:"button"`
}

type trader struct {
	X, Y  int32 `wire:"range=-300..300,pos"`
	Aim   float32
	Hits  int32
	Name  string
	Ducks uint16  `wire:"owner"`
	Trail []int32 `wire:"max=8"`
}

type bazaarPiece struct {
	Square int32
	Height float64
	Health uint8 `wire:"range=0..100"`
	Label  string
	Moves  uint32 `wire:"server"`
}

type bazaarLedger struct {
	Sum, Infinities, Overruled, Refusals uint32
	Entries                              []uint32
	Diary                                string
	Pages                                [][]byte
	Seal                                 roomtest.Seal
}

type bazaarText struct {
	Text   string
	Amount float64
}

type bazaarGift struct {
	Coins []int32
	From  string
}

func newBazaar() bazaar {
	game := tickwire.NewGame("bazaar")
	g := bazaar{
		Game:    game,
		pad:     tickwire.Input[bazaarInput](game, "pad"),
		traders: tickwire.Entity[trader](game, "trader"),
		carts:   tickwire.Entity[trader](game, "cart", tickwire.Predicted()),
		pieces:  tickwire.Entity[bazaarPiece](game, "piece", tickwire.OwnerWritten(), tickwire.Tag("Square", "snap=40")),
		ledger:  tickwire.Single[bazaarLedger](game, "ledger", tickwire.ServerOnly()),
		news:    tickwire.Single[[]uint8](game, "news"),
		signs:   tickwire.Static[bazaarText](game, "signs"),
		prices:  tickwire.Static[[]uint16](game, "prices", tickwire.ServerOnly()),
		login:   tickwire.Join[bazaarText, string](game, "login"),
		say:     tickwire.Command[bazaarText](game, "say", tickwire.RateLimit(2, 3)),
		pass:    tickwire.Command[tickwire.ID](game, "pass"),
		quote:   tickwire.Request[bazaarText, string](game, "quote"),
		bell:    tickwire.Effect[string](game, "bell"),
		gift:    tickwire.Event[bazaarGift](game, "gift"),
	}
	walk := func(s *tickwire.Step, p *trader, in bazaarInput) {
		p.X += 7 * int32(in.Move)
		p.Aim = in.Aim
		p.Name += in.Shout
		if in.Duck {
			p.Ducks++
		}
		if in.Fire {
			g.bell.Emit(s, "ding")
			p.Trail = append(p.Trail, p.X, p.Hits)
			for _, other := range g.traders.Seen(s) {
				p.Hits += other.X + int32(len(other.Name))
			}
		}
	}
	tickwire.Control(g.traders, g.pad, walk)
	tickwire.Control(g.carts, g.pad, walk)
	return g
}

func (g bazaar) newRoom(t testing.TB, config tickwire.RoomConfig) *tickwire.Room {
	room := roomtest.NewRoom(t, g.Game, config)
	add := func(n int) { g.ledger.Get(room).Sum = g.ledger.Get(room).Sum*31 + uint32(n) }
	weigh := func(v float64) {
		if math.IsInf(v, 0) {
			g.ledger.Get(room).Infinities++
		}
	}
	read := func(m bazaarText) {
		add(len(m.Text))
		weigh(m.Amount)
	}
	tried := func(err error) {
		if err != nil {
			g.ledger.Get(room).Refusals++
		}
	}
	tried(g.signs.Set(room, bazaarText{Text: "open"}))
	cart := g.carts.Spawn(room, trader{Name: "cart"})

	g.login.Handle(room, func(_ *tickwire.Peer, hello bazaarText) (string, error) {
		read(hello)
		return strings.Repeat(hello.Text, 100), nil
	})
	room.OnJoin(func(p *tickwire.Peer) {
		g.traders.SpawnFor(p, trader{Y: room.Rand().Int32N(100), Name: g.login.Asked(p).Text})
		g.pieces.SpawnOwned(p, bazaarPiece{Health: 100, Label: "pawn"})
		room.Lend(cart, p.Seat(0), room.Tick()+5)
		room.StepOnce()
	})
	room.OnAway(func(p *tickwire.Peer) { add(int(p.ID())) })
	room.OnBack(func(_ *tickwire.Peer, how tickwire.Return) { add(1 + how.Lost) })
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		if _, piece := g.pieces.Of(p); piece != nil {
			add(int(piece.Square))
		}
	})
	room.OnViolation(func(_ *tickwire.Peer, v guard.Violation, _ guard.Action) { add(int(v.Kind)) })

	g.pieces.Check(room, func(_ *tickwire.Peer, _ tickwire.ID, was bazaarPiece, next *bazaarPiece) bool {
		weigh(next.Height)
		next.Moves++
		if next.Square > was.Square+50 || next.Square%7 == 6 {
			g.ledger.Get(room).Overruled++
			next.Square = min(next.Square+1, was.Square+50)
			return room.Tick()%2 == 0
		}
		return true
	})
	g.pass.Handle(room, func(from *tickwire.Peer, id tickwire.ID) {
		if room.Owner(id) != from {
			return
		}
		add(int(g.pieces.Get(room, id).Square))
		for other := range room.Peers() {
			if other != from {
				room.SetOwner(id, other)
			}
		}
	})
	g.say.Handle(room, func(from *tickwire.Peer, m bazaarText) {
		read(m)
		_ = g.say.Broadcast(room, m)
		tried(g.signs.Set(room, bazaarText{m.Text + m.Text, m.Amount}))
		if _, piece := g.pieces.Of(from); piece != nil && m.Text == "rename" {
			piece.Label += "+"
		}
		if m.Text == "bye" {
			from.Kick("as asked")
		}
	})
	g.quote.HandleLater(room, func(_ *tickwire.Peer, question bazaarText, reply func(string, error)) {
		read(question)
		tickwire.Go(room, func(context.Context) (bazaarGift, error) {
			if question.Text == "" {
				return bazaarGift{}, errors.New("no such ware")
			}
			return bazaarGift{[]int32{1, 2}, question.Text}, nil
		}, func(result bazaarGift, err error) {
			add(len(result.Coins) + len(result.From) + len(fmt.Sprint(err)))
			reply(result.From, err)
		})
	})
	g.gift.Handle(room, func(gift bazaarGift) { add(len(gift.Coins) + len(gift.From)) })

	room.Every(700*time.Millisecond, func() {
		for id, piece := range g.pieces.All(room) {
			piece.Health -= 9
			if room.Tick()%5 == 0 {
				room.Teleport(id)
			}
		}
		tried(g.prices.Set(room, make([]uint16, 10*room.Tick())))
	})
	room.OnTick(func(s *tickwire.Step) {
		ledger := g.ledger.Get(room)
		for range 12 {
			ledger.Entries = append(ledger.Entries, ledger.Sum)
			*g.news.Get(room) = append(*g.news.Get(room), uint8(s.Tick))
		}
		ledger.Diary += "día de sol, "
		ledger.Seal.Size += 10
		if s.Tick%50 == 0 {
			ledger.Pages = append(ledger.Pages, make([]byte, 10*s.Tick))
		}
		for _, p := range g.traders.All(room) {
			weigh(float64(p.Aim))
		}
	})
	return room
}

// record plays a match of 12 s on a network.
func (g bazaar) record(t *testing.T, net string) (file []byte, room *tickwire.Room) {
	var out bytes.Buffer
	room = g.newRoom(t, tickwire.RoomConfig{TickRate: 20, Record: &out})
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 5, Net: netsim.MustParse(net), WorkDelay: 120 * time.Millisecond})
	join := func(hello bazaarText, config sim.ClientConfig) *roomtest.Player {
		p, frames := m.AddWith(g.Game, tickwire.ClientConfig{Join: g.login.Ask(hello)}, config), 0
		p.Frame = func() {
			frames++
			g.act(p.Client, frames+37*len(hello.Text))
		}
		return p
	}
	players := []*roomtest.Player{
		join(bazaarText{"ann", 1}, sim.ClientConfig{Player: "ann"}),
		join(bazaarText{"berta", 2}, sim.ClientConfig{Player: "berta"}),
		join(bazaarText{"cy", math.MaxFloat64}, sim.ClientConfig{Player: "cy"}),
	}
	join(bazaarText{"with a welcome too long for version 1", 0}, sim.ClientConfig{Player: "long"})
	m.At(2*time.Second, func() { players[0].Net.Suspend(300 * time.Millisecond) })
	m.At(3*time.Second, func() { players[1].Net.Suspend(6 * time.Second) })
	m.At(3*time.Second, func() { g.gift.Emit(room, bazaarGift{[]int32{5}, "the mayor"}) })
	m.At(4*time.Second, func() { room.SetTimeScale(0) })
	m.At(4200*time.Millisecond, func() { join(bazaarText{"dorian", 0}, sim.ClientConfig{Player: "dorian"}) })
	m.At(5500*time.Millisecond, func() { room.SetTimeScale(0.5) })
	m.At(6500*time.Millisecond, func() { room.SetTimeScale(1) })
	m.At(7*time.Second, func() { join(bazaarText{"ann", 1}, sim.ClientConfig{Player: "ann", Resume: players[0].Net.Kill()}) })
	m.At(10*time.Second, func() { players[2].Frame = func() {} })
	m.At(11*time.Second, func() { _ = g.say.Send(players[2].Client, bazaarText{Text: "bye"}) })
	m.Run(12 * time.Second)
	roomtest.Must(t, m.Close())
	return out.Bytes(), room
}

// act is one frame of a player who minds no error.
func (g bazaar) act(c *tickwire.Client, frame int) {
	amount := float64(frame / 20)
	if frame/20%5 == 0 {
		amount = math.Inf(frame/100%2 - 1)
	}
	in := bazaarInput{Move: int8(frame/90%3 - 1), Aim: float32(amount), Fire: frame%37 == 0, Duck: frame%29 < 2}
	if frame%200 < 6 {
		in.Shout = strings.Repeat("hé", 100)
	}
	g.pad.Set(c, in)
	if id, piece, ok := g.pieces.Mine(c); ok && frame%150 < 120 {
		piece.Square++
		piece.Height = amount
		if frame%70 == 0 {
			piece.Square += 90
			piece.Label += "!"
		}
		_ = g.pieces.Write(c, id, piece)
		if frame%110 == 0 {
			_ = g.pass.Send(c, id)
		}
	}
	if frame%100 == 10 {
		for _, text := range []string{"rename", strings.Repeat("x", frame), "c", "d", "e"} {
			_ = g.say.Send(c, bazaarText{text, amount})
		}
	}
	if frame%55 == 0 {
		g.quote.Call(c, bazaarText{strings.Repeat("silk", frame%2), amount}, func(string, error) {})
	}
}

func (g bazaar) playBack(t testing.TB, file []byte) *tickwire.Room {
	t.Helper()
	reader, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	room := g.newRoom(t, playback.Config())
	roomtest.Must(t, playback.Verify(room))
	return room
}

var bazaarLinks = map[string]string{"clean": "rtt=40ms", "lossy": "rtt=150ms,jitter=40ms,loss=10%,burst=4"}

func TestRecordingsOfVersion1StillVerify(t *testing.T) {
	for name := range bazaarLinks {
		file, err := os.ReadFile("../../testdata/bazaar-" + name + "-v1.replay")
		roomtest.Must(t, err)
		g := newBazaar()
		room := g.playBack(t, file)
		ledger := g.ledger.Get(room)
		roomtest.AtLeast(t, "ticks", room.Tick(), 190)
		roomtest.Equal(t, "entries, as version 1 cut them", len(ledger.Entries), 1024)
		roomtest.AtLeast(t, "infinities", ledger.Infinities, 50)
		roomtest.AtLeast(t, "overruled writes", ledger.Overruled, 5)
		roomtest.AtLeast(t, "refused statics", ledger.Refusals, 5)
	}
}

// In testdata/gauge-v1.replay an owner adds 1 to X on each frame, and 100 to Fuel on every 30th.
func TestVersion1CountsTheJumpsOfAnOwnerField(t *testing.T) {
	type gauge struct {
		X    int32
		Fuel int32 `wire:"owner,snap=10"`
	}
	file, err := os.ReadFile("../../testdata/gauge-v1.replay")
	roomtest.Must(t, err)
	reader, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	game := tickwire.NewGame("gauge")
	gauges := tickwire.Entity[gauge](game, "gauge", tickwire.OwnerWritten())
	room := roomtest.NewRoom(t, game, playback.Config())
	room.OnJoin(func(p *tickwire.Peer) { gauges.SpawnOwned(p, gauge{}) })
	roomtest.Must(t, playback.Verify(room))
	roomtest.AtLeast(t, "ticks", room.Tick(), 150)
}

func TestAClientWatchesARecordingOfVersion1(t *testing.T) {
	file, err := os.ReadFile("../../testdata/bazaar-lossy-v1.replay")
	roomtest.Must(t, err)
	g := newBazaar()
	reader, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(t, err)
	room, err := tickwire.NewReplayRoom(reader, func(config tickwire.RoomConfig) (*tickwire.Room, error) { return g.newRoom(t, config), nil })
	roomtest.Must(t, err)
	c := roomtest.Serve(t, g.Game, room, sim.Config{}).Play(sim.ClientConfig{})
	c.Seek(time.Second)
	c.M.Run(15 * time.Second)
	watching, _ := c.Watching()
	roomtest.Equal(t, "the problem", watching.Problem, "")
	roomtest.Equal(t, "malformed messages", c.Stats().Malformed, 0)
	end := g.playBack(t, file)
	roomtest.Equal(t, "the sign", *g.signs.Get(c.Client), *g.signs.Get(end))
	if got, want := g.news.Render(c.Client), *g.news.Get(end); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the client has %d items of news, which are not the room's %d", len(got), len(want))
	}
}

func TestAnEventfulMatchPlaysBack(t *testing.T) {
	for _, net := range bazaarLinks {
		g := newBazaar()
		file, room := g.record(t, net)
		roomtest.Equal(t, "final hash", g.playBack(t, file).Hash(), room.Hash())
	}
}
