package p

var (
	file      *os.File
	recording *replay.Reader
)

var in *os.File

func newRoom(tickwire.RoomConfig) (*tickwire.Room, error) { panic(0) }
