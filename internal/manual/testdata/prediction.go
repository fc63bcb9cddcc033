package p

type (
	Ball   struct{ X, VX float32 }
	Map    struct{ Walls []int }
	Damage struct {
		Victim tickwire.ID
		Amount int
	}
	Place struct{ X, Y float32 }
)

const speed = 1

var (
	Balls    = tickwire.Entity[Ball](Game, "")
	Level    = tickwire.Static[Map](Game, "")
	Damaged  = tickwire.Event[Damage](Game, "")
	Footstep = tickwire.Effect[Place](Game, "")

	id tickwire.ID
	p  *Player
)

func slide(*Player, []int)   {}
func showConnectionWarning() {}

type Wind struct{}

var (
	step     func(*Player, Controls, Wind)
	controls Controls
	state    Player
	ack      uint64
)

func send(...any) {}
