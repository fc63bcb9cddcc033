package rollback

import (
	"slices"
	"sync"

	"github.com/tickwire/tickwire/internal/drive"
)

// wasDropped is the reason in a goodbye to a node that the sender went on without. That
// node may have missed the report, and must not take the goodbye for a forfeit.
const wasDropped = drive.Kicked

// outcasts lists those nodes, even after their seats have gone to others. It has a lock
// because a driver may close the mesh from any goroutine.
type outcasts struct {
	mu    sync.Mutex
	nodes []drive.ID
}

func (s *Session[S, I]) noteOutcasts() {
	o, seats := &s.outcasts, s.members.seats
	o.mu.Lock()
	defer o.mu.Unlock()
	o.nodes = slices.DeleteFunc(o.nodes, func(node drive.ID) bool { return s.peerOf(node) == nil || seats.first(node) >= 0 })
	for _, seat := range seats {
		if seats.first(seat.node) < 0 && !slices.Contains(o.nodes, seat.node) {
			o.nodes = append(o.nodes, seat.node)
		}
	}
}

// DismissDropped must come before the mesh is closed, by the session or by its driver.
func (c core[S, I]) DismissDropped() {
	o := &c.session.outcasts
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, node := range o.nodes {
		c.session.mesh.Dismiss(node, drive.Goodbye{Reason: wasDropped})
	}
}
