package session

import "github.com/tickwire/tickwire/internal/prefetch"

// Expect says that Receive is about to get packets from these senders. It only saves time,
// by asking for the memory of all their connections at once.
func (g *Gate) Expect(senders []Remote) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var space [64]*conn
	conns := space[:0]
	for _, from := range senders {
		if c := g.byRemote[from]; c != nil {
			prefetch.Value(c)
			conns = append(conns, c)
		}
	}
	for _, c := range conns {
		prefetch.Value(c.session)
		prefetch.Value(c.opener)
		prefetch.Value(c.sealer) // for the answer
	}
	for _, c := range conns {
		c.opener.Prefetch()
		c.sealer.Prefetch()
	}
}
