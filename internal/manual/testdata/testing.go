package p

var process *sim.Client

func newRoom() *tickwire.Room     { panic(0) }
func newClient() *tickwire.Client { panic(0) }
