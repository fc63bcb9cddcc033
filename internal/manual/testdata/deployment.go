package p

var (
	game interface {
		NewRoom() (*tickwire.Room, error)
	}
	keys    []token.Key
	account string
)
