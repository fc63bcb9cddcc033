package session

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// work is a room's slow work. A room that is told to stop first runs on until that has
// settled, and what is still running when it has stopped is cancelled only later.
type work struct {
	life context.Context
	end  context.CancelFunc
	// A job is running until it returns, and then unsettled until the room has had time
	// to act on its result.
	running, unsettled atomic.Int32

	// These belong to Step.
	delivered int32
	settleAt  time.Duration
}

func (w *work) busy() bool { return w.running.Load() > 0 || w.unsettled.Load() > 0 }

func (w *work) settle(now time.Duration) {
	if w.delivered > 0 && now >= w.settleAt {
		w.unsettled.Add(-w.delivered)
		w.delivered = 0
	}
}

// Go raises a panic in the job again on the room's goroutine, where it ends the room
// and not the process.
func (h roomHost) Go(job func(context.Context) (then func())) {
	w := &h.work
	w.running.Add(1)
	h.gate.cfg.Go(func(ctx context.Context) {
		defer w.running.Add(-1)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(w.life, cancel)()
		defer func() {
			if cause := recover(); cause != nil {
				report := fmt.Sprintf("in work off the tick: %v\n%s", cause, debug.Stack())
				h.deliver(func() { panic(report) })
			}
		}()
		if then := job(ctx); then != nil {
			h.deliver(then)
		}
	})
}

func (r *Room) deliver(result func()) {
	r.work.unsettled.Add(1)
	r.post(func() {
		r.work.delivered++
		r.work.settleAt = r.now + drive.SettleTime(r.interval)
		result()
	})
}

// Abort is Shutdown with no wait for slow work.
func (g *Gate) Abort() {
	g.lock()
	g.workTime = 0
	for _, r := range slices.Concat(g.rooms, g.finishing) {
		r.workDeadline = g.now
	}
	g.mu.Unlock()
	g.Shutdown("")
}

// AwaitsWork reports whether a room that is stopping, or has stopped, is still
// giving its slow work time.
func (g *Gate) AwaitsWork() bool {
	g.lock()
	defer g.mu.Unlock()
	return len(g.finishing) > 0 || slices.ContainsFunc(g.rooms, g.awaitsWork)
}

func (g *Gate) awaitsWork(r *Room) bool { return r.work.busy() && g.now < r.workDeadline }

// finishWork reports whether a stopped room's work is over, by itself or by force.
func (g *Gate) finishWork(r *Room) bool {
	running := r.work.running.Load()
	if running > 0 && g.now < r.workDeadline {
		return false
	}
	if running > 0 {
		g.stats.JobsCancelled += uint64(running)
		g.cfg.Log.Error("cancelling slow work that outlasted its room", "room", r.name, "jobs", running)
	}
	r.work.end()
	return true
}
