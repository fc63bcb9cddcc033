package listen

import "sync/atomic"

// HTTPCounters counts what a server from HTTP cut short.
type HTTPCounters struct {
	// Evicted counts connections that gave way, and Stalled answers that were not read in time.
	Evicted, Stalled atomic.Uint64
}
