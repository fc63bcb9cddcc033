package p

var process *sim.Client

func openRoom(tickwire.RoomConfig) (*tickwire.Room, error) { panic(0) }

func newRoom() *tickwire.Room     { panic(0) }
func newClient() *tickwire.Client { panic(0) }

var (
	first, second *rollback.Session[State, Input]
)

func readInput() Input { panic(0) }
