package transporttest_test

import (
	"fmt"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/transporttest"
)

func ExampleEcho() {
	var network transport.Memory
	server, client := network.Listen(), network.Listen()
	defer server.Close()
	go func() { _ = transporttest.Echo(server) }()

	_, _ = client.Write([]transport.Datagram{{Addr: server.Addr(), Data: []byte("ping")}})
	batch := transport.NewBatch(1)
	_, err := client.Read(batch)
	fmt.Println(string(batch[0].Data), err)
	// Output: ping <nil>
}
