package world

import "github.com/tickwire/tickwire/internal/prefetch"

// maxLikely keeps what a tick asks for at its start well within the processor's cache.
const maxLikely = 1024

// prefetchLikely asks for the entities that the last tick changed, as most will change again.
func (w *World) prefetchLikely() {
	for _, e := range w.likely {
		prefetch.Value(e)
	}
	for _, e := range w.likely {
		prefetch.Bytes(e.Value, 1)
	}
}
