package predict_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/predict"
)

func Example() {
	type Player struct {
		X float64 `wire:"lerp"`
	}
	step := func(p *Player, move, wind float64) { p.X += move + wind }
	player, err := predict.New(predict.Config[Player, float64, float64]{Step: step})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		seq := player.Apply(10) // send the input with seq
		fmt.Println("input", seq, "moves to", player.Drawn(0).X)
	}

	// The server says that input 1 ran into a wall.
	result := player.Reconcile(0, Player{X: 0}, 1)
	fmt.Println(result.Outcome, "from", result.Drawn.X, "to", result.Settled.X)
	fmt.Println("half way:", player.Drawn(50*time.Millisecond).X)
	// Output:
	// input 1 moves to 10
	// input 2 moves to 20
	// input 3 moves to 30
	// eased from 30 to 20
	// half way: 25
}
