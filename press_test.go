package tickwire_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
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
	room := newRoom(t, g.Game, config)
	room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, presser{}) })
	return room
}

func (g *pressers) play(t *testing.T, net string, config tickwire.RoomConfig, client sim.ClientConfig) *player {
	return serve(t, g.Game, g.room(t, config), sim.Config{Seed: 1, Net: netsim.MustParse(net)}).play(client)
}

func (g *pressers) onServer(p *player) presser {
	_, body := g.players.Of(p.peer())
	return *body
}

// script gives one input on each of the next frames, and then holds the last without its pulse.
func (g *pressers) script(p *player, inputs ...trigger) {
	p.frame = func() {
		if len(inputs) > 0 {
			g.pad.Set(p.Client, inputs[0])
			inputs = inputs[1:]
		}
	}
}

// outage loses every packet for a time, in one direction or both.
type outage struct{ up, down bool }

func (o *outage) passes(d sim.Datagram) bool {
	if d.Direction == netsim.Up {
		return !o.up
	}
	return !o.down
}

func TestAPressAfterALongFrameRunsOnTime(t *testing.T) {
	for _, net := range []string{"lan", "rtt=100ms", "rtt=200ms,jitter=10ms"} {
		for _, frame := range []time.Duration{20 * ms, 100 * ms, 300 * ms, 2 * second} {
			g := newPressers()
			p := g.play(t, net, tickwire.RoomConfig{}, sim.ClientConfig{})
			const presses = 5
			for range presses {
				p.net.Freeze(frame)
				g.script(p, trigger{Fire: true})
				p.m.Run(frame + 707*ms)
			}
			what := fmt.Sprintf("on %s after a frame of %v", net, frame)
			equal(t, "shots "+what, g.onServer(p).Shots, presses)
			equal(t, "late presses "+what, p.m.room.Stats().LatePresses, 0)
			equal(t, "corrections "+what, p.Stats().Corrections, 0)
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
		p.m.Run(60 * second)
		equal(t, net, g.onServer(p), presser{Shots: presses, Jumps: presses})
		for n, s := range g.shots {
			equal(t, net+": the aim", s.aim, uint16(n))
		}
		equal(t, net+": violations", p.m.room.Stats().Violations, 0)
	}
}

func TestLatePressesTakeATickEachWithTheirOwnAimAndView(t *testing.T) {
	g, cut := newPressers(), new(outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{History: second}, sim.ClientConfig{Filter: cut.passes})
	var drawn []float64
	cut.up = true
	for aim := range uint16(3) {
		drawn = append(drawn, p.DrawnTick())
		g.script(p, trigger{Aim: aim, Fire: true}, trigger{Aim: 99})
		p.m.Run(50 * ms)
	}
	p.m.Run(600 * ms) // longer than the inputs in a packet reach back
	cut.up = false
	p.m.Run(second)
	equal(t, "shots", len(g.shots), 3)
	for i, s := range g.shots {
		equal(t, "shot", s, shot{uint16(i), g.shots[0].tick + uint64(i), drawn[i]})
	}
}

func TestALatePressSeesNoFurtherBackThanHistory(t *testing.T) {
	g, cut := newPressers(), new(outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.passes})
	cut.up = true
	g.script(p, trigger{Fire: true})
	p.m.Run(800 * ms)
	cut.up = false
	p.m.Run(second)
	equal(t, "the age of the view", float64(g.shots[0].tick)-g.shots[0].seen, 30)
}

func TestAStalePressIsDroppedAndTheClientIsTold(t *testing.T) {
	for _, length := range []time.Duration{1500 * ms, 8 * second} {
		g, cut := newPressers(), new(outage)
		p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.passes})
		var stale []trigger
		g.pad.OnStale(p.Client, func(_ int, in trigger) { stale = append(stale, in) })
		// This one arrives, and the client does not hear so until it is old.
		cut.down = true
		g.script(p, trigger{Aim: 1, Fire: true})
		p.m.Run(100 * ms)
		cut.up = true
		g.script(p, trigger{Aim: 2, Fire: true}, trigger{}, trigger{Aim: 3, Jump: true}, trigger{})
		p.m.Run(length)
		*cut = outage{}
		p.m.Run(5 * second)
		equal(t, "on the server", g.onServer(p), presser{Shots: 1})
		equal(t, "stale", fmt.Sprint(stale), "[{2 true false false} {3 false true false}]")
		equal(t, "counted", p.Stats().StalePresses, 2)
		_, mine, _ := g.players.Mine(p.Client)
		equal(t, "on the client", mine, g.onServer(p))
	}
}

