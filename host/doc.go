// Package host runs rooms and clients on real networks, with the real clock.
//
// [ListenAndServe] serves one room, and a [Server] any number of them. [Dial] joins
// one, and a [Dialer] has the settings. The same code builds for the browser, where it
// uses the browser's own WebTransport, WebSocket and fetch, and links no HTTP code.
package host

import "time"

var epoch = time.Now()

// now is the monotonic clock of every core in this process.
func now() time.Duration { return time.Since(epoch) }

// signal wakes one goroutine. Raising it never blocks, and is remembered.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
