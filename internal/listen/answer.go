//go:build !js

package listen

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

const (
	// A client has stallTime to take each piece of an answer.
	stallTime = 30 * time.Second
	piece     = 32 << 10
)

// answer times each write, where http.Server could only time the whole answer, and so
// would cut off downloads, event streams and long polls.
type answer struct {
	http.ResponseWriter
	control *http.ResponseController
	// HTTP/2 ends a stream at its deadline even if nothing is being written.
	multiplexed bool
	stalled     bool

	mu sync.Mutex // a handler may end a write by setting a deadline from another goroutine
	// own is set once the handler has chosen a deadline, or has taken the connection.
	own bool
}

// limit sets a deadline unless the handler has its own, and reports whether it did.
func (a *answer) limit(deadline time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.own {
		_ = a.control.SetWriteDeadline(deadline)
	}
	return !a.own
}

func (a *answer) begin() { a.limit(time.Now().Add(stallTime)) }

func (a *answer) end(err error) {
	a.stalled = a.stalled || errors.Is(err, os.ErrDeadlineExceeded)
	if a.multiplexed {
		a.limit(time.Time{})
	}
}

func (a *answer) WriteHeader(status int) {
	if status < http.StatusOK { // only these are sent at once
		a.begin()
		defer a.end(nil)
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(b []byte) (written int, err error) {
	for more := true; more; more = err == nil && written < len(b) {
		var n int
		a.begin()
		n, err = a.ResponseWriter.Write(b[written:min(written+piece, len(b))])
		written += n
	}
	a.end(err)
	return written, err
}

func (a *answer) FlushError() error {
	a.begin()
	err := a.control.Flush()
	a.end(err)
	return err
}

func (a *answer) Flush() { _ = a.FlushError() }

// SetWriteDeadline puts the handler's deadline in place of the limit on each piece, and
// zero brings that back.
func (a *answer) SetWriteDeadline(deadline time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.own = !deadline.IsZero()
	return a.control.SetWriteDeadline(deadline)
}

func (a *answer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	a.begin()
	conn, buffers, err := a.control.Hijack()
	a.mu.Lock()
	a.own = a.own || err == nil
	a.mu.Unlock()
	a.end(err)
	return conn, buffers, err
}

// CloseNotify is for routers that still assume it.
func (a *answer) CloseNotify() <-chan bool {
	return a.ResponseWriter.(interface{ CloseNotify() <-chan bool }).CloseNotify()
}

func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
