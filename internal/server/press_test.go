package server_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

type trigger struct {
	Aim  uint16
	Fire bool `wire:"pulse"`
	Jump bool `wire:"button"`
	Duck bool `wire:"button"`
}

type presser struct {
	Shots, Jumps uint16
	Jumping      bool
}

// shot is a press as the server ran it.
type shot struct {
	aim  uint16
	tick uint64
	seen float64
}

// pressers counts pulses, and the pushes of a button.
type pressers struct {
	*tickwire.Game
	pad     *tickwire.InputType[trigger]
	players *tickwire.EntityType[presser]
	shots   []shot
}

func newPressers() *pressers {
	game := tickwire.NewGame("pressers")
	g := &pressers{Game: game, pad: tickwire.Input[trigger](game, "pad"), players: tickwire.Entity[presser](game, "presser")}
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *presser, in trigger) {
		if in.Jump && !p.Jumping {
			p.Jumps++
		}
		p.Jumping = in.Jump
		if !in.Fire {
			return
		}
		p.Shots++
		if s.Room() != nil {
			g.shots = append(g.shots, shot{in.Aim, s.Tick, s.SeenTick()})
		}
	})
	return g
}

func (g *pressers) room(t *testing.T, config tickwire.RoomConfig) *tickwire.Room {
	room := roomtest.NewRoom(t, g.Game, config)
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, presser{}) })
	return room
}

func (g *pressers) play(t *testing.T, net string, config tickwire.RoomConfig, client sim.ClientConfig) *roomtest.Player {
	return roomtest.Serve(t, g.Game, g.room(t, config), sim.Config{Seed: 1, Net: netsim.MustParse(net)}).Play(client)
}

func (g *pressers) onServer(p *roomtest.Player) presser {
	_, body := g.players.Of(p.Peer())
	return *body
}

// script gives one input on each of the next frames, and then holds the last without its pulse.
func (g *pressers) script(p *roomtest.Player, inputs ...trigger) {
	p.Frame = func() {
		if len(inputs) > 0 {
			g.pad.Set(p.Client, inputs[0])
			inputs = inputs[1:]
		}
	}
}

func TestAPressAfterALongFrameRunsOnTime(t *testing.T) {
	for _, net := range []string{"lan", "rtt=100ms", "rtt=200ms,jitter=10ms"} {
		for _, frame := range []time.Duration{20 * time.Millisecond, 100 * time.Millisecond, 300 * time.Millisecond, 2 * time.Second} {
			g := newPressers()
			p := g.play(t, net, tickwire.RoomConfig{}, sim.ClientConfig{})
			const presses = 5
			for range presses {
				p.Net.Freeze(frame)
				g.script(p, trigger{Fire: true})
				p.M.Run(frame + 707*time.Millisecond)
			}
			what := fmt.Sprintf("on %s after a frame of %v", net, frame)
			roomtest.Equal(t, "shots "+what, g.onServer(p).Shots, presses)
			roomtest.Equal(t, "late presses "+what, p.M.Room.Stats().LatePresses, 0)
			roomtest.Equal(t, "corrections "+what, p.Stats().Corrections, 0)
		}
	}
}

func TestEveryPressAndTapCountsOnceOnALossyLink(t *testing.T) {
	for _, net := range []string{"mobile", "awful", "rtt=30ms,loss=3%,burst=8", "rtt=30ms,loss=10%,burst=8,jitter=20ms"} {
		g := newPressers()
		p := g.play(t, net, tickwire.RoomConfig{}, sim.ClientConfig{})
		const presses = 200
		var inputs []trigger
		for n := range uint16(presses) {
			frames := make([]trigger, 17)
			frames[0] = trigger{Aim: n, Fire: true}
			frames[8].Jump, frames[9].Jump = true, true
			inputs = append(inputs, frames...)
		}
		g.script(p, inputs...)
		p.M.Run(60 * time.Second)
		roomtest.Equal(t, net, g.onServer(p), presser{Shots: presses, Jumps: presses})
		for n, s := range g.shots {
			roomtest.Equal(t, net+": the aim", s.aim, uint16(n))
		}
		roomtest.Equal(t, net+": violations", p.M.Room.Stats().Violations, 0)
	}
}

