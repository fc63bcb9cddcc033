package transport

import (
	"errors"
	"time"
)

const (
	// Single errors are routine: some systems report one for each client that vanished.
	errorsBeforePause = 32
	errorPause        = 5 * time.Millisecond
)

// Pump reads t, up to size datagrams at a time, and passes each batch to handle, which
// must not keep it. It returns the error that closed t. Other errors go to failed,
// which may be nil, and a transport that does nothing but fail is read slowly.
func Pump(t Transport, size int, handle func([]Datagram), failed func(error)) error {
	batch := NewBatch(size)
	for streak := 0; ; {
		n, err := t.Read(batch)
		if n > 0 {
			streak = 0
			handle(batch[:n])
		}
		if err == nil {
			continue
		}
		if errors.Is(err, ErrClosed) {
			return err
		}
		if failed != nil {
			failed(err)
		}
		if streak++; streak >= errorsBeforePause {
			time.Sleep(errorPause)
		}
	}
}
