package bot_test

import (
	"fmt"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
)

func ExampleBrain() {
	view := &bot.View{
		Level:  &arena.Maps[0],
		Self:   arena.Player{X: 500, Y: 384, Health: 100, Ammo: 1},
		Others: []bot.Other{{ID: 2, Player: arena.Player{X: 700, Y: 384, Health: 100, Team: 1}}},
	}
	for _, style := range []bot.Style{bot.Honest, bot.Snapping} {
		fmt.Println("fires at first sight:", bot.NewBrain(1, style).Think(1.0/60, view).Fire)
	}
	// Output:
	// fires at first sight: false
	// fires at first sight: true
}
