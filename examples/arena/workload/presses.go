package workload

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/wire"
)

// inFlight is how long a press that has not run may still be on its way at the end of a match.
const inFlight = time.Second

var controls, _ = wire.Compile[arena.Controls]() // NewRoom reports any error

// press is a frame's input with a pulse, which the server has yet to run.
type press struct {
	input arena.Controls
	at    time.Duration
	// tick is the client's at the press, and screen what it had drawn.
	tick   uint64
	screen bot.View
	// victim is whom its shot hit on that screen, once it has been shown.
	shown  bool
	victim tickwire.ID
}

// notePress remembers a frame's input if it has a pulse.
func (p *Player) notePress(in arena.Controls) {
	controls.Quantize(&in)
	if !controls.HasPulse(&in) || p.Client.Tick() == 0 {
		return
	}
	// Pulses that stay set until a tick takes them are one press.
	if n := len(p.presses); n > 0 && p.presses[n-1].tick == p.Client.Tick() && controls.ButtonsEqual(&in, &p.presses[n-1].input) {
		return
	}
	p.match.presses++
	p.presses = append(p.presses, press{
		input: in, at: p.match.World.Now(), tick: p.Client.Tick(),
		screen: bot.View{Level: p.View.Level, Others: slices.Clone(p.View.Others)},
	})
}

// showShot traces the bot's own beam, as its screen shows it, through the players as
// they were drawn when it pressed the button.
func (p *Player) showShot(shot arena.Shot) {
	tick := p.Client.Tick() - uint64(uint16(p.Client.Tick())-shot.Tick)
	if predicted := tick > p.LastTick; shot.By != p.Body || !predicted {
		return
	}
	for i := range slices.Backward(p.presses) {
		if made := &p.presses[i]; made.input.Fire && !made.shown && sameAim(made.input.Aim, shot.Angle) {
			made.victim, _ = made.screen.Level.Trace(shot.Beam(), shot.Team, made.screen.Players)
			made.shown = true
			return
		}
	}
}

func sameAim(a, b float32) bool {
	x, y := arena.Controls{Aim: a}, arena.Controls{Aim: b}
	controls.Quantize(&x)
	controls.Quantize(&y)
	return x == y
}

// running returns the place of the press that the server is running on this tick, or -1.
func (p *Player) running() int {
	if p.Peer == nil || p.Peer.Away() {
		return -1
	}
	in := arena.Pad.Get(p.Peer.Seat(0))
	return slices.IndexFunc(p.presses, func(made press) bool { return made.input == in })
}

// settlePresses runs at the end of the server's tick. Presses run in order, so those before
// the one that ran are lost.
func (p *Player) settlePresses() {
	ran := p.running()
	if ran < 0 {
		return
	}
	p.match.pressesLost += ran
	for _, lost := range p.presses[:ran] {
		if lost.shown && p.match.board.Scoring {
			p.match.shots++ // or dropping a late shot would score better than running it
		}
	}
	p.presses = slices.Delete(p.presses, 0, ran+1)
}

// overduePresses counts those that have not run, and are too old to.
func (p *Player) overduePresses() (n int) {
	for _, made := range p.presses {
		if p.match.World.Now()-made.at > inFlight {
			n++
		}
	}
	return n
}