func TestLatePressesTakeATickEachWithTheirOwnAimAndView(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{History: time.Second}, sim.ClientConfig{Filter: cut.Passes})
	var drawn []float64
	cut.Up = true
	for aim := range uint16(3) {
		drawn = append(drawn, p.DrawnTick())
		g.script(p, trigger{Aim: aim, Fire: true}, trigger{Aim: 99})
		p.M.Run(50 * time.Millisecond)
	}
	p.M.Run(600 * time.Millisecond) // longer than the inputs in a packet reach back
	cut.Up = false
	p.M.Run(time.Second)
	roomtest.Equal(t, "shots", len(g.shots), 3)
	for i, s := range g.shots {
		roomtest.Equal(t, "shot", s, shot{uint16(i), g.shots[0].tick + uint64(i), drawn[i]})
	}
}

func TestALatePressSeesNoFurtherBackThanHistory(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
	cut.Up = true
	g.script(p, trigger{Fire: true})
	p.M.Run(800 * time.Millisecond)
	cut.Up = false
	p.M.Run(time.Second)
	roomtest.Equal(t, "the age of the view", float64(g.shots[0].tick)-g.shots[0].seen, 30)
}

func TestAStalePressIsDroppedAndTheClientIsTold(t *testing.T) {
	for _, length := range []time.Duration{1500 * time.Millisecond, 8 * time.Second} {
		g, cut := newPressers(), new(roomtest.Outage)
		p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
		var stale []trigger
		g.pad.OnStale(p.Client, func(_ int, in trigger) { stale = append(stale, in) })
		// This one arrives, and the client does not hear so until it is old.
		cut.Down = true
		g.script(p, trigger{Aim: 1, Fire: true})
		p.M.Run(100 * time.Millisecond)
		cut.Up = true
		g.script(p, trigger{Aim: 2, Fire: true}, trigger{}, trigger{Aim: 3, Jump: true}, trigger{})
		p.M.Run(length)
		*cut = roomtest.Outage{}
		p.M.Run(5 * time.Second)
		roomtest.Equal(t, "on the server", g.onServer(p), presser{Shots: 1})
		roomtest.Equal(t, "stale", fmt.Sprint(stale), "[{2 true false false} {3 false true false}]")
		roomtest.Equal(t, "counted", p.Stats().StalePresses, 2)
		_, mine, _ := g.players.Mine(p.Client)
		roomtest.Equal(t, "on the client", mine, g.onServer(p))
	}
}

func TestAPressThatIsHeldUpOnTheWayGoesStaleToo(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	p.Net.SetNet(netsim.MustParse("rtt=2200ms"))
	g.script(p, trigger{Fire: true})
	p.M.Run(5 * time.Second)
	roomtest.Equal(t, "shots", len(g.shots), 0)
	roomtest.Equal(t, "stale", p.Stats().StalePresses, 1)
}

