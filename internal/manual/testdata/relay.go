package p

var (
	typed, addr string
	running     bool
	cfg         peer.Config
	key         token.Key
	founder     bool
	input       Input
)
