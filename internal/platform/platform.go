// Package platform is what real drivers need of the machine or the browser: a clock,
// an HTTP request, and a transport to one endpoint.
package platform

import (
	"context"
	"runtime"
	"time"
)

// MaxAnswer is the longest HTTP answer. It has room for the most endpoints, in JSON.
const MaxAnswer = 256 << 10

var epoch = time.Now()

// Now is the monotonic clock of every core in this process.
func Now() time.Duration {
	if elapsed := time.Since(epoch); elapsed >= 0 {
		return elapsed
	}
	// Only the clock of testing/synctest runs earlier, and cores need a positive time.
	return time.Since(time.Date(1999, time.December, 31, 0, 0, 0, 0, time.UTC))
}

// Linger calls step until it is done, and then end. It blocks, since the program may exit
// next, except in a browser, where it may be in a callback that must not.
func Linger(step func() (done bool), end func()) {
	linger := func() {
		for !step() {
			time.Sleep(5 * time.Millisecond)
		}
		end()
	}
	if runtime.GOOS == "js" {
		go linger()
	} else {
		linger()
	}
}

type cookiesKey struct{}

// WithCookies has a browser's Fetch send its cookies to another origin too.
func WithCookies(ctx context.Context) context.Context {
	return context.WithValue(ctx, cookiesKey{}, true)
}

// Signal wakes one goroutine.
type Signal chan struct{}

// NewSignal returns a Signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks, and is remembered.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
