package drive

import "sync/atomic"

// Fence catches code that touches a room from outside its goroutine. A driver raises it
// between the room's steps, and the room checks it in each public method. Like Go's check
// on maps, it misses a call that falls within a step, so it finds the mistake and is no lock.
type Fence struct {
	raised atomic.Bool
	// BeforeUse, unless it is nil, is cleared and run by the next Check.
	BeforeUse func()
}

// FenceOf returns a room's fence.
func FenceOf(room Holder[Room]) *Fence { return room.heldCore().fence }

// Raise says that none of the room's own code is running.
func (f *Fence) Raise() { f.raised.Store(true) }

// Lower comes before each step, and so stays down after the last.
func (f *Fence) Lower() { f.raised.Store(false) }

// Check panics if the fence is raised. A nil one never is.
func (f *Fence) Check() {
	if f != nil && (f.raised.Load() || f.BeforeUse != nil) {
		f.trip()
	}
}

func (f *Fence) trip() {
	if f.raised.Load() {
		panic("tickwire: a room that is being served was used from outside its own handlers, which is a data race; " +
			"wrap the call in Do, as in hosted.Do(ctx, func(room *tickwire.Room) { ... }) or server.Do, or send a command")
	}
	before := f.BeforeUse
	f.BeforeUse = nil
	before()
}