func TestAPressThatIsHeldUpOnTheWayGoesStaleToo(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	p.net.SetNet(netsim.MustParse("rtt=2200ms"))
	g.script(p, trigger{Fire: true})
	p.m.Run(5 * second)
	equal(t, "shots", len(g.shots), 0)
	equal(t, "stale", p.Stats().StalePresses, 1)
}

func TestALatePressIsPredictedOnceWithItsSpawnAndEffect(t *testing.T) {
	for _, lost := range []outage{{up: true}, {up: true, down: true}} {
		g, cut := newPressers(), new(outage)
		rockets := tickwire.Entity[uint8](g.Game, "rocket")
		bangs := tickwire.Effect[uint16](g.Game, "bang")
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *presser, in trigger) {
			if in.Fire {
				rockets.Spawn(s, 1)
				bangs.Emit(s, in.Aim)
			}
		})
		var file bytes.Buffer
		p := g.play(t, "rtt=60ms", tickwire.RoomConfig{Record: &file}, sim.ClientConfig{Filter: cut.passes})
		var heard []uint16
		bangs.Receive(p.Client, func(aim uint16) { heard = append(heard, aim) })
		rockets.OnReject(p.Client, func(id tickwire.ID) { t.Errorf("rocket %d was rejected", id) })
		*cut = lost
		g.script(p, trigger{Aim: 1, Fire: true}, trigger{}, trigger{}, trigger{Aim: 2, Fire: true})
		p.m.Run(120 * ms)
		drawn := map[tickwire.ID]bool{}
		p.draw = func() {
			id, _, _ := g.players.Mine(p.Client)
			equal(t, "shots as predicted", g.players.Get(p.Client, id).Shots, 2)
			equal(t, "rockets drawn", count(rockets.Render(p.Client)), 2)
			for id := range rockets.Render(p.Client) {
				drawn[id] = true
			}
		}
		p.m.Run(300 * ms)
		*cut = outage{}
		p.m.Run(second)
		equal(t, "late presses", p.m.room.Stats().LatePresses, 2)
		equal(t, "bangs", fmt.Sprint(heard), "[1 2]")
		equal(t, "ids drawn", len(drawn), 2)
		equal(t, "corrections", p.Stats().Corrections, 0)

		must(t, p.m.Close())
		reader, err := replay.NewReader(&file)
		must(t, err)
		playback, err := tickwire.NewPlayback(reader)
		must(t, err)
		must(t, playback.Verify(g.room(t, playback.Config())))
	}
}

func TestTapsAndPressesBetweenTwoTicksEachCount(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{TickRate: 10}, sim.ClientConfig{FrameRate: 240})
	g.script(p, trigger{Jump: true}, trigger{}, trigger{Jump: true}, trigger{}, trigger{Aim: 1, Fire: true}, trigger{}, trigger{Aim: 2, Fire: true})
	p.m.Run(second)
	equal(t, "counted", g.onServer(p), presser{Shots: 2, Jumps: 2})
	equal(t, "aims", fmt.Sprint(g.shots[0].aim, g.shots[1].aim), "1 2")
}

func TestAPulseThatStaysSetRunsOnceATickAndBuildsNoQueue(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{FrameRate: 240})
	p.frame = func() { g.pad.Set(p.Client, trigger{Fire: true}) }
	p.m.Run(2 * second)
	g.script(p)
	p.m.Run(second)
	atLeast(t, "shots", len(g.shots), 119)
	atMost(t, "shots", len(g.shots), 122)
}

func TestAButtonThatIsHeldThroughAnOutageIsOnePress(t *testing.T) {
	g, cut := newPressers(), new(outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.passes})
	g.script(p, trigger{Jump: true})
	p.m.Run(200 * ms)
	cut.up = true
	p.m.Run(700 * ms)
	cut.up = false
	p.m.Run(second)
	equal(t, "after a short outage", g.onServer(p), presser{Jumps: 1, Jumping: true})
	cut.up = true
	p.m.Run(1200 * ms)
	equal(t, "still held after a long one", g.onServer(p).Jumping, false)
}

