package peer

import (
	"net/netip"

	"github.com/tickwire/tickwire/transport"
)

const haveUDP = false

func listen(string) (transport.Transport, netip.AddrPort, error) {
	return nil, netip.AddrPort{}, nil
}

func localAddresses(netip.AddrPort) []netip.AddrPort { return nil }
