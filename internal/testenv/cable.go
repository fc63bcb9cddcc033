//go:build !js

package testenv

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"time"
)

// Cable forwards a TCP port and a UDP port on loopback, and can be unplugged. Unlike a
// simulated network, it is outside the client, so a browser sees its own connections fail.
type Cable struct {
	t   testing.TB
	tcp net.Listener
	udp net.PacketConn

	mu      sync.Mutex
	plugged context.Context // ends with the start of an outage
	unplug  context.CancelFunc
	flows   map[string]net.Conn
}

// NewCable listens until the test ends. Connect says where it leads.
func NewCable(t testing.TB) *Cable {
	t.Helper()
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tcp.Close() })
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = udp.Close() })
	c := &Cable{t: t, tcp: tcp, udp: udp, flows: map[string]net.Conn{}}
	c.plugIn()
	return c
}

// TCP is the address for clients' streams.
func (c *Cable) TCP() string { return c.tcp.Addr().String() }

// UDP is the address for clients' datagrams.
func (c *Cable) UDP() string { return c.udp.LocalAddr().String() }

// Connect starts to forward to a server's two addresses.
func (c *Cable) Connect(tcp, udp string) {
	go c.forwardStreams(tcp)
	go c.forwardDatagrams(udp)
}

// Outage breaks every stream, and for a time closes new ones and loses every datagram.
// Like a router that has restarted, the cable then gives each client a new address.
func (c *Cable) Outage(length time.Duration) {
	c.mu.Lock()
	c.unplug()
	clear(c.flows)
	c.mu.Unlock()
	time.Sleep(length)
	c.plugIn()
}

func (c *Cable) plugIn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plugged, c.unplug = context.WithCancel(c.t.Context())
}

// dial returns a connection that the next outage closes. During one it fails.
func (c *Cable) dial(network, addr string) (net.Conn, error) {
	if err := c.plugged.Err(); err != nil {
		return nil, err
	}
	conn, err := net.Dial(network, addr)
	if err == nil {
		context.AfterFunc(c.plugged, func() { _ = conn.Close() })
	}
	return conn, err
}

func (c *Cable) forwardStreams(to string) {
	pipe := func(dst, src net.Conn) {
		_, _ = io.Copy(dst, src)
		_ = dst.Close()
	}
	for {
		client, err := c.tcp.Accept()
		if err != nil {
			return
		}
		c.mu.Lock()
		server, err := c.dial("tcp", to)
		c.mu.Unlock()
		if err != nil {
			_ = client.Close()
			continue
		}
		go pipe(client, server)
		go pipe(server, client)
	}
}

func (c *Cable) forwardDatagrams(to string) {
	buffer := make([]byte, 1<<16)
	for {
		n, client, err := c.udp.ReadFrom(buffer)
		if err != nil {
			return
		}
		if server := c.flow(client, to); server != nil {
			_, _ = server.Write(buffer[:n])
		}
	}
}

// flow returns a client's socket towards the server, or nil in an outage.
func (c *Cable) flow(client net.Addr, to string) net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if server := c.flows[client.String()]; server != nil {
		return server
	}
	server, err := c.dial("udp", to)
	if err != nil {
		return nil
	}
	c.flows[client.String()] = server
	go func() {
		buffer := make([]byte, 1<<16)
		for {
			n, err := server.Read(buffer)
			if err != nil {
				return
			}
			_, _ = c.udp.WriteTo(buffer[:n], client)
		}
	}()
	return server
}
