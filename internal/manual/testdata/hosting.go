package p

var (
	chess, arena interface {
		NewRoom() (*tickwire.Room, error)
	}
	lobby *tickwire.Room
	site  http.Handler
)
