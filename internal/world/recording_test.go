package world_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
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
	room := roomtest.NewRoom(t, g.Game, config)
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
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 3, Net: netsim.MustParse(roomtest.Reference), WorkDelay: 120 * time.Millisecond})
	var players []*roomtest.Player
	for i := range 3 {
		p, frames := m.Add(sim.ClientConfig{}), 0
		p.Frame = func() {
			frames++
			g.pad.Set(p.Client, busyInput{Move: int8(frames/50%3 - i), Fire: frames%40 == 0})
			if frames%90 == 0 {
				_ = g.say.Send(p.Client, 1)
			}
		}
		players = append(players, p)
	}
	m.At(2*time.Second, func() { players[0].Net.Suspend(6 * time.Second) })
	m.At(3*time.Second, func() { g.gift.Emit(room, 5) })
	m.At(4*time.Second, func() { room.SetTimeScale(0) })
	m.At(5*time.Second, func() { room.SetTimeScale(1) })
	m.At(6*time.Second, func() { m.Add(sim.ClientConfig{Player: "player2", Resume: players[1].Net.Kill()}) })
	m.At(9*time.Second, func() { roomtest.Must(t, g.say.Send(players[2].Client, 0)) })
	m.Run(12 * time.Second)
	stats := room.Stats()
	roomtest.AtLeast(t, "rewinds", stats.Rewinds, 10)
	roomtest.Equal(t, "resumes and peers", [2]int{int(stats.Resumes), stats.Peers}, [2]int{2, 3})
	roomtest.Must(t, m.Close())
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
	roomtest.Must(t, err)
	roomtest.Equal(t, "final hash", room.Hash(), hash)

	_, err = playBack(t, newBusyGame(2), file)
	roomtest.Equal(t, "changed rules diverge", errors.Is(err, tickwire.ErrDiverged), true)

	room, err = playBack(t, newBusyGame(1), file[:len(file)*2/3])
	roomtest.Equal(t, "a cut file is damaged", errors.Is(err, replay.ErrDamaged), true)
	roomtest.AtLeast(t, "ticks played before the cut", room.Tick(), 80)
}

func TestAUsedReaderPlaysBackFromItsStart(t *testing.T) {
	file, hash := recordBusyMatch(t)
	reader, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(t, err)
	for range 2 {
		playback, err := tickwire.NewPlayback(reader)
		roomtest.Must(t, err)
		room := newBusyGame(1).newRoom(t, playback.Config(), func() int32 { return 0 })
		roomtest.Must(t, playback.Verify(room))
		roomtest.Equal(t, "final hash", room.Hash(), hash)
	}
}

func TestTheGoldenRecordingStillVerifies(t *testing.T) {
	file, err := os.ReadFile("../../testdata/room-v1.replay")
	roomtest.Must(t, err)
	room, err := playBack(t, newBusyGame(1), file)
	roomtest.Must(t, err)
	roomtest.AtLeast(t, "ticks", room.Tick(), 200)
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
		room := roomtest.NewRoom(t, game, config)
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
	m := roomtest.Serve(t, game, open(tickwire.RoomConfig{Record: &file}), sim.Config{Seed: 1, WorkDelay: 100 * time.Millisecond})
	p := m.Play(sim.ClientConfig{Player: "ann"})
	paid.Emit(m.Room, receipt{Buyer: p.Peer(), Odds: math.NaN(), coins: 2})
	p.Close()
	m.Run(time.Second)
	roomtest.Must(t, m.Close())

	room := playedBack(t, &file, open)
	roomtest.Equal(t, "the till", *till.Get(room), `ann NaN "" 2 false;ann +Inf "\xff" 3 true;`)
}

