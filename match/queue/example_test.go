package queue_test

import (
	"fmt"

	"github.com/tickwire/tickwire/match/queue"
)

func Example() {
	tickets := []queue.Ticket{
		{Players: []string{"red"}, Rating: 1500},
		{Players: []string{"green"}, Rating: 2200},
		{Players: []string{"blue"}, Rating: 1540},
	}
	for _, m := range queue.Search(queue.Rules{}, tickets, []string{"eu"}, nil) {
		fmt.Println(m.Teams[0][0].Players, "v", m.Teams[1][0].Players, "in", m.Region)
	}
	// Output: [red] v [blue] in eu
}
