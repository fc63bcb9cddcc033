package play_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/play"
	"github.com/tickwire/tickwire/rollback"
)

func ExampleRunDrill() {
	for _, mode := range []bridge.Mode{bridge.Off, bridge.Settle} {
		drill, err := play.RunDrill(mode, play.JumpAt-1, 4)
		if err != nil {
			panic(err)
		}
		fmt.Printf("%v: %d of %d presses lost, recovered %v\n", mode, drill.Tape.Lost, drill.Tape.Total, drill.Recovered)
	}
	// Output:
	// off: 1 of 3 presses lost, recovered false
	// settle: 0 of 3 presses lost, recovered true
}

// These are the freezes that the page shows.
func TestOnlySettlePassesEveryDrill(t *testing.T) {
	passed := map[bridge.Mode]string{}
	for _, mode := range []bridge.Mode{bridge.Off, bridge.Fixed, bridge.Settle} {
		for _, freeze := range play.Freezes() {
			drill, err := play.RunDrill(mode, freeze.At, freeze.Ticks)
			if err != nil {
				t.Fatal(err)
			}
			passed[mode] += map[bool]string{true: "y", false: "n"}[drill.Recovered]
		}
	}
	if got := fmt.Sprint(passed); got != "map[settle:yyyy fixed:yyyn off:nnny]" {
		t.Error(got)
	}
}

func TestTapeCountsLostPressesAtAnyDisplayRate(t *testing.T) {
	for _, rate := range []time.Duration{20, 60, 144, 240} {
		for mode, want := range map[bridge.Mode]int{bridge.Off: 10, bridge.Settle: 0} {
			var now time.Duration
			session, err := rollback.New(duel.Game(), rollback.Config{
				Local: 2, Delay: new(2), Bridge: &bridge.Config{Mode: mode},
				Offline: &rollback.Offline{Clock: func() time.Duration { return now }},
			})
			if err != nil {
				t.Fatal(err)
			}
			tape := play.NewTape(session)
			session.OnConfirm(func(f *duel.Frame, _ uint64) { tape.Confirm(f.Number, f.Inputs[0].Buttons) })
			// Each second has one tap inside a freeze, and one well after it.
			for i := range 10 * rate {
				var in duel.Input
				switch i % rate {
				case rate / 4:
					session.Freeze(9)
				case rate/4 + rate/20, 3 * rate / 4:
					in.Buttons = duel.Attack
				}
				now += time.Second / rate
				tape.Sample(now, in.Buttons)
				if err := session.Update(in, duel.Input{}); err != nil {
					t.Fatal(err)
				}
			}
			if tape.Total != 20 || tape.Lost != want || len(tape.Freezes) != 8 {
				t.Errorf("%v at %d Hz: lost %d of %d, with %d freezes in view", mode, rate, tape.Lost, tape.Total, len(tape.Freezes))
			}
		}
	}
}
