package duel

import (
	"testing"

	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

func TestLeavingNeitherHealsNorSavesAFighter(t *testing.T) {
	var s State
	Init(&s, rollback.Match{Players: 3})
	s.Countdown = 0
	hurt, falling := &s.Fighters[1], &s.Fighters[2]
	hurt.Damage = 87
	falling.Position = fixed.Vec2{X: LedgeX + 40*one, Y: -20 * one}
	falling.Grounded = false
	for frame := range 400 {
		absent := uint64(0b110)
		if frame >= 200 {
			absent = 0
		}
		Step(&s, &Frame{Inputs: make([]Input, 3), Absent: absent})
	}
	if hurt.Damage != 87 || hurt.Stocks != Stocks || falling.Stocks != Stocks-1 {
		t.Errorf("one is back with %d%% and %d stocks, and the one that was falling with %d", hurt.Damage, hurt.Stocks, falling.Stocks)
	}
}
