package p

var (
	typed    string
	running  bool
	members  map[string]bool
	identity invite.Identity
	cfg      peer.Config
	hosted   *peer.Room
)

func readControls() Controls { panic(0) }
