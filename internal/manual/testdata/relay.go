package p

var (
	typed, addr   string
	running       bool
	cfg           peer.Config
	key           token.Key
	first, second *rollback.Session[State, Input]
	founder       bool
	match         *sim.Match
	me, friend    *tickwire.Client
	input         Input
)

func readInput() Input       { panic(0) }
func readControls() Controls { panic(0) }
