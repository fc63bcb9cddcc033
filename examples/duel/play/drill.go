package play

import (
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

// Single bits of duel.Input.Buttons, for a keyboard.
const (
	// Down has no meaning in the rules. It is set along with the stick, so that the
	// bridge guards a tap on that key as it does a press.
	Down  uint16 = 1 << 2
	Jump         = duel.Jump & (duel.Jump >> 1)
	Dodge        = duel.Dodge & (duel.Dodge >> 1)
)

// The ticks of a drill.
const (
	DropAt     = 20
	JumpAt     = 23
	DodgeAt    = 29
	DrillTicks = 110
)

// Drill is one try at the quick way up from the ledge: drop, jump, dodge.
type Drill struct {
	// States has the game as it stood after each tick.
	States []duel.State
	Tape   *Tape
	// Recovered reports whether the fighter landed on the stage out of the dodge.
	Recovered bool
}

// RunDrill plays the drill with perfect timing on a real session, which it freezes for
// some ticks from a given one.
func RunDrill(mode bridge.Mode, freezeAt, ticks int) (*Drill, error) {
	game := duel.Game()
	game.Init = func(s *duel.State, match rollback.Match) {
		duel.Init(s, match)
		f := &s.Fighters[0]
		s.Countdown, f.Grounded, f.Position = 0, false, fixed.Vec2{X: duel.LedgeX + fixed.Int(6), Y: fixed.Int(-10)}
	}
	var now time.Duration
	session, err := rollback.New(game, rollback.Config{
		Local: 2, Delay: new(0), Bridge: &bridge.Config{Mode: mode},
		Offline: &rollback.Offline{Clock: func() time.Duration { return now }},
	})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	d := &Drill{Tape: NewTape(session)}
	session.OnConfirm(func(frame *duel.Frame, _ uint64) { d.Tape.Confirm(frame.Number, frame.Inputs[0].Buttons) })
	for i := range DrillTicks {
		if i == freezeAt {
			session.Freeze(ticks)
		}
		now += tick
		in := drillInput(i)
		d.Tape.Sample(now, in.Buttons)
		if err := session.Update(in, duel.Input{}); err != nil {
			return nil, err
		}
		d.States = append(d.States, *session.State())
	}
	d.Recovered = session.State().Fighters[0].Recoveries > 0
	return d, nil
}

func drillInput(i int) duel.Input {
	switch i {
	case DropAt, DropAt + 1:
		return duel.Input{Buttons: Down, StickY: -duel.StickMax}
	case JumpAt, JumpAt + 1:
		return duel.Input{Buttons: Jump}
	case DodgeAt, DodgeAt + 1:
		return duel.Input{Buttons: Dodge, StickX: -duel.StickMax}
	}
	return duel.Input{}
}

// Freeze is a badly timed freeze for a drill.
type Freeze struct {
	Where     string
	At, Ticks int
}

// Freezes returns some that tell the bridge's modes apart.
func Freezes() []Freeze {
	return []Freeze{
		{"over the jump", JumpAt - 1, 4},
		{"between the jump and the dodge", JumpAt + 2, 4},
		{"over the drop and the jump", DropAt - 1, 7},
		{"a moment before the drop", DropAt - 9, 5},
	}
}
