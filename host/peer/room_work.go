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
	// settleAt is when the room will have acted on the latest result.
	settleAt atomic.Int64
}

func (w *work) start(ctx context.Context, job func(context.Context)) {
	w.running.Add(1)
	go func() {
		defer w.running.Add(-1)
		job(ctx)
		w.settleAt.Store(int64(platform.Now() + w.settleTime))
	}()
}

// settle waits until the room has acted on every job's result, or has ended.
func (w *work) settle(ended <-chan struct{}) {
	waitForWork(ended, func() bool { return w.running.Load() == 0 && int64(platform.Now()) >= w.settleAt.Load() })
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
