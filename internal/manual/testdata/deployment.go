package p

var (
	game interface {
		NewRoom() (*tickwire.Room, error)
	}
)
