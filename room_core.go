package tickwire

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/drive"
)

// roomCore is a Room as its driver sees it. The type keeps these methods out of the
// public API.
type roomCore struct{ r *Room }

func (c roomCore) Settings() drive.RoomSettings {
	return drive.RoomSettings{Game: c.r.game.name, TickInterval: c.r.interval(), ResumeWindow: c.r.config.ResumeWindow}
}

func (c roomCore) Start(now time.Duration, host drive.Host) {
	r := c.r
	if seed, ok := host.Seed(); ok && r.config.Seed == 0 && !r.seedsInUse {
		r.seed(seed | 1)
	}
	r.host, r.now, r.lastBeat = host, now, now
	r.config.Log = r.config.Log.With("room", host.Name())
	if r.plan(now, float64(r.tick), r.scale); r.scale == 0 {
		r.StepOnce() // clients need one tick's snapshot to start from
	}
	r.startRecording()
	for _, start := range r.atStart {
		start()
	}
	r.atStart = nil
}

func (c roomCore) Handle(ev drive.Event) {
	r := c.r
	r.now = max(r.now, ev.At)
	switch conn := r.bySession[ev.From]; {
	case ev.Kind == drive.Call:
		ev.Func()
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

func (c roomCore) Advance(now time.Duration) time.Duration {
	r := c.r
	r.now = now
	due := clock.Whole(r.timeline.Position(now))
	if due <= r.tick && now < r.wake() && r.closed == (r.closing != nil) {
		return r.wake()
	}
	if limit := catchUpLimit(r.config.TickRate); due > r.tick+limit {
		// Game time stalls rather than racing: a late tick is better than a skipped one.
		r.stats.TicksSlipped += due - r.tick - limit
		r.plan(now, float64(r.tick+limit), r.scale)
	}
	r.finishLeavers(false)
	for first := true; r.closing == nil; first = false {
		ticking := clock.Whole(r.timeline.Position(now)) > r.tick
		if !ticking && !first {
			break
		}
		r.listen()
		r.beat(ticking)
		r.finishLeavers(false)
	}
	if r.closing != nil && !r.closed {
		r.plan(now, float64(r.tick), 0)
		r.runCloseHandlers()
	}
	if r.closed {
		r.finishLeavers(true)
	}
	r.lastBeat = now
	r.timeline.Trim(now)
	r.meddling.undoIfAlone(r)
	r.observer.observe()
	r.flush()
	return r.wake()
}

// wake is when the next beat is due. In slow motion and in a pause there are beats
// between the ticks, so that commands and connections go on.
func (r *Room) wake() time.Duration {
	if due, ok := r.timeline.Due(r.tick + 1); ok && due <= r.lastBeat+r.interval()*3/2 {
		return due
	}
	return r.lastBeat + r.interval()
}

// catchUpLimit is the most ticks that either side runs at once.
func catchUpLimit(tickRate int) uint64 { return uint64(max(8, tickRate*8/60)) }

func (c roomCore) Spent(d time.Duration) {
	stats := &c.r.stats
	stats.TickTime = d
	c.r.observer.noteSpent(d)
	stats.LongestTick = max(stats.LongestTick, d)
	if d > c.r.interval() {
		stats.Overruns++
	}
}

func (c roomCore) Tick() uint64 { return c.r.tick }

// jobLinger is how long a closed room waits for its slow work to finish.
const jobLinger = 2 * time.Second

func (c roomCore) Done() bool {
	r := c.r
	waiting := func(conn *connection) bool { return conn.worthWaitingFor(r.closedAt) }
	return r.closed && (r.jobsRunning == 0 || r.now-r.closedAt > jobLinger) && !slices.ContainsFunc(r.conns, waiting)
}

func (r *Room) runCloseHandlers() {
	r.closed, r.closedAt = true, r.now
	r.inBeat = true // no beat follows, so events cannot wait for one
	for _, handle := range r.hooks.close {
		handle()
		r.deliverEvents()
	}
	r.inBeat = false
}

func (c roomCore) Stop(now time.Duration, why drive.Goodbye) (err error) {
	r := c.r
	r.now = now
	if r.closing != nil && why.Reason != drive.RoomFailed {
		why = *r.closing
	}
	// Clients hear why, and the recording is whole, even if a close handler panics.
	defer func() {
		for _, conn := range slices.Clone(r.conns) {
			conn.close(why)
		}
		err = r.stopRecording()
	}()
	if why.Reason != drive.RoomFailed && !r.closed {
		r.runCloseHandlers()
		r.finishLeavers(true)
	}
	return nil
}
