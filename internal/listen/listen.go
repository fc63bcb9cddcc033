//go:build !js

package listen

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/tickwire/tickwire/transport/udp"
)

// portTries bounds the search for a port number that is free for both.
const portTries = 16

// Port is one port number, for UDP and TCP, on each address of a host.
type Port struct {
	UDP []*udp.Conn
	TCP []net.Listener
}

// Both opens addr as udp.ListenAll does, and the same addresses for TCP.
func Both(ctx context.Context, addr string) (p Port, err error) {
	_, number, _ := net.SplitHostPort(addr)
	for range portTries {
		p = Port{}
		if p.UDP, err = udp.ListenAll(ctx, addr); err != nil {
			break
		}
		for _, socket := range p.UDP {
			var listener net.Listener
			if listener, err = net.Listen("tcp", socket.LocalAddr().String()); err != nil {
				break
			}
			p.TCP = append(p.TCP, listener)
		}
		if err == nil {
			return p, nil
		}
		if p.Close(); number != "0" {
			break
		}
	}
	return Port{}, err
}

// Reachable is addr, or localhost if that was bound to a wildcard, as none can be dialled.
func Reachable(addr string, bound netip.AddrPort) string {
	if bound.Addr().IsUnspecified() {
		return fmt.Sprint("localhost:", bound.Port())
	}
	return addr
}

// Close frees the port.
func (p Port) Close() {
	for _, socket := range p.UDP {
		_ = socket.Close()
	}
	for _, listener := range p.TCP {
		_ = listener.Close()
	}
}
