package tickwire

import (
	"context"
	"fmt"
)

// maxJobs is how many calls of Go a room may have unfinished.
const maxJobs = 1024

var errTooManyJobs = fmt.Errorf("tickwire: %d jobs are already running: %w", maxJobs, ErrQueueFull)

// Go runs slow work, such as a database call, off the tick, and then runs done on
// the room's goroutine at the start of a later tick. The work must not touch the
// room. A server waits for it before it stops the room. Its context ends 10 s after the
// room does.
//
// A recording keeps the result and the error, and playing it back calls done with
// those instead of running the work. Test the error with errors.Is.
func Go[T any](r *Room, work func(context.Context) (T, error), done func(T, error)) {
	r.fence.Check()
	r.lastJob++
	number := r.lastJob
	if r.playback != nil {
		r.playback.jobs[number] = func(encoded []byte) error { return replayOutcome(r, encoded, done) }
		return
	}
	finish := func(result T, err error) {
		r.queue.addOutside(happenedResult, number, r.recordable(&outcome[T]{result, err}), func() { done(result, err) })
	}
	if r.jobsRunning >= maxJobs {
		r.stats.JobsRefused++
		finish(*new(T), errTooManyJobs)
		return
	}
	r.jobsRunning++
	start := func() {
		r.host.Go(func(ctx context.Context) func() {
			result, err := work(ctx)
			return func() {
				r.jobsRunning--
				finish(result, err)
			}
		})
	}
	if r.host == nil {
		r.atStart = append(r.atStart, start)
		return
	}
	start()
}
