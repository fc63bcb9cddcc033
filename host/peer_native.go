//go:build !js

package host

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

const peersHaveUDP = true

func listenForPeers(addr string) (transport.Transport, netip.AddrPort, error) {
	conn, err := udp.Listen(cmp.Or(addr, ":0"))
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	return conn, conn.LocalAddr(), nil
}

// resolvePeer returns one address of each family that the name has.
func resolvePeer(ctx context.Context, address string) (addrs []netip.AddrPort, err error) {
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	ips, err := udp.Resolve(ctx, name)
	for _, ip := range slices.CompactFunc(ips, func(a, b netip.Addr) bool { return a.Is4() == b.Is4() }) {
		addrs = append(addrs, netip.AddrPortFrom(ip.Unmap(), uint16(port)))
	}
	return addrs, err
}

// localAddresses lists where a socket can be reached, IPv4 first.
func localAddresses(bound netip.AddrPort) (local []netip.AddrPort) {
	if !bound.Addr().IsUnspecified() {
		return []netip.AddrPort{bound}
	}
	// Without them there is still the address that the relay sees.
	all, _ := net.InterfaceAddrs()
	for _, addr := range all {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			local = append(local, netip.AddrPortFrom(prefix.Addr(), bound.Port()))
		}
	}
	slices.SortStableFunc(local, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return local
}
