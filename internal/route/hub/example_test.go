package hub_test

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/hub"
)

func Example() {
	var answer []byte
	h := hub.New(hub.Config{}, func(_ frame.Addr, datagram []byte) { answer = append(answer[:0], datagram...) })
	peer := frame.Addr{Conn: 1}

	h.Receive(0, peer, frame.Knock{Version: frame.Version, Room: frame.Room{1}}.Append(nil))
	challenge, _ := frame.ReadChallenge(answer)
	h.Receive(0, peer, frame.Join{Cookie: challenge.Cookie, Ticket: challenge.Ticket, Create: true}.Append(nil))
	fmt.Println(h.Stats().Rooms, "room,", h.Stats().Peers, "peer")
	// Output: 1 room, 1 peer
}
