package tickwire_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

// busyGame uses everything that a recording has to capture. It keeps to integers, so
// that its golden file holds on every processor.
type busyGame struct {
	*tickwire.Game
	pad     *tickwire.InputType[busyInput]
	players *tickwire.EntityType[busyPlayer]
	say     *tickwire.CommandType[uint8]
	gift    *tickwire.EventType[int32]
	total   *tickwire.SingleType[int32]
}

type busyInput struct {
	Move int8
	Fire bool `wire:"pulse"`
}

type busyPlayer struct{ X, Score int32 }

func newBusyGame(speed int32) busyGame {
	game := tickwire.NewGame("busy")
	g := busyGame{
		game, tickwire.Input[busyInput](game, "pad"), tickwire.Entity[busyPlayer](game, "player"),
		tickwire.Command[uint8](game, "say"), tickwire.Event[int32](game, "gift"), tickwire.Single[int32](game, "total", tickwire.ServerOnly()),
	}
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *busyPlayer, in busyInput) {
		if p.X += int32(in.Move) * speed; in.Fire {
			for _, other := range g.players.Seen(s) {
				p.Score += other.X
			}
		}
	})
	return g
}

func (g busyGame) newRoom(t testing.TB, config tickwire.RoomConfig, outside func() int32) *tickwire.Room {
	room := newRoom(t, g.Game, config)
	add := func(n int32) { *g.total.Get(room) = *g.total.Get(room)*3 + n }
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, busyPlayer{X: room.Rand().Int32N(100)}) })
	room.OnAway(func(p *tickwire.Peer) { add(int32(p.ID())) })
	room.OnBack(func(_ *tickwire.Peer, how tickwire.Return) { add(int32(1 + how.Lost)) })
	g.gift.Handle(room, add)
	g.say.Handle(room, func(from *tickwire.Peer, n uint8) {
		if n == 0 {
			from.Kick("asked for it")
		}
		tickwire.Go(room, func(context.Context) (int32, error) { return outside(), nil }, func(result int32, _ error) { add(result) })
	})
	bot := room.AddBot(config.Meta["bot"])
	g.pad.Supply(bot.Seat(0), func(*tickwire.Step) busyInput { return busyInput{Move: int8(room.Rand().IntN(len(bot.Player())))} })
	return room
}

func recordBusyMatch(t *testing.T) (file []byte, hash uint64) {
	g := newBusyGame(1)
	var out bytes.Buffer
	calls := int32(0)
	room := g.newRoom(t, tickwire.RoomConfig{TickRate: 20, Record: &out, Meta: map[string]string{"bot": "robot"}}, func() int32 { calls++; return calls * 77 })
	m := serve(t, g.Game, room, sim.Config{Seed: 3, Net: netsim.MustParse(reference), WorkDelay: 120 * ms})
	var players []*player
	for i := range 3 {
		p, frames := m.join(sim.ClientConfig{}), 0
		p.frame = func() {
			frames++
			g.pad.Set(p.Client, busyInput{Move: int8(frames/50%3 - i), Fire: frames%40 == 0})
			if frames%90 == 0 {
				_ = g.say.Send(p.Client, 1)
			}
		}
		players = append(players, p)
	}
	m.At(2*second, func() { players[0].net.Suspend(6 * second) })
	m.At(3*second, func() { g.gift.Emit(room, 5) })
	m.At(4*second, func() { room.SetTimeScale(0) })
	m.At(5*second, func() { room.SetTimeScale(1) })
	m.At(6*second, func() { m.join(sim.ClientConfig{Player: "player2", Resume: players[1].net.Kill()}) })
	m.At(9*second, func() { must(t, g.say.Send(players[2].Client, 0)) })
	m.Run(12 * second)
	stats := room.Stats()
	atLeast(t, "rewinds", stats.Rewinds, 10)
	equal(t, "resumes and peers", [2]int{int(stats.Resumes), stats.Peers}, [2]int{2, 3})
	must(t, m.Close())
	return out.Bytes(), room.Hash()
}

func playBack(t testing.TB, g busyGame, file []byte) (*tickwire.Room, error) {
	reader, err := replay.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	playback, err := tickwire.NewPlayback(reader)
	if err != nil {
		return nil, err
	}
	room := g.newRoom(t, playback.Config(), func() int32 {
		t.Error("a playback ran slow work")
		return 0
	})
	return room, playback.Verify(room)
}

