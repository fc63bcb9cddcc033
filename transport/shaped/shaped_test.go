package shaped_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
	"github.com/tickwire/tickwire/transport/transporttest"
)

func Example() {
	var memory transport.Memory
	server := memory.Listen()

	var network shaped.Network
	client := network.Wrap(memory.Dial(server.Addr()))
	defer client.Close()
	network.Set(netsim.MustParse("rtt=40ms"))

	start := time.Now()
	_, _ = client.Write([]transport.Datagram{{Data: []byte("hello")}})
	_, _ = server.Read(transport.NewBatch(1))
	fmt.Println(time.Since(start) >= 20*time.Millisecond)
	// Output: true
}

func TestContract(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var memory transport.Memory
		network := shaped.Network{Server: true}
		network.Set(netsim.MustParse("rtt=20ms,jitter=5ms,loss=10%,dup=5%"))
		server := memory.Listen()
		transporttest.Run(t, transporttest.Network{Server: network.Wrap(server), Dial: func() (transport.Transport, transport.Addr) {
			return memory.Listen(), server.Addr()
		}})
	})
}

// pinger returns a function that sends count pings, and reports how many came back and
// how long the last one took.
func pinger(t *testing.T, network *shaped.Network, name string) func(count int) (int, time.Duration) {
	var memory transport.Memory
	server := memory.Listen()
	client := network.Wrap(named{memory.Dial(server.Addr()), name})
	t.Cleanup(func() { _, _ = server.Close(), client.Close() })
	echoes := make(chan time.Time, 1024)
	go func() { _ = transporttest.Echo(server) }()
	go func() { _ = transport.Pump(client, 1, func([]transport.Datagram) { echoes <- time.Now() }, nil) }()
	synctest.Wait()
	return func(count int) (back int, took time.Duration) {
		start := time.Now()
		for range count {
			_, _ = client.Write([]transport.Datagram{{Data: []byte{1}}})
		}
		time.Sleep(20 * time.Second)
		synctest.Wait()
		for ; len(echoes) > 0; back++ {
			took = (<-echoes).Sub(start)
		}
		return back, took
	}
}

type named struct {
	transport.Transport
	name string
}

func (n named) Name() string { return n.name }

func TestNetworkChangesWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network shaped.Network
		ping := pinger(t, &network, "udp")
		for _, rtt := range []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, 0} {
			spec := ""
			if rtt > 0 {
				spec = "rtt=" + rtt.String()
			}
			network.Set(netsim.MustParse(spec))
			if back, took := ping(1); back != 1 || took != rtt {
				t.Errorf("with %q, %d came back after %v", spec, back, took)
			}
		}
	})
}

func TestLossOnAStreamIsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network shaped.Network
		network.Set(netsim.MustParse("rtt=100ms,loss=10%"))
		if back, took := pinger(t, &network, "udp")(500); back < 370 || back > 440 || took != 100*time.Millisecond {
			t.Errorf("datagrams: %d of 500 came back, the last after %v", back, took)
		}
		if back, took := pinger(t, &network, "websocket")(500); back != 500 || took <= 200*time.Millisecond {
			t.Errorf("stream: %d of 500 came back, the last after %v", back, took)
		}
	})
}