func TestALatePressIsPredictedOnceWithItsSpawnAndEffect(t *testing.T) {
	for _, lost := range []roomtest.Outage{{Up: true}, {Up: true, Down: true}} {
		g, cut := newPressers(), new(roomtest.Outage)
		rockets := tickwire.Entity[uint8](g.Game, "rocket")
		bangs := tickwire.Effect[uint16](g.Game, "bang")
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *presser, in trigger) {
			if in.Fire {
				rockets.Spawn(s, 1)
				bangs.Emit(s, in.Aim)
			}
		})
		var file bytes.Buffer
		p := g.play(t, "rtt=60ms", tickwire.RoomConfig{Record: &file}, sim.ClientConfig{Filter: cut.Passes})
		var heard []uint16
		bangs.Receive(p.Client, func(aim uint16) { heard = append(heard, aim) })
		rockets.OnReject(p.Client, func(id tickwire.ID) { t.Errorf("rocket %d was rejected", id) })
		*cut = lost
		g.script(p, trigger{Aim: 1, Fire: true}, trigger{}, trigger{}, trigger{Aim: 2, Fire: true})
		p.M.Run(120 * time.Millisecond)
		drawn := map[tickwire.ID]bool{}
		p.Draw = func() {
			id, _, _ := g.players.Mine(p.Client)
			roomtest.Equal(t, "shots as predicted", g.players.Get(p.Client, id).Shots, 2)
			roomtest.Equal(t, "rockets drawn", roomtest.Count(rockets.Render(p.Client)), 2)
			for id := range rockets.Render(p.Client) {
				drawn[id] = true
			}
		}
		p.M.Run(300 * time.Millisecond)
		*cut = roomtest.Outage{}
		p.M.Run(time.Second)
		roomtest.Equal(t, "late presses", p.M.Room.Stats().LatePresses, 2)
		roomtest.Equal(t, "bangs", fmt.Sprint(heard), "[1 2]")
		roomtest.Equal(t, "ids drawn", len(drawn), 2)
		roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)

		roomtest.Must(t, p.M.Close())
		reader, err := replay.NewReader(&file)
		roomtest.Must(t, err)
		playback, err := tickwire.NewPlayback(reader)
		roomtest.Must(t, err)
		roomtest.Must(t, playback.Verify(g.room(t, playback.Config())))
	}
}

func TestTapsAndPressesBetweenTwoTicksEachCount(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{TickRate: 10}, sim.ClientConfig{FrameRate: 240})
	g.script(p, trigger{Jump: true}, trigger{}, trigger{Jump: true}, trigger{}, trigger{Aim: 1, Fire: true}, trigger{}, trigger{Aim: 2, Fire: true})
	p.M.Run(time.Second)
	roomtest.Equal(t, "counted", g.onServer(p), presser{Shots: 2, Jumps: 2})
	roomtest.Equal(t, "aims", fmt.Sprint(g.shots[0].aim, g.shots[1].aim), "1 2")
}

func TestAPulseThatStaysSetRunsOnceATickAndBuildsNoQueue(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{FrameRate: 240})
	p.Frame = func() { g.pad.Set(p.Client, trigger{Fire: true}) }
	p.M.Run(2 * time.Second)
	g.script(p)
	p.M.Run(time.Second)
	roomtest.AtLeast(t, "shots", len(g.shots), 119)
	roomtest.AtMost(t, "shots", len(g.shots), 122)
}

func TestAButtonThatIsHeldThroughAnOutageIsOnePress(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
	g.script(p, trigger{Jump: true})
	p.M.Run(200 * time.Millisecond)
	cut.Up = true
	p.M.Run(700 * time.Millisecond)
	cut.Up = false
	p.M.Run(time.Second)
	roomtest.Equal(t, "after a short outage", g.onServer(p), presser{Jumps: 1, Jumping: true})
	cut.Up = true
	p.M.Run(1200 * time.Millisecond)
	roomtest.Equal(t, "still held after a long one", g.onServer(p).Jumping, false)
}

func TestEachSeatsPressesCount(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{MaxSeats: 2, TickRate: 20})
	var counts [2]int
	room.OnTick(func(*tickwire.Step) {
		for peer := range room.Peers() {
			for seat := range peer.Seats() {
				if g.pad.Get(seat).Fire {
					counts[seat.Index()]++
				}
			}
		}
	})
	m := roomtest.Serve(t, g.Game, room, sim.Config{Seed: 1})
	p := m.AddWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{Filter: cut.Passes})
	m.Run(2 * time.Second)
	frame := 0
	p.Frame = func() {
		frame++
		cut.Up = frame%60 < 20
		g.pad.SetSeat(p.Client, 0, trigger{Fire: frame <= 350 && frame%7 == 0})
		g.pad.SetSeat(p.Client, 1, trigger{Fire: frame <= 350 && frame%10 == 0})
	}
	m.Run(8 * time.Second)
	roomtest.Equal(t, "presses", counts, [2]int{50, 35})
}

