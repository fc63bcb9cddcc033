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
