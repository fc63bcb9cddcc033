package p

type (
	Hello   struct{ Name string }
	Welcome struct{}
	Say     struct{}
	Target  struct{}
	Order   struct{ Item int }
	Receipt struct{}
	Kill    struct{ Victim tickwire.ID }
)

var (
	Buy = tickwire.Request[Order, Receipt](Game, "")

	name string
	shop interface {
		Buy(context.Context, string, Order) (Receipt, error)
	}
)

func respawn(*tickwire.Room, tickwire.ID) {}

type Map struct{ Number uint8 }

var (
	Level   = tickwire.Static[Map](Game, "")
	Enemies = tickwire.Entity[int](Game, "")

	next      Map
	enemy     int
	hero, old tickwire.ID
)
