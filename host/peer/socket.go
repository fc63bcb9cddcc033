//go:build !js

package peer

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

const haveUDP = true

func listen(addr string) (transport.Transport, netip.AddrPort, error) {
	conn, err := udp.Listen(cmp.Or(addr, ":0"))
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	return conn, conn.LocalAddr(), nil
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
