//go:build !js

package listen

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"

	"github.com/tickwire/tickwire/transport/udp"
)

const (
	// portTries bounds the search for a port number that is free for both.
	portTries = 64
	// firstDynamicPort starts the range that no service is assigned.
	firstDynamicPort = 49152
)

// Port is one port number, for UDP and TCP, on each address of a host.
type Port struct {
	UDP []*udp.Conn
	TCP []net.Listener
}

// Both opens addr as udp.ListenAll does, and the same addresses for TCP.
func Both(ctx context.Context, addr string) (p Port, err error) {
	host, number, err := net.SplitHostPort(addr)
	if err != nil || number != "0" && number != "" {
		return open(ctx, addr)
	}
	if host != "" {
		if _, err := udp.Resolve(ctx, host); err != nil { // no other port would help
			return Port{}, err
		}
	}
	err = searchPort(func(number string) (err error) {
		p, err = open(ctx, net.JoinHostPort(host, number))
		return err
	})
	return p, err
}

// searchPort tries the system's choice, and then ports at random. Asking again would not
// do: Windows hands out UDP ports in sequence, through blocks that it keeps from TCP.
func searchPort(try func(number string) error) error {
	first := try("0")
	if first == nil {
		return nil
	}
	for range portTries {
		if try(strconv.Itoa(firstDynamicPort+rand.IntN(1<<16-firstDynamicPort))) == nil {
			return nil
		}
	}
	return first
}

func open(ctx context.Context, addr string) (Port, error) {
	sockets, err := udp.ListenAll(ctx, addr)
	if err != nil {
		return Port{}, err
	}
	p := Port{UDP: sockets}
	for _, socket := range sockets {
		listener, err := net.Listen("tcp", socket.LocalAddr().String())
		if err != nil {
			p.Close()
			return Port{}, err
		}
		p.TCP = append(p.TCP, listener)
	}
	return p, nil
}

// Addrs lists where it is bound.
func (p Port) Addrs() (all []netip.AddrPort) {
	for _, socket := range p.UDP {
		all = append(all, socket.LocalAddr())
	}
	return all
}

// Foresee returns the Addrs that addr will have, once its port is free.
func Foresee(ctx context.Context, addr string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	number, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	other, err := Both(ctx, net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	defer other.Close()
	all := other.Addrs()
	for i := range all {
		all[i] = netip.AddrPortFrom(all[i].Addr(), uint16(number))
	}
	return all, nil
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
