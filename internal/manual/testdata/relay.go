package p

var (
	typed, addr   string
	running       bool
	cfg           peer.Config
	key           token.Key
	first, second *rollback.Session[State, Input]
	founder       bool
	input         Input
)

func readInput() Input { panic(0) }
