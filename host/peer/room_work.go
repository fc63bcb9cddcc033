package peer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
)

const workPoll = 10 * time.Millisecond

// work is a hosted room's slow work.
type work struct {
	settleTime         time.Duration
	running, cancelled atomic.Int32
	// A job is unsettled until the room has had time to act on its result. finished counts
	// those that have returned since the room's last step.
	unsettled, finished atomic.Int32

	// These belong to the room's goroutine.
	delivered int32
	settleAt  time.Duration
}

func (w *work) start(ctx context.Context, job func(context.Context)) {
	w.running.Add(1)
	w.unsettled.Add(1)
	go func() {
		defer w.running.Add(-1)
		job(ctx)
		w.finished.Add(1)
	}()
}

// step runs one of the room's steps. The time for a result counts from the step that got it,
// as the room may have been held up.
func (w *work) step(step func() (time.Duration, bool)) (wake time.Duration, alive bool) {
	now := platform.Now()
	if results := w.finished.Swap(0); results > 0 {
		w.delivered += results
		w.settleAt = now + w.settleTime
	}
	wake, alive = step()
	if now >= w.settleAt {
		w.unsettled.Add(-w.delivered)
		w.delivered = 0
	}
	return wake, alive
}

// settle waits until the room has acted on every job's result, or has ended.
func (w *work) settle(ended <-chan struct{}) {
	waitForWork(ended, func() bool { return w.unsettled.Load() == 0 })
}

// finish waits for the jobs that outlast the room.
func (w *work) finish() {
	waitForWork(nil, func() bool { return w.running.Load() == 0 })
	w.cancelled.Store(w.running.Load())
}

func (w *work) err() error {
	if jobs := w.cancelled.Load(); jobs > 0 {
		return fmt.Errorf("peer: %d calls of tickwire.Go were cancelled before they finished", jobs)
	}
	return nil
}

func waitForWork(ended <-chan struct{}, done func() bool) {
	for deadline := platform.Now() + drive.WorkTime; !done() && platform.Now() < deadline; {
		select {
		case <-ended:
			return
		case <-time.After(workPoll):
		}
	}
}
