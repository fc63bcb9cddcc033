package server

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// Core is a Room as its driver sees it.
type Core struct{ r *Room }

// Core returns the room for its driver.
func (r *Room) Core() Core { return Core{r} }

// Settings implements drive.Room.
func (c Core) Settings() drive.RoomSettings {
	settings := drive.RoomSettings{Game: c.r.Game.Name, TickInterval: c.r.Interval(), ResumeWindow: c.r.Config.ResumeWindow}
	settings.Discard = c.r.StopRecording
	if c.r.Saving {
		settings.Savable = c
	}
	if c.r.Config.BroadcastDelay > 0 {
		settings.Finish = c.r.finishFeeds
	}
	return settings
}

// Start implements drive.Room.
func (c Core) Start(now time.Duration, host drive.Host) {
	r := c.r
	if r.Spoilt != nil {
		panic(fmt.Sprintf("tickwire: the room was served though it had failed to load: %v", r.Spoilt))
	}
	entropy := []byte(rand.Text())
	if seed, ok := host.Seed(); ok {
		r.OfferSeed(seed)
		entropy = binary.LittleEndian.AppendUint64(nil, seed+uint64(now))
	}
	r.ChooseKeys(entropy)
	r.Host, r.Now, r.lastUpdate, r.Served = host, now, now, true
	r.Log = r.Log.With("room", host.Name())
	if r.plan(now, float64(r.Tick), r.Scale); r.Scale == 0 && r.Tick == r.FirstTick {
		r.StepOnce() // clients need one tick's snapshot to start from
	}
	var unaired spooled
	if r.restored != nil {
		if r.SameTypes() { // or its updates could not be read
			unaired = r.restored.unaired
		}
		r.goOn(r.restored)
		r.restored = nil
	}
	r.Record(host.Name(), r.Config.Meta)
	r.startTape(unaired)
	for _, start := range r.atStart {
		start()
	}
	r.atStart = nil
}

// Handle implements drive.Room.
func (c Core) Handle(ev drive.Event) {
	r := c.r
	r.Now = max(r.Now, ev.At)
	if ev.Kind == drive.Packet && r.prefetchedAt != r.lastUpdate {
		r.prefetchedAt = r.lastUpdate
		r.prefetch()
	}
	if ev.Kind == drive.Call {
		if r.KeepsState() {
			r.Fence.Check() // the call may change that state before it uses the room
		}
		ev.Func()
		return
	}
	r.StopWatching()
	defer r.WatchOutside()
	switch conn := r.bySession[ev.From]; {
	case ev.Kind == drive.Opened:
		r.open(ev)
	case conn == nil: // the room closed it first
	case ev.Kind == drive.Packet:
		conn.receive(ev.At, ev.Payload)
	case ev.Kind == drive.Away:
		conn.goAway()
	case ev.Kind == drive.Back:
		conn.comeBack(ev)
	case ev.Kind == drive.Closed:
		conn.closedByClient(ev.Goodbye)
	}
}

// Advance implements drive.Room.
func (c Core) Advance(now time.Duration) time.Duration {
	r := c.r
	r.Now = now
	r.ReportOutsideChanges()
	defer r.WatchOutside()
	if r.journal.holds() && !r.suspended {
		r.journal.pump()
	}
	if r.suspended || r.journal.holds() && !r.closed {
		r.heldAt = now
		return now + r.Interval()
	}
	due := clock.Whole(r.timeline.Position(now))
	if due <= r.Tick && now < r.wake() && r.closed == (r.Closing != nil) {
		return r.wake()
	}
	if limit := proto.CatchUpLimit(r.Config.TickRate); due > r.Tick+limit {
		// Game time stalls rather than racing: a late tick is better than a skipped one.
		r.Stats.TicksSlipped += due - r.Tick - limit
		r.plan(now, float64(r.Tick+limit), r.Scale)
	}
	r.finishLeavers(false)
	for first := true; r.Closing == nil; first = false {
		ticking := clock.Whole(r.timeline.Position(now)) > r.Tick
		if !first && (!ticking || r.journal.holds()) {
			break
		}
		r.listen()
		if r.Update(ticking); ticking {
			r.noteStatics()
		}
		r.warn()
		r.finishLeavers(false)
	}
	if r.Closing != nil && !r.closed {
		r.plan(now, float64(r.Tick), 0)
		r.runCloseHandlers()
	}
	if r.closed {
		r.finishLeavers(true)
	}
	r.lastUpdate = now
	r.timeline.Trim(now)
	r.Debugger.Advanced()
	r.persist()
	r.playTape()
	r.flush()
	if r.concluded() && r.lingering() {
		r.dismissServed()
	}
	return r.wake()
}

// wake is when the next update is due. In slow motion and in a pause there are updates
// between the ticks, so that commands and connections go on.
func (r *Room) wake() time.Duration {
	if due, ok := r.timeline.Due(r.Tick + 1); ok && due <= r.lastUpdate+r.Interval()*3/2 {
		return due
	}
	return r.lastUpdate + r.Interval()
}

// Spent implements drive.Room.
func (c Core) Spent(d time.Duration) {
	stats := &c.r.Stats
	stats.TickTime = d
	c.r.Debugger.Spent(d)
	stats.LongestTick = max(stats.LongestTick, d)
	if d > c.r.Interval() {
		stats.Overruns++
	}
}

// Tick implements drive.Room.
func (c Core) Tick() uint64 { return c.r.Tick }

// jobLinger is how long a closed room waits for its slow work to finish.
const jobLinger = 2 * time.Second

// Done implements drive.Room.
func (c Core) Done() bool {
	r := c.r
	return r.failure != nil || r.concluded() && !r.lingering()
}

// concluded reports that the room has closed, and has only its clients left to wait for.
func (r *Room) concluded() bool {
	if !r.closed || r.journal.holds() {
		return false
	}
	return !r.Working() && r.saves.running == 0 || r.Now-r.closedAt > jobLinger
}

// Stop implements drive.Room.
func (c Core) Stop(now time.Duration, why drive.Goodbye) (err error) {
	r := c.r
	r.Now = now
	r.StopWatching()
	c.Keep(nil)
	defer func() { r.stopped = true }()
	if r.suspended {
		defer func() { err = r.StopRecording() }()
		r.Abandon()
		for _, handle := range r.Hooks.Suspend {
			if !r.closed {
				handle()
			}
		}
		r.takeSaves()
		r.Release(r.Progress())
		return nil
	}
	if r.failure != nil {
		why = drive.Goodbye{Reason: drive.RoomFailed, Text: "the server could not save it"}
	}
	if r.Closing != nil && why.Reason != drive.RoomFailed {
		why = *r.Closing
	}
	// Clients hear why, and the recording is whole, even if a close handler panics.
	defer func() {
		for _, conn := range slices.Clone(r.Conns) {
			conn.close(why)
		}
		r.refuseSaves(why)
		err = errors.Join(r.failure, r.StopRecording())
	}()
	if why.Reason != drive.RoomFailed && !r.closed {
		r.runCloseHandlers()
		r.persist()
		r.finishLeavers(true)
	}
	return nil
}

func (r *Room) runCloseHandlers() {
	if r.Resuming() { // it was restored as it closed, and its jobs may need another try
		r.Update(false)
	}
	r.closed, r.closedAt = true, r.Now
	r.RunCloseHooks()
	r.journal.demandCheckpoint()
}
