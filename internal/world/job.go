package world

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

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

// JobHandler is a world's part of a declared job.
type JobHandler struct {
	// Make returns the job with a key. input stores its input through a pointer.
	Make func(key string, input func(pointer any)) Job
}

// task is a job that has no result yet, or an event that waits for its tick to be durable.
type task struct {
	number uint64
	// decl, key and payload describe it, unless it is the closures in job.
	decl    *proto.Decl
	key     string
	payload []byte
	job     *Job
	started bool
}

type jobs struct {
	last  uint64
	tasks []*task // by number
	// Those up to released have been started, and running of them have not returned.
	released uint64
	running  int
	// keyPrefix is another in each process that runs the world, and empty in set-up.
	keyPrefix string
}

// Working reports whether any job is running.
func (w *World) Working() bool { return w.jobs.running > 0 }

func (w *World) addTask(t *task) {
	w.jobs.last++
	t.number = w.jobs.last
	w.jobs.tasks = append(w.jobs.tasks, t)
}

// Go starts a job. A playback takes its outcome from the recording instead.
func (w *World) Go(job Job) {
	w.RefuseClosure("the functions given to Go", "declare a Job")
	t := &task{job: &job}
	w.addTask(t)
	if w.Playback == nil {
		w.launch(t)
	}
}

// StartJob starts a declared job once this update is durable. An empty key asks for a new one.
func (w *World) StartJob(d *proto.Decl, key string, input any) {
	w.Part(d)
	t := &task{decl: d, key: key, payload: w.pack(d.Name, input)}
	w.addTask(t)
	w.giveKey(t)
}

// giveKey leaves a task from set-up to ChooseKeys.
func (w *World) giveKey(t *task) {
	if t.key == "" && w.jobs.keyPrefix != "" && t.decl != nil && t.decl.Kind == proto.KindJob {
		t.key = fmt.Sprintf("%s-%d", w.jobs.keyPrefix, t.number)
	}
}

// ChooseKeys makes the keys of new jobs unlike those of any other world, even one with the same
// seed or from the same save. A playback keeps those that were recorded.
func (w *World) ChooseKeys(entropy []byte) {
	if w.Playback != nil {
		return
	}
	sum := sha256.Sum256(append([]byte(w.jobs.keyPrefix), entropy...))
	w.jobs.keyPrefix = hex.EncodeToString(sum[:12])
	for _, t := range w.jobs.tasks {
		w.giveKey(t)
	}
}

// EmitWhenDurable emits a copy of the event that a pointer points at, once this update is durable.
func (w *World) EmitWhenDurable(d *proto.Decl, pointer any) {
	w.Part(d)
	w.addTask(&task{decl: d, payload: w.pack(d.Name, pointer)})
}

// Release starts the tasks up to a Progress, which is durable.
func (w *World) Release(durable Progress) {
	if durable.Tasks <= w.jobs.released || w.Playback != nil {
		return
	}
	w.jobs.released = durable.Tasks
	for _, t := range w.jobs.tasks {
		if !t.started && t.number <= durable.Tasks {
			w.launch(t)
		}
	}
}

// Abandon forgets the tasks, which a checkpoint has handed to the next process.
func (w *World) Abandon() { w.jobs.tasks = nil }

func (w *World) jobOf(t *task) *Job {
	switch {
	case t.job != nil:
	case t.decl.Kind == proto.KindEvent:
		t.job = &Job{Outcome: new(struct{}), Done: func() { w.emitPacked(t.decl, t.payload) }}
	case w.parts.Of(t.decl).(*JobHandler).Make == nil:
		panic(fmt.Sprintf("tickwire: %v was started in a room that does not handle it; call its Handle in set-up", t.decl))
	default:
		input := func(pointer any) { _ = w.unpack(t.decl.Name, t.payload, pointer) } // a load has checked it
		t.job = new(w.parts.Of(t.decl).(*JobHandler).Make(t.key, input))
	}
	return t.job
}

func (w *World) launch(t *task) {
	t.started = true
	switch job := w.jobOf(t); {
	case job.Work == nil:
		w.finish(t)
	case w.jobs.running >= maxJobs:
		w.Stats.JobsRefused++
		*job.Err = errTooManyJobs
		w.finish(t)
	default:
		w.jobs.running++
		w.outbox.Go(func(ctx context.Context) func() {
			job.Work(ctx)
			return func() {
				w.jobs.running--
				w.finish(t)
			}
		})
	}
}

// finish hands a task's outcome to the next update.
func (w *World) finish(t *task) {
	w.enqueueOutside(simResult, t.number, t.job.Outcome, func() { w.takeTask(t.number).job.Done() })
}

// takeTask removes the task with a number and returns it, or nil.
func (w *World) takeTask(number uint64) *task {
	i, found := slices.BinarySearchFunc(w.jobs.tasks, number, func(t *task, n uint64) int { return cmp.Compare(t.number, n) })
	if !found {
		return nil
	}
	t := w.jobs.tasks[i]
	w.jobs.tasks = slices.Delete(w.jobs.tasks, i, i+1)
	return t
}
