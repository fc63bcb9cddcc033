package bridge_test

import (
	"fmt"

	"github.com/tickwire/tickwire/bridge"
)

func Example() {
	type Pad struct {
		Jump bool `wire:"button"`
	}
	b, err := bridge.New[Pad](bridge.Config{})
	if err != nil {
		panic(err)
	}
	for tick := range 6 {
		poll := Pad{Jump: tick == 2}
		if frozen := tick >= 1 && tick <= 3; frozen {
			b.Hold(&poll)
		} else if b.Next(&poll).Jump {
			fmt.Println("the jump made in the freeze plays on tick", tick)
		}
	}
	// Output: the jump made in the freeze plays on tick 5
}
