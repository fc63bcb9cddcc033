package p

type (
	Crate struct {
		X, Y float32
		Open bool
	}
	Hand  struct{ Pos [3]float32 }
	Tally struct{ Red int }
)

var (
	Crates = tickwire.Entity[Crate](Game, "")
	Hands  = tickwire.Entity[Hand](Game, "")
	Score  = tickwire.Single[Tally](Game, "")

	tracker interface{ Position() [3]float32 }
)

func clampToReach(from, to [3]float32) [3]float32 { return to }
