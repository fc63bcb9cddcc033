package host

import (
	"context"
	"errors"
	"net/netip"

	"github.com/tickwire/tickwire/transport"
)

const peersHaveUDP = false

func listenForPeers(string) (transport.Transport, netip.AddrPort, error) {
	return nil, netip.AddrPort{}, nil
}

func resolvePeer(context.Context, string) ([]netip.AddrPort, error) {
	return nil, errors.ErrUnsupported
}

func localAddresses(netip.AddrPort) []netip.AddrPort { return nil }
