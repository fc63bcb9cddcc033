package route

import (
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

// A host that has a relay can also run a hub on its own socket, its door, for guests who
// dial its address. They never meet the relay's guests, so only a star can have one.

// place is a slot in the relay's room or, with atDoor, in the door's.
type place uint16

const atDoor place = 1 << 8

// door is a node's membership of its own second hub.
type door struct {
	tag    frame.Tag
	keepAt time.Duration
}

func (n *Node) keepDoor() {
	if n.cfg.Door && !n.closing && n.every(&n.door.keepAt, keepPeriod) {
		n.door.tag = n.hub.Reside(n.now, loopback)
	}
}

func (n *Node) fromDoor(b []byte) {
	if b[0] == frame.KindForwarded && len(b) > frame.ForwardedHeader {
		n.fromMember(atDoor|place(b[1]), b[frame.ForwardedHeader:])
	}
}
