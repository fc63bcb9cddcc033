package faults

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// Each scenario is a sequence of faults that once broke a room, or that the checks misjudged.
// It is written out, so that it does not change with what seeds draw.

const (
	ms     = time.Millisecond
	second = time.Second
)

type scenario struct {
	tickRate, budget int
	hosted           bool
	link             string
	paths            sim.Path
	// steps are by the time from the start of the run. The player has settled in by 16 s.
	steps map[time.Duration]func(*process)
	// want is an event that shows that the scenario took its course.
	want string
}

var roomScenarios = map[string]scenario{
	"a frozen client hears late that it has timed out": {tickRate: 10, want: "timeouts", steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.freeze(100 * second) },
		17 * second: func(p *process) { p.blackout(55 * second) },
	}},
	"a frozen client moves twice after its session has ended": {tickRate: 20, want: "timeouts", steps: map[time.Duration]func(*process){
		16 * second:  func(p *process) { p.freeze(100 * second) },
		17 * second:  func(p *process) { p.blackout(55 * second) },
		90 * second:  (*process).changeAddress,
		105 * second: (*process).changeAddress,
	}},
	"a queue drains, and leaves a client over a second ahead": {tickRate: 60, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.harshLink("rtt=80ms,rate=16kbit,queue=2s", 10*second) },
	}},
	"a stream's backlog drains when its cap is lifted": {tickRate: 60, paths: sim.WebSocket, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.harshLink("rtt=80ms,rate=16kbit,queue=2s", 10*second) },
	}},
	"a client freezes while its inputs are too far ahead": {tickRate: 30, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.harshLink("rtt=80ms,rate=16kbit,queue=2s", 10*second) },
		26500 * ms:  func(p *process) { p.freeze(7 * second) },
	}},
	"a client goes back from a WebSocket to UDP": {tickRate: 60, link: "rtt=250ms", paths: sim.UDP4 | sim.WebSocket, steps: map[time.Duration]func(*process){
		16 * second:  func(p *process) { p.blockUDP(12 * second) },
		110 * second: expectTransport("udp"),
	}},
	"a guest goes back from a WebSocket to UDP": {tickRate: 60, hosted: true, steps: map[time.Duration]func(*process){
		16 * second:  func(p *process) { p.blockUDP(12 * second) },
		110 * second: expectTransport("udp"),
	}},
	"a resumed client has only the WebSocket of its first grant": {tickRate: 10, paths: sim.WebSocket, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.reload(second) },
		40 * second: expectTransport("websocket"),
	}},
	"a guest presses a button while it connects": {tickRate: 15, hosted: true, link: "rtt=900ms"},
	"a room runs four times as fast, so that a view is many ticks old": {tickRate: 8, link: "rtt=1200ms", steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.room.scaleTime(4, 8*second) },
	}},
	"a room runs four times as fast, so that inputs are many ticks early": {tickRate: 30, link: "rtt=400ms,jitter=130ms", steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.room.scaleTime(4, 12*second) },
		18 * second: func(p *process) { p.setLink("rtt=4ms") },
	}},
	"a room pauses as an entity comes into the view of a client with a small budget": {tickRate: 60, budget: tickwire.BudgetTurnBased, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) {
			p.room.pause(40 * second)
			p.room.inEachRoom(func(room *tickwire.Room) { room.Peer(p.client.ID()).Subscribe("far") })
		},
	}},
	"the news of a pause is held up, and snapshots are not": {tickRate: 10, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.harshLink("rtt=60ms,mtu=90", 10*second) },
		16500 * ms:  func(p *process) { p.room.pause(second) },
	}},
	"a client wakes just as the room slows down": {tickRate: 20, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.suspend(6 * second) },
		21400 * ms:  func(p *process) { p.room.scaleTime(0.1, 12*second) },
	}},
	"an input that a client took back is overtaken by those that replace it": {tickRate: 60, steps: map[time.Duration]func(*process){
		16 * second: func(p *process) { p.harshLink("rtt=600ms,jitter=300ms,dup=50%,reorder=50%", 10*second) },
		17 * second: func(p *process) { p.blackout(3 * second) },
		18 * second: func(p *process) { p.room.pause(4 * second) },
		20 * second: func(p *process) { p.harshLink("rtt=600ms,jitter=300ms,dup=50%,reorder=50%", 6*second) },
	}},
}

func expectTransport(want string) func(*process) {
	return func(p *process) {
		if got := p.transport; len(got) < len(want) || got[len(got)-len(want):] != want {
			p.room.run.Failf("the transport is %q, want %q", got, want)
		}
	}
}

func TestRoomScenariosThatOnceFailed(t *testing.T) {
	for name, s := range roomScenarios {
		t.Run(name, func(t *testing.T) {
			length := 65 * second
			for at := range s.steps {
				length = max(length, at+30*second)
			}
			report := Test(t, s, Config{Seed: 1, Length: length})
			for _, event := range []string{s.want, "presses that ran"} {
				if event != "" && report.Events[event] == 0 {
					t.Errorf("there were no %s", event)
				}
			}
		})
	}
}

func (s scenario) play(run *Run) {
	s.game().playWith(run, func(r *roomRun) {
		pl := &place{room: r, role: token.Player, name: "player", paths: max(s.paths, sim.UDP4)}
		r.places = append(r.places, pl)
		p := &process{room: r, place: pl, name: pl.name, link: "rtt=70ms", paths: pl.paths}
		if s.link != "" {
			p.link = s.link
		}
		pl.launch(p, "join", nil, 60, 0)
		for at, step := range s.steps {
			run.after(at, func() { step(pl.process) })
		}
	})
}

// game has a player who presses twice a second, among entities that jump about.
func (s scenario) game() Room {
	type input struct {
		Press uint32 `wire:"pulse"`
	}
	game := tickwire.NewGame("scenario")
	pad := tickwire.Input[input](game, "pad")
	fleas := tickwire.Entity[uint32](game, "flea")
	pawns := tickwire.Entity[uint8](game, "pawn")
	tickwire.Control(pawns, pad, func(step *tickwire.Step, seen *uint8, in input) {
		if in.Press != 0 {
			for range fleas.Seen(step) {
				*seen++
			}
		}
	})
	newRoom := func(run *Run, config tickwire.RoomConfig) (*tickwire.Room, error) {
		config.TickRate, config.Budget, config.ResumeWindow = s.tickRate, s.budget, 0
		room, err := tickwire.NewRoom(game, config)
		if err != nil {
			return nil, err
		}
		for range 12 {
			fleas.Spawn(room, 0)
		}
		room.SetGroup(fleas.Spawn(room, 0), "far")
		room.OnJoin(func(p *tickwire.Peer) { pawns.SpawnFor(p, 0) })
		room.OnTick(func(step *tickwire.Step) {
			for p := range room.Peers() {
				run.PressRan(pad.Get(p.Seat(0)).Press)
			}
			for _, flea := range fleas.All(step) {
				*flea = run.Rand().Uint32()
			}
		})
		return room, nil
	}
	play := func(run *Run, client *tickwire.Client) func() {
		pad.OnStale(client, func(_ int, in input) { run.PressStale(in.Press) })
		frames := 0
		return func() {
			var in input
			frames++
			if frames%30 == 1 && !run.Calm() {
				in.Press = run.Press(client)
			}
			if client.Tick() == 0 {
				in.Press = 1 << 30 // which must never run
			}
			pad.Set(client, in)
		}
	}
	return Room{Game: game, NewRoom: newRoom, Play: play, Hosted: s.hosted}
}