func TestAPressTooLargeToShareAPacketStillCounts(t *testing.T) {
	type large struct {
		Data [700]byte
		Fire bool `wire:"pulse"`
	}
	game := tickwire.NewGame("large")
	pad := tickwire.Input[large](game, "pad")
	m := roomtest.NewMatch(t, game, "rtt=40ms", tickwire.RoomConfig{})
	p, shots := m.Play(sim.ClientConfig{}), 0
	m.Room.OnTick(func(*tickwire.Step) {
		if pad.Get(p.Peer().Seat(0)).Fire {
			shots++
		}
	})
	in := large{Data: [700]byte(bytes.Repeat([]byte{0xA5}, 700)), Fire: true}
	for range 5 {
		pad.Set(p.Client, in)
		m.Run(100 * time.Millisecond)
	}
	m.Run(time.Second)
	roomtest.Must(t, p.Err())
	roomtest.Equal(t, "shots", shots, 5)
}

func TestBackdatingAPressGainsNoOlderView(t *testing.T) {
	oldest := func(backdate uint64) (age float64) {
		g := newPressers()
		p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
		frame := 0
		p.Frame = func() {
			frame++
			g.pad.Set(p.Client, trigger{})
			roomtest.ForgeView(p.Client, p.Tick()-60)
			if frame > 60 && frame%30 == 0 {
				g.pad.Set(p.Client, trigger{Fire: true})
				roomtest.ForgePressTick(p.Client, p.Tick()+1-backdate)
			}
		}
		p.M.Run(4 * time.Second)
		roomtest.AtLeast(t, "shots", len(g.shots), 5)
		for _, s := range g.shots {
			age = max(age, float64(s.tick)-s.seen)
		}
		return age
	}
	onTime := oldest(0)
	roomtest.AtMost(t, "the oldest view of a press that is on time", onTime, 15)
	roomtest.AtMost(t, "the oldest view of a backdated press", oldest(20), onTime)
}

func TestALatePressCannotTakeTheViewBack(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{History: 2 * time.Second}, sim.ClientConfig{Filter: cut.Passes})
	g.script(p, trigger{Fire: true})
	p.M.Within(time.Second, "the shot to be predicted", func() bool { _, mine, _ := g.players.Mine(p.Client); return mine.Shots == 1 })
	cut.Up = true
	g.pad.Set(p.Client, trigger{Fire: true})
	roomtest.ForgeView(p.Client, p.Tick()-40)
	p.M.Run(400 * time.Millisecond)
	cut.Up = false
	p.M.Run(time.Second)
	roomtest.AtLeast(t, "the second shot's view", g.shots[1].seen, g.shots[0].seen)
}

func TestAHandlerThatPressesAgainLeavesTheNextItsStalePress(t *testing.T) {
	type shot struct {
		Aim  uint8
		Fire bool `wire:"pulse"`
	}
	game := tickwire.NewGame("stale")
	pad := tickwire.Input[shot](game, "pad")
	m := roomtest.NewMatch(t, game, "lan", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	var first, next []shot
	pad.OnStale(p.Client, func(_ int, stale shot) {
		if first = append(first, stale); len(first) == 1 {
			pad.Set(p.Client, shot{200, true})
		}
	})
	pad.OnStale(p.Client, func(_ int, stale shot) { next = append(next, stale) })
	for i := range 250 {
		pad.Set(p.Client, shot{uint8(i % 100), true})
		pad.Set(p.Client, shot{})
	}
	m.Run(5 * time.Second)
	roomtest.AtLeast(t, "stale presses", len(first), 1)
	roomtest.Equal(t, "what the second handler got", fmt.Sprint(next), fmt.Sprint(first))
}
