package origin

import (
	"net/netip"
	"slices"
	"strings"
)

// Client walks back from a request's peer through its X-Forwarded-For headers. It stops
// at the first hop that is not trusted, since that could have written the rest.
func Client(peer netip.Addr, forwardedFor []string, trusted []netip.Prefix) netip.Addr {
	addr := peer.Unmap().WithZone("")
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwardedFor, ","), ",")) {
		hop = strings.TrimSpace(hop)
		earlier, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil {
			earlier, err = withPort.Addr(), nil
		}
		if err != nil || !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			break
		}
		addr = earlier.Unmap().WithZone("")
	}
	return addr
}
