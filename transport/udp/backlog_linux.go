package udp

import (
	"sync"
	"time"
)

const (
	// promptLife is how long after a call of CatchUp the reader counts on another.
	promptLife = 250 * time.Millisecond
	// patience bounds the wait for a reader that is held up.
	patience = 5 * time.Millisecond
)

// backlog is where a resting reader meets those who need the datagrams that have gathered.
type backlog struct {
	prompt chan struct{}
	alarm  *time.Timer // the reader's

	mu       sync.Mutex
	changed  sync.Cond
	giveUp   *time.Timer
	awaited  bool      // giveUp is running
	lagging  bool      // the reader is taking rests
	handled  time.Time // it has dealt with all that came before
	prompted time.Time
}

func newBacklog() *backlog {
	b := &backlog{prompt: make(chan struct{}, 1), alarm: time.NewTimer(longRest)}
	b.changed.L = &b.mu
	b.giveUp = time.AfterFunc(patience, b.release)
	b.giveUp.Stop()
	return b
}

// await returns once the reader has dealt with all that came before a time. Without gather it
// also ends the long rests.
func (b *backlog) await(before time.Time, gather bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !gather {
		b.prompted = time.Time{}
	} else if before.After(b.prompted) {
		b.prompted = before
	}
	for b.lagging && b.handled.Before(before) {
		if !b.awaited {
			b.awaited = true
			b.giveUp.Reset(patience)
			b.wakeReader()
		}
		b.changed.Wait()
	}
}

func (b *backlog) wakeReader() {
	select {
	case b.prompt <- struct{}{}:
	default:
	}
}

func (b *backlog) isPrompted(now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return now.Sub(b.prompted) < promptLife
}

// rest is for a reader that has dealt with all that came before a time.
func (b *backlog) rest(handled time.Time, atMost time.Duration) {
	b.report(handled, true)
	b.alarm.Reset(atMost)
	select {
	case <-b.prompt:
	case <-b.alarm.C:
	}
}

// release lets nobody wait until the reader next rests.
func (b *backlog) release() { b.report(time.Time{}, false) }

func (b *backlog) report(handled time.Time, lagging bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handled, b.lagging = handled, lagging
	select {
	case <-b.prompt: // a waiter who needs more will ask again
	default:
	}
	if b.awaited {
		b.awaited = false
		b.giveUp.Stop()
		b.changed.Broadcast()
	}
}
