package world

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
)

// maxJobs is how many jobs a world may have unfinished.
const maxJobs = 1024

var errTooManyJobs = fmt.Errorf("tickwire: %d jobs are already running: %w", maxJobs, proto.ErrQueueFull)

// Job is slow work whose result comes back to the game.
type Job struct {
	// Outcome points at a struct whose fields Result and Err are those that the next two point at.
	Outcome, Result any
	Err             *error
	// Work sets them off the tick, and Done passes them on.
	Work func(context.Context)
	Done func()
}

type jobs struct {
	last    uint64
	running int
}

// Working reports whether any job is unfinished.
func (w *World) Working() bool { return w.jobs.running > 0 }

// Go starts a job. A playback takes its outcome from the recording instead.
func (w *World) Go(job Job) {
	w.jobs.last++
	number := w.jobs.last
	switch {
	case w.Playback != nil:
		w.Playback.jobs[number] = job
	case w.jobs.running >= maxJobs:
		w.Stats.JobsRefused++
		*job.Err = errTooManyJobs
		w.enqueueOutside(simResult, number, job.Outcome, job.Done)
	default:
		w.jobs.running++
		w.outbox.Go(func(ctx context.Context) func() {
			job.Work(ctx)
			return func() {
				w.jobs.running--
				w.enqueueOutside(simResult, number, job.Outcome, job.Done)
			}
		})
	}
}
