package link

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/ring"
)

// Prefetch asks for the memory beyond the Link itself that a tick is likely to use.
func (l *Link) Prefetch() {
	prefetch.Slice(l.channels)
	prefetch.Slice(l.in.ready)
	prefetch.Slice(l.out.active)
	ring.Prefetch(&l.history.packets.Queue)
	ring.Prefetch(&l.history.fates.Queue)
	prefetch.Value(l.out.served)
}

// PrefetchQueue follows Prefetch, for the queue of the channel that sent last.
func (l *Link) PrefetchQueue() {
	if c := l.out.served; c != nil {
		ring.Prefetch(&c.chunks.Queue)
		ring.Prefetch(&c.data.Queue)
	}
}
