package tickwire

import (
	"context"
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// JobType is the handle on slow work that takes an I and gives an O.
type JobType[I, O any] struct{ decl *proto.Decl }

// Job declares slow work, as for [Go], in a form that can be saved while it runs. I and O are
// plain data, and never leave the server.
func Job[I, O any](g *Game, name string) *JobType[I, O] {
	d := g.declare(proto.KindJob, name, nil)
	d.Payload = reflect.TypeFor[I]()
	return &JobType[I, O]{d}
}

// Task is one run of a job.
type Task[I any] struct {
	// Key is the same for each try of this task, and no other task has it. Give it to a
	// service as the idempotency key.
	Key   string
	Input I
}

// Handle sets the work, which runs off the tick and must not touch the room, and done, which gets
// its outcome in a later update. If the room stopped first, then done runs in the restored room,
// with [ErrOutcomeUnknown].
func (j *JobType[I, O]) Handle(r *Room, work func(context.Context, Task[I]) (O, error), done func(Task[I], O, error)) {
	r.live().Part(j.decl).(*world.JobHandler).Make = func(key string, input func(pointer any)) world.Job {
		task := func() Task[I] {
			t := Task[I]{Key: key}
			input(&t.Input)
			return t
		}
		started := task()
		return newJob(func(ctx context.Context) (O, error) { return work(ctx, started) }, func(result O, err error) { done(task(), result, err) })
	}
}

// Start starts a task with a copy of the input. On a server with a store the work waits until this
// tick is durable, so that no crash can make the room forget work that has begun.
func (j *JobType[I, O]) Start(r *Room, input I) { r.live().StartJob(j.decl, "", &input) }

// Retry starts a task again, with the same key.
func (j *JobType[I, O]) Retry(r *Room, task Task[I]) {
	r.live().StartJob(j.decl, task.Key, &task.Input)
}

// Go runs slow work, such as a database call, off the tick, and then runs done on
// the room's goroutine at the start of a later tick. The work must not touch the
// room. A server waits for it before it stops the room. Its context ends 10 s after the
// room does.
//
// A recording keeps the result and the error, and playing it back calls done with
// those instead of running the work. The result keeps its unexported fields and any *Peer,
// but not a field tagged json:"-". What is not data, such as a connection or an any that
// holds a struct, comes back as zero, and the room logs it. An exported function or channel
// fails the recording. The error keeps its text but not its type, so test it with errors.Is.
//
// It panics in a room with RoomConfig.Saving, which needs a [Job].
func Go[T any](r *Room, work func(context.Context) (T, error), done func(T, error)) {
	r.live().Go(newJob(work, done))
}

func newJob[T any](work func(context.Context) (T, error), done func(T, error)) world.Job {
	outcome := new(struct {
		Result T
		Err    error
	})
	return world.Job{
		Outcome: outcome, Result: &outcome.Result, Err: &outcome.Err,
		Work: func(ctx context.Context) { outcome.Result, outcome.Err = work(ctx) },
		Done: func() { done(outcome.Result, outcome.Err) },
	}
}
