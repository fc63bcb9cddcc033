package trial_test

import (
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host/internal/trial"
)

func ExampleNewRoom() {
	room, err := trial.NewRoom(tickwire.RoomConfig{TickRate: 30})
	fmt.Println(room.TickRate(), err)
	// Output: 30 <nil>
}