// A debugger's time scale is not recorded, and it lengthens the allowance for late writes.
func TestLateWritesPlayBackAsTheyWereJudged(t *testing.T) {
	game := tickwire.NewGame("cursors")
	cursors := tickwire.Entity[uint8](game, "cursor", tickwire.OwnerWritten())
	reports := tickwire.Single[uint32](game, "reports")
	var cursor tickwire.ID
	open := func(config tickwire.RoomConfig) *tickwire.Room {
		room := roomtest.NewRoom(t, game, config)
		room.OnJoin(func(p *tickwire.Peer) {
			cursor = cursors.SpawnFor(p, 0)
			room.After(40*time.Second, func() { room.SetOwner(cursor, nil) })
		})
		room.OnViolation(func(*tickwire.Peer, guard.Violation, guard.Action) { *reports.Get(room)++ })
		return room
	}
	var file bytes.Buffer
	m := roomtest.Serve(t, game, open(tickwire.RoomConfig{TickRate: 20, Record: &file, DebugControls: true}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=800ms")})
	roomtest.Must(t, m.Attach(tickwire.DebugQuery{}).Debug(tickwire.DebugControl{Action: "scale", Scale: 8}))
	p := m.Play(sim.ClientConfig{})
	p.Frame = func() { _ = cursors.Write(p.Client, cursor, uint8(p.Tick())) }
	m.Run(10 * time.Second)
	roomtest.Equal(t, "reports of an honest player", *reports.Get(m.Room), 0)
	roomtest.Must(t, roomtest.ForgeWrite(p.Client, "cursor", cursor, 1, func(w *wire.Writer) { w.WriteBits(0, 8) }))
	m.Run(time.Second)
	roomtest.Must(t, m.Close())

	room := playedBack(t, &file, open)
	roomtest.Equal(t, "reports of a write long after", *reports.Get(room), 1)
}

// playedBack verifies a recording in a room from open, and returns that room.
func playedBack(t *testing.T, file *bytes.Buffer, open func(tickwire.RoomConfig) *tickwire.Room) *tickwire.Room {
	t.Helper()
	reader, err := replay.NewReader(file)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	room := open(playback.Config())
	roomtest.Must(t, playback.Verify(room))
	return room
}

// FuzzPlayback changes a real recording behind its checksums: its set-up, and its records.
func FuzzPlayback(f *testing.F) {
	file, err := os.ReadFile("../../testdata/room-v1.replay")
	roomtest.Must(f, err)
	golden, err := replay.NewReader(bytes.NewReader(file))
	roomtest.Must(f, err)
	var records [][]byte
	for frame, err := range golden.Frames() {
		roomtest.Must(f, err)
		records = append(records, bytes.Clone(frame.Record))
	}
	f.Add(golden.Header().Meta[roomtest.SetupKey], uint16(20), testenv.Step(testenv.Step(nil, 30<<1), 1, records[40]...))
	g := newBusyGame(1)
	f.Fuzz(func(t *testing.T, setup string, tickRate uint16, script []byte) {
		header := golden.Header()
		header.Meta, header.TickRate = maps.Clone(header.Meta), int(tickRate)
		header.Meta[roomtest.SetupKey] = setup
		var out bytes.Buffer
		w, err := replay.NewWriter(&out, header)
		roomtest.Must(t, err)
		sound := records
		for op, body := range testenv.Steps(script) {
			if op&1 == 1 {
				roomtest.Must(t, w.Frame(body))
				continue
			}
			for n := op >> 1; n > 0 && len(sound) > 0; n, sound = n-1, sound[1:] {
				roomtest.Must(t, w.Frame(sound[0]))
			}
		}
		roomtest.Must(t, w.Close())
		reader, err := replay.NewReader(&out)
		roomtest.Must(t, err)
		playback, err := tickwire.NewPlayback(reader)
		if err != nil {
			return
		}
		config := playback.Config()
		config.Log = roomtest.Quiet
		if _, err := tickwire.NewRoom(g.Game, config); err == nil {
			_ = playback.Verify(g.newRoom(t, config, func() int32 { panic("a playback ran slow work") }))
		}
	})
}
