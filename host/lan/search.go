package lan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/transport"
)

// search is the questions of one Find, and the servers that answered them.
type search struct {
	mu    sync.Mutex
	asked map[id]time.Time
	found map[id]Found
}

func (s *search) ask(game id) []byte {
	nonce := randomID()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked[nonce] = time.Now()
	return encodeQuestion(game, nonce)
}

func (s *search) hear(batch []transport.Datagram) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range batch {
		a, ok := parseAnswer(d.Data)
		sent, asked := s.asked[a.nonce]
		known, seen := s.found[a.server]
		if !ok || !asked || !seen && len(s.found) >= maxFound {
			continue
		}
		latest := Found{a.Listing, netip.AddrPortFrom(d.Addr.AddrPort().Addr(), a.Port), time.Since(sent)}
		// A server on this machine answers on each interface. Loopback always reaches it.
		if seen && !latest.Addr.Addr().IsLoopback() {
			latest.Addr = known.Addr
		}
		if seen {
			latest.RTT = min(latest.RTT, known.RTT)
		}
		s.found[a.server] = latest
	}
}

func (s *search) results() []Found {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.found), func(a, b Found) int { return cmp.Compare(a.RTT, b.RTT) })
}