func TestEachSeatsPressesCount(t *testing.T) {
	g, cut := newPressers(), new(outage)
	room := newRoom(t, g.Game, tickwire.RoomConfig{MaxSeats: 2, TickRate: 20})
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
	m := serve(t, g.Game, room, sim.Config{Seed: 1})
	p := m.joinWith(g.Game, tickwire.ClientConfig{Seats: 2}, sim.ClientConfig{Filter: cut.passes})
	m.Run(2 * second)
	frame := 0
	p.frame = func() {
		frame++
		cut.up = frame%60 < 20
		g.pad.SetSeat(p.Client, 0, trigger{Fire: frame <= 350 && frame%7 == 0})
		g.pad.SetSeat(p.Client, 1, trigger{Fire: frame <= 350 && frame%10 == 0})
	}
	m.Run(8 * second)
	equal(t, "presses", counts, [2]int{50, 35})
}

func TestAPressTooLargeToShareAPacketStillCounts(t *testing.T) {
	type large struct {
		Data [700]byte
		Fire bool `wire:"pulse"`
	}
	game := tickwire.NewGame("large")
	pad := tickwire.Input[large](game, "pad")
	m := newMatch(t, game, "rtt=40ms", tickwire.RoomConfig{})
	p, shots := m.play(sim.ClientConfig{}), 0
	m.room.OnTick(func(*tickwire.Step) {
		if pad.Get(p.peer().Seat(0)).Fire {
			shots++
		}
	})
	in := large{Data: [700]byte(bytes.Repeat([]byte{0xA5}, 700)), Fire: true}
	for range 5 {
		pad.Set(p.Client, in)
		m.Run(100 * ms)
	}
	m.Run(second)
	must(t, p.Err())
	equal(t, "shots", shots, 5)
}

func TestBackdatingAPressGainsNoOlderView(t *testing.T) {
	oldest := func(backdate uint64) (age float64) {
		g := newPressers()
		p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
		frame := 0
		p.frame = func() {
			frame++
			g.pad.Set(p.Client, trigger{})
			tickwire.ForgeView(p.Client, p.Tick()-60)
			if frame > 60 && frame%30 == 0 {
				g.pad.Set(p.Client, trigger{Fire: true})
				tickwire.ForgePressTick(p.Client, p.Tick()+1-backdate)
			}
		}
		p.m.Run(4 * second)
		atLeast(t, "shots", len(g.shots), 5)
		for _, s := range g.shots {
			age = max(age, float64(s.tick)-s.seen)
		}
		return age
	}
	onTime := oldest(0)
	atMost(t, "the oldest view of a press that is on time", onTime, 15)
	atMost(t, "the oldest view of a backdated press", oldest(20), onTime)
}

func TestALatePressCannotTakeTheViewBack(t *testing.T) {
	g, cut := newPressers(), new(outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{History: 2 * second}, sim.ClientConfig{Filter: cut.passes})
	g.script(p, trigger{Fire: true})
	p.m.within(second, "the shot to be predicted", func() bool { _, mine, _ := g.players.Mine(p.Client); return mine.Shots == 1 })
	cut.up = true
	g.pad.Set(p.Client, trigger{Fire: true})
	tickwire.ForgeView(p.Client, p.Tick()-40)
	p.m.Run(400 * ms)
	cut.up = false
	p.m.Run(second)
	atLeast(t, "the second shot's view", g.shots[1].seen, g.shots[0].seen)
}

func TestAHandlerThatPressesAgainLeavesTheNextItsStalePress(t *testing.T) {
	type shot struct {
		Aim  uint8
		Fire bool `wire:"pulse"`
	}
	game := tickwire.NewGame("stale")
	pad := tickwire.Input[shot](game, "pad")
	m := newMatch(t, game, "lan", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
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
	m.Run(5 * second)
	atLeast(t, "stale presses", len(first), 1)
	equal(t, "what the second handler got", fmt.Sprint(next), fmt.Sprint(first))
}
