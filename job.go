package tickwire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
// A recording keeps the result as JSON and the error as text, and playing it back
// calls done with those instead of running the work.
func Go[T any](r *Room, work func(context.Context) (T, error), done func(T, error)) {
	r.fence.Check()
	r.lastJob++
	number := r.lastJob
	if r.playback != nil {
		r.playback.jobs[number] = func(encoded []byte) error { return replayOutcome(encoded, done) }
		return
	}
	finish := func(result T, err error) {
		record := outcome[T]{Result: result}
		if err != nil {
			record.Failed, record.Error = true, err.Error()
		}
		r.queue.addOutside(happenedResult, number, r.recordable(record), func() { done(result, err) })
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

type outcome[T any] struct {
	Result T
	Failed bool   `json:",omitempty"`
	Error  string `json:",omitempty"`
}

func replayOutcome[T any](encoded []byte, done func(T, error)) error {
	var record outcome[T]
	if err := json.Unmarshal(encoded, &record); err != nil {
		return err
	}
	var failure error
	if record.Failed {
		failure = errors.New(record.Error)
	}
	done(record.Result, failure)
	return nil
}

// recordable encodes something from outside for the recording, if there is one.
func (r *Room) recordable(value any) []byte {
	if r.config.Record == nil {
		return nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		r.config.Log.Error("an outside result cannot be recorded, so the recording will not verify", "tick", r.tick, "err", err)
		r.recordingErr = cmp.Or(r.recordingErr, err)
	}
	return encoded
}
