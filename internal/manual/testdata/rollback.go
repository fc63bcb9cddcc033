package p

type (
	Hands  struct{}
	Move   struct{}
	Orders struct{}
	World  struct {
		X         fixed.Num
		Over      bool
		LastFrame uint64
	}
)

type voice interface{ Stop() }

var (
	code    string
	session *rollback.Session[World, Orders]
	voices  map[uint64]voice
)

func step(*World, *rollback.Frame[Orders]) {}
func readHands() Hands                     { panic(0) }
func play(any) voice                       { panic(0) }
