package link_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/link"
)

func Example() {
	cfg := link.Config{Channels: []link.Mode{link.ReliableOrdered}}
	server, client := link.New(cfg), link.New(cfg)

	_ = server.Send(0, []byte("welcome"))
	in, _ := client.Receive(30*time.Millisecond, server.Packet(0, nil, []byte("snapshot")))
	_, msg, _ := client.Next()
	fmt.Printf("%s, %s\n", in.State, msg)

	for now := 40 * time.Millisecond; client.Pending(now); {
		_, _ = server.Receive(now+30*time.Millisecond, client.Packet(now, nil, nil))
	}
	sequence, acked, _ := server.Fate()
	fmt.Println(sequence, acked, server.Stats().RTT)
	// Output:
	// snapshot, welcome
	// 1 true 60ms
}
