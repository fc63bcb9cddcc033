package udp_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/transporttest"
	"github.com/tickwire/tickwire/transport/udp"
)

func Example() {
	server, _ := udp.Listen("127.0.0.1:0")
	defer server.Close()
	client, _ := udp.Listen("127.0.0.1:0")
	defer client.Close()

	_, _ = client.Write([]transport.Datagram{{Addr: transport.IPAddr(server.LocalAddr()), Data: []byte("hello")}})
	batch := transport.NewBatch(8)
	n, _ := server.Read(batch)
	fmt.Println(n, string(batch[0].Data))
	// Output: 1 hello
}

func listen(t testing.TB, addr string, batched bool) *udp.Conn {
	t.Helper()
	conn, err := udp.Listen(addr)
	if err != nil && strings.Contains(addr, "::") {
		t.Skipf("needs IPv6 on loopback: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if !batched {
		return udp.Wrap(struct{ net.PacketConn }{conn.PacketConn()})
	}
	return conn
}

func TestContract(t *testing.T) {
	for _, c := range []struct{ name, bind, client string }{
		{"IPv4", "127.0.0.1:0", "127.0.0.1"},
		{"IPv6", "[::1]:0", "::1"},
		{"IPv4 to a dual socket", ":0", "127.0.0.1"},
		{"IPv6 to a dual socket", ":0", "::1"},
	} {
		for _, way := range []string{"one at a time", "batched", "coalesced"} {
			t.Run(c.name+", "+way, func(t *testing.T) {
				batched := way != "one at a time"
				server := listen(t, c.bind, batched)
				if way == "coalesced" {
					server.Coalesce()
				}
				to := transport.IPAddr(netip.AddrPortFrom(netip.MustParseAddr(c.client), server.LocalAddr().Port()))
				transporttest.Run(t, transporttest.Network{Server: server, Dial: func() (transport.Transport, transport.Addr) {
					return listen(t, net.JoinHostPort(c.client, "0"), batched), to
				}})
			})
		}
	}
}

func TestLocalhostServesBothFamiliesOnOnePort(t *testing.T) {
	listen(t, "[::1]:0", true)
	conns, err := udp.ListenAll(t.Context(), "LocalHost:0")
	if err != nil || len(conns) != 2 {
		t.Fatalf("%d sockets, %v", len(conns), err)
	}
	defer conns[1].Close()
	v4, v6 := conns[0].LocalAddr(), conns[1].LocalAddr()
	if !v4.Addr().Is4() || !v6.Addr().Is6() || v4.Port() != v6.Port() {
		t.Errorf("bound to %v and %v", v4, v6)
	}
	// Half a server would be worse than an error.
	_ = conns[0].Close()
	if again, err := udp.ListenAll(context.Background(), fmt.Sprint("localhost:", v4.Port())); err == nil {
		t.Errorf("with the IPv6 port busy, got %d sockets and no error", len(again))
	}
}

func TestABadDatagramDoesNotStopItsBatch(t *testing.T) {
	for _, batched := range []bool{true, false} {
		from, to := listen(t, "127.0.0.1:0", batched), listen(t, "127.0.0.1:0", true)
		good := transport.Datagram{Addr: transport.IPAddr(to.LocalAddr()), Data: []byte{1}}
		wrongFamily := transport.Datagram{Addr: transport.IPAddr(netip.AddrPortFrom(netip.IPv6Loopback(), to.LocalAddr().Port())), Data: []byte{2}}
		batch := []transport.Datagram{wrongFamily, good, {Addr: good.Addr, Data: make([]byte, 70_000)}}
		for range 99 {
			batch = append(batch, good)
		}
		if sent, err := from.Write(batch); sent != 100 || err == nil {
			t.Fatalf("sent %d, error %v", sent, err)
		}
		in := transport.NewBatch(128)
		for got := 0; got < 100; {
			n, err := to.Read(in)
			if got += n; err != nil || in[0].Addr != transport.IPAddr(from.LocalAddr()) {
				t.Fatalf("read from %v: %v", in[0].Addr, err)
			}
		}
	}
}

func exchange(t testing.TB, size int, batched bool) func() {
	from, to := listen(t, "127.0.0.1:0", batched), listen(t, "127.0.0.1:0", batched)
	out, in := make([]transport.Datagram, size), transport.NewBatch(size)
	for i := range out {
		out[i] = transport.Datagram{Addr: transport.IPAddr(to.LocalAddr()), Data: make([]byte, 100)}
	}
	return func() {
		sent, _ := from.Write(out)
		for sent > 0 {
			n, err := to.Read(in)
			if sent -= n; err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestNoAllocationForAPacket(t *testing.T) {
	if n := testing.AllocsPerRun(100, exchange(t, 8, true)); n != 0 {
		t.Errorf("%v allocations a batch", n)
	}
}

func BenchmarkBatchOf64(b *testing.B) {
	for name, batched := range map[string]bool{"batched": true, "one at a time": false} {
		b.Run(name, func(b *testing.B) {
			run := exchange(b, 64, batched)
			for b.Loop() {
				run()
			}
		})
	}
}
