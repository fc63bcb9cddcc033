package p

type Wind struct{}

var (
	step     func(*Player, Controls, Wind)
	controls Controls
	state    Player
	ack      uint64
)

func send(...any) {}
