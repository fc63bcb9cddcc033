package p

type (
	Damage struct {
		Victim tickwire.ID
		Amount int
	}
	Place struct{ X, Y float32 }
)

const speed = 1

var (
	Damaged  = tickwire.Event[Damage](Game, "")
	Footstep = tickwire.Effect[Place](Game, "")

	id tickwire.ID
	p  *Player
)

func showConnectionWarning() {}

type Wind struct{}

var (
	step     func(*Player, Controls, Wind)
	controls Controls
	state    Player
	ack      uint64
)

func send(...any) {}