func TestARecordingReproducesItsMatch(t *testing.T) {
	file, hash := recordBusyMatch(t)
	room, err := playBack(t, newBusyGame(1), file)
	must(t, err)
	equal(t, "final hash", room.Hash(), hash)

	_, err = playBack(t, newBusyGame(2), file)
	equal(t, "changed rules diverge", errors.Is(err, tickwire.ErrDiverged), true)

	room, err = playBack(t, newBusyGame(1), file[:len(file)*2/3])
	equal(t, "a cut file is damaged", errors.Is(err, replay.ErrDamaged), true)
	atLeast(t, "ticks played before the cut", room.Tick(), 80)
}

func TestTheGoldenRecordingStillVerifies(t *testing.T) {
	file, err := os.ReadFile("testdata/room-v1.replay")
	must(t, err)
	room, err := playBack(t, newBusyGame(1), file)
	must(t, err)
	atLeast(t, "ticks", room.Tick(), 200)
}

func TestOutsideResultsAndEventsPlayBackAsTheyWere(t *testing.T) {
	type receipt struct {
		Buyer  *tickwire.Peer
		Odds   float64
		Serial string
		coins  int
	}
	errBroke := errors.New("no coins")
	game := tickwire.NewGame("shop")
	paid := tickwire.Event[receipt](game, "paid")
	till := tickwire.Single[string](game, "till", tickwire.ServerOnly())
	open := func(config tickwire.RoomConfig) *tickwire.Room {
		room := newRoom(t, game, config)
		book := func(r receipt, err error) {
			*till.Get(room) += fmt.Sprintf("%s %v %q %d %v;", r.Buyer.Player(), r.Odds, r.Serial, r.coins, errors.Is(err, errBroke))
		}
		paid.Handle(room, func(r receipt) { book(r, nil) })
		room.OnLeave(func(p *tickwire.Peer, _ error) {
			tickwire.Go(room, func(context.Context) (receipt, error) {
				return receipt{p, math.Inf(1), "\xff", 3}, fmt.Errorf("paying: %w", errBroke)
			}, book)
		})
		return room
	}
	var file bytes.Buffer
	m := serve(t, game, open(tickwire.RoomConfig{Record: &file}), sim.Config{Seed: 1, WorkDelay: 100 * ms})
	p := m.play(sim.ClientConfig{Player: "ann"})
	paid.Emit(m.room, receipt{Buyer: p.peer(), Odds: math.NaN(), coins: 2})
	p.Close()
	m.Run(second)
	must(t, m.Close())

	room := playedBack(t, &file, open)
	equal(t, "the till", *till.Get(room), `ann NaN "" 2 false;ann +Inf "\xff" 3 true;`)
}

// A debugger's time scale is not recorded, and it lengthens the allowance for late writes.
func TestLateWritesPlayBackAsTheyWereJudged(t *testing.T) {
	game := tickwire.NewGame("cursors")
	cursors := tickwire.Entity[uint8](game, "cursor", tickwire.OwnerWritten())
	reports := tickwire.Single[uint32](game, "reports")
	var cursor tickwire.ID
	open := func(config tickwire.RoomConfig) *tickwire.Room {
		room := newRoom(t, game, config)
		room.OnJoin(func(p *tickwire.Peer) {
			cursor = cursors.SpawnFor(p, 0)
			room.After(40*second, func() { room.SetOwner(cursor, nil) })
		})
		room.OnViolation(func(*tickwire.Peer, guard.Violation, guard.Action) { *reports.Get(room)++ })
		return room
	}
	var file bytes.Buffer
	m := serve(t, game, open(tickwire.RoomConfig{TickRate: 20, Record: &file, DebugControls: true}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=800ms")})
	must(t, m.attach(tickwire.DebugQuery{}).Debug(tickwire.DebugControl{Action: "scale", Scale: 8}))
	p := m.play(sim.ClientConfig{})
	p.frame = func() { _ = cursors.Write(p.Client, cursor, uint8(p.Tick())) }
	m.Run(10 * second)
	equal(t, "reports of an honest player", *reports.Get(m.room), 0)
	must(t, tickwire.ForgeWrite(p.Client, "cursor", cursor, 1, func(w *wire.Writer) { w.WriteBits(0, 8) }))
	m.Run(second)
	must(t, m.Close())

	room := playedBack(t, &file, open)
	equal(t, "reports of a write long after", *reports.Get(room), 1)
}

// playedBack verifies a recording in a room from open, and returns that room.
func playedBack(t *testing.T, file *bytes.Buffer, open func(tickwire.RoomConfig) *tickwire.Room) *tickwire.Room {
	t.Helper()
	reader, err := replay.NewReader(file)
	must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	must(t, err)
	room := open(playback.Config())
	must(t, playback.Verify(room))
	return room
}
