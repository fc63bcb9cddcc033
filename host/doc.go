// Package host runs rooms and clients on real networks, with the real clock.
//
// [ListenAndServe] serves one room, and a [Server] any number of them. [Dial] joins
// one, and a [Dialer] has the settings. The same code builds for the browser, where it
// uses the browser's own WebTransport, WebSocket and fetch, and links no HTTP code.
package host

import "time"

var epoch = time.Now()

// now is the monotonic clock of every core in this process.
func now() time.Duration {
	if elapsed := time.Since(epoch); elapsed >= 0 {
		return elapsed
	}
	// Only the clock of testing/synctest runs earlier, and cores need a positive time.
	return time.Since(time.Date(1999, time.December, 31, 0, 0, 0, 0, time.UTC))
}

// signal wakes one goroutine. Raising it never blocks, and is remembered.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
