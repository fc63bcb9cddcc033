package p

var (
	file      *os.File
	recording *replay.Reader
	victim    *tickwire.Peer
	killer    tickwire.ID
	playerID  tickwire.PeerID
	minter    token.Minter
)

func reportResult() {}

func aimCameraAt(tickwire.ID) {}

func newRoom(tickwire.RoomConfig) (*tickwire.Room, error) { panic(0) }
