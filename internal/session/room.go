package session

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// warnInterval is the least time between a room's warnings of overlong ticks.
const warnInterval = 5 * time.Second

// Room runs one room's core for a gate. One goroutine calls Step and SetOutput,
// and any may call the rest.
type Room struct {
	gate     *Gate
	name     string
	onDemand bool
	staged   atomic.Uint32
	inbox    roomInbox
	work     work

	// Guarded by the gate's lock. Only Step writes core and journal.
	core         drive.Room
	window       time.Duration
	members      int
	feeds        int // the members that only broadcast it, and so do not keep it open
	emptySince   time.Duration
	err, stopErr error
	// kept says that it was added to an earlier process, and so stays open when it is empty.
	private, kept, restorable bool
	// giver or taker is set during a handover. tickets is not nil once the taker has loaded it.
	giver   *Giver
	taker   *Taker
	tickets []secure.Ticket
	// claimBy is until when a room that has been won keeps trying to claim itself.
	claimBy time.Duration
	// journal is nil unless the room is stored.
	journal *storedJournal
	// why, fate and workDeadline are set once the room has lost its name.
	why          drive.Goodbye
	fate         fate
	workDeadline time.Duration
	// closeStored says that whoever loads the room will find it closed.
	closeStored bool

	// These belong to Step.
	seats                      map[drive.ID]seat
	batch                      batch
	packet                     []byte
	output                     func(packet []byte, to Remote)
	now, interval, nextWarning time.Duration
	started, stopped, panicked bool
	parting                    parting
	// loaded is the records that the core has, until it starts.
	loaded [][]byte
	// coreErr is from the core's Stop, which coreStopped says has come.
	coreErr     error
	coreStopped bool

	steps, overruns, unsendable atomic.Uint64
	busy                        atomic.Int64
}

// RoomStats describes a Room.
type RoomStats struct {
	// Sessions includes those that are away.
	Sessions int
	// Steps counts calls of the core's Advance, and Overruns those that took
	// longer than a tick. Busy is the time spent in them.
	Steps, Overruns uint64
	Busy            time.Duration
	// Unsendable counts payloads that broke the rules of package drive.
	Unsendable uint64
}

// count adds a session to its members, or with -1 takes one away.
func (r *Room) count(s *session, change int) {
	r.members += change
	if s.claims.Roles == token.Broadcaster {
		r.feeds += change
	}
}

// Name is the name that tokens use.
func (r *Room) Name() string { return r.name }

// Core is nil until a room made on demand has been opened.
func (r *Room) Core() drive.Room {
	r.gate.lock()
	defer r.gate.mu.Unlock()
	return r.core
}

// Err is the failure to open, the panic or the failure to stop, once Step has
// reported the room's end.
func (r *Room) Err() error {
	r.gate.lock()
	defer r.gate.mu.Unlock()
	return errors.Join(r.err, r.stopErr)
}

// StopErr is the part of Err that means lost data: a recording that is not whole, a failed
// save, or a panic in a close handler.
func (r *Room) StopErr() error {
	r.gate.lock()
	defer r.gate.mu.Unlock()
	return r.stopErr
}

// Stats returns the counters.
func (r *Room) Stats() RoomStats {
	r.gate.lock()
	defer r.gate.mu.Unlock()
	return RoomStats{
		Sessions: r.members, Steps: r.steps.Load(), Overruns: r.overruns.Load(),
		Busy: time.Duration(r.busy.Load()), Unsendable: r.unsendable.Load(),
	}
}

// Call has the core run f during a Step. It reports false if the room is
// stopping, or is too far behind.
func (r *Room) Call(f func()) bool { return !r.inbox.backlogged() && r.post(f) }

func (r *Room) post(f func()) bool {
	return r.inbox.post(notice{Event: drive.Event{Kind: drive.Call, At: r.gate.cfg.Now(), Func: f}})
}

// SetOutput diverts the packets sent during Step from their sockets, so that the
// driver can send them together. The function must copy them.
func (r *Room) SetOutput(output func(packet []byte, to Remote)) { r.output = output }

// Step gives the core its events and its time, and returns when to call again. A
// panic in the core ends this room and no other.
func (r *Room) Step() (wake time.Duration, alive bool) {
	if r.stopped {
		return 0, false
	}
	var stop *drive.Goodbye
	err := r.guard(func() (err error) {
		wake, stop, err = r.step()
		return err
	})
	if r.panicked {
		stop = &drive.Goodbye{Reason: drive.RoomFailed}
	}
	if stop != nil {
		r.stop(*stop, err)
	}
	return wake, !r.stopped
}

func (r *Room) step() (wake time.Duration, stop *drive.Goodbye, err error) {
	if r.parting.phase != running {
		return r.stepParting()
	}
	// It comes before the batch, which then has each session that entered in time.
	order := r.stage()
	if order >= held && order <= dropped {
		return r.stepHeld(order)
	}
	if !r.started {
		if r.awaitsNamesake() {
			return r.gate.cfg.Now() + storePoll, nil, nil
		}
		if err := r.start(); errors.Is(err, errClaimAgain) {
			return r.gate.cfg.Now() + storeRetry, nil, nil
		} else if err != nil {
			r.gate.cfg.Log.Warn("cannot open a room", "room", r.name, "err", err)
			return 0, new(goodbyeFor(err, noSuchRoom(r.name))), err
		}
	}
	stop = r.inbox.swap(&r.batch)
	clock := r.gate.cfg.Now
	r.now = clock()
	r.handleBatch()
	if err := r.lostClaim(); err != nil {
		r.gate.cfg.Log.Error("stopping a room that another server has claimed", "room", r.name)
		return 0, &drive.Goodbye{Reason: drive.RoomFailed, Text: err.Error()}, err
	}
	if stop != nil && (r.concluding(*stop) || r.finishing()) {
		return r.now + storePoll, nil, nil
	}
	if stop != nil {
		return r.stopFor(*stop)
	}
	if order == stopOrdered && r.journal != nil && !r.core.Settings().Savable.Conclude(r.now, errRoomMoved, false) {
		return r.now + storePoll, nil, nil
	}
	if order == stopOrdered && r.suspendForGiver() {
		return r.stepParting()
	}
	wake = r.core.Advance(r.now)
	r.account(clock() - r.now)
	r.work.settle(r.now)
	if r.core.Done() {
		return r.stopFor(drive.Goodbye{Reason: drive.Shutdown, Text: "the room has closed"})
	}
	return wake, nil, nil
}

// finishing reports whether a room whose match is over still has something to send.
func (r *Room) finishing() bool {
	g, finish := r.gate, r.core.Settings().Finish
	g.lock()
	mayWait := (r.journal == nil || r.fate != interrupted) && g.now < r.workDeadline
	g.mu.Unlock()
	return finish != nil && mayWait && !finish(r.now)
}

// stopFor ends a step, and the room with it unless that has a last record to write.
func (r *Room) stopFor(why drive.Goodbye) (wake time.Duration, stop *drive.Goodbye, err error) {
	if r.journal == nil {
		return 0, &why, nil
	}
	r.startParting(why)
	return r.stepParting()
}

func (r *Room) stepParting() (wake time.Duration, stop *drive.Goodbye, err error) {
	done, err := r.part()
	if !done {
		return r.gate.cfg.Now() + storePoll, nil, nil
	}
	if r.parting.offered {
		return r.awaitVerdict(err)
	}
	if err != nil {
		r.gate.cfg.Log.Error("the room's last save failed", "room", r.name, "err", err)
		r.coreErr = errors.Join(r.coreErr, fmt.Errorf("its last save failed: %w", err))
	}
	return 0, &r.parting.why, nil
}

// open makes the core of a room on demand.
func (r *Room) open() error {
	if r.core != nil {
		return nil
	}
	core, err := r.gate.cfg.Open(r.name)
	if err != nil {
		return err
	}
	if core == nil {
		return noSuchRoom(r.name)
	}
	r.gate.roomOpened(r, core)
	return nil
}

// Started reports whether the core has been. It is for the goroutine that calls Step.
func (r *Room) Started() bool { return r.started }

func (r *Room) start() error {
	if err := r.open(); err != nil {
		return err
	}
	if r.journal == nil {
		journal, err := r.claim()
		if err != nil && r.mayClaimAgain(err) {
			return errClaimAgain
		}
		if err != nil {
			r.gate.cfg.Log.Error("cannot load a room, so its save is left as it is", "room", r.name, "err", err)
			return errors.Join(drive.Goodbye{Reason: drive.RoomFailed, Text: "the server cannot load it"}, err)
		}
		r.gate.lock()
		r.journal = journal
		r.gate.mu.Unlock()
	}
	r.started, r.interval, r.now = true, r.core.Settings().TickInterval, r.gate.cfg.Now()
	r.core.Start(r.now, roomHost{r})
	if r.journal != nil {
		r.core.Settings().Savable.Keep(r.journal)
		r.gate.lock()
		r.gate.expect(r, nil)
		r.gate.mu.Unlock()
		r.loaded = nil
	}
	return nil
}

func (r *Room) handleBatch() {
	notices, start := r.batch.notices, 0
	for i, a := range r.batch.arrivals {
		for ; len(notices) > 0 && notices[0].after == i; notices = notices[1:] {
			r.handleNotice(&notices[0])
		}
		if _, seated := r.seats[a.from]; seated {
			r.core.Handle(drive.Event{Kind: drive.Packet, From: a.from, At: a.at, Payload: r.batch.bytes[start:a.end:a.end]})
		}
		start = a.end
	}
	for i := range notices {
		r.handleNotice(&notices[i])
	}
}

func (r *Room) handleNotice(n *notice) {
	_, seated := r.seats[n.From]
	switch {
	case n.Kind == drive.Call:
	case !seated && n.Kind != drive.Opened:
		return
	case n.Kind == drive.Closed:
		defer delete(r.seats, n.From) // the core may still ask for its traffic
	default:
		r.seats[n.From] = n.seat
	}
	r.core.Handle(n.Event)
}

func (r *Room) account(spent time.Duration) {
	r.core.Spent(spent)
	r.steps.Add(1)
	r.busy.Add(int64(spent))
	if r.interval <= 0 || spent <= r.interval {
		return
	}
	overruns := r.overruns.Add(1)
	if r.now >= r.nextWarning {
		r.nextWarning = r.now + warnInterval
		r.gate.cfg.Log.Warn("overlong tick", "room", r.name, "tick", r.core.Tick(), "took", spent, "budget", r.interval, "overruns", overruns)
	}
}

func (r *Room) stop(why drive.Goodbye, err error) {
	g := r.gate
	g.lock()
	g.retire(r, why)
	g.mu.Unlock()
	r.inbox.requestStop(why)
	r.stopCore(why)
	r.stopped, r.seats, r.batch = true, nil, batch{}
	g.roomStopped(r, why, err, r.coreErr)
}

func (r *Room) stopCore(why drive.Goodbye) {
	if r.core == nil || r.coreStopped {
		return
	}
	r.coreStopped = true
	if !r.started {
		if discard := r.core.Settings().Discard; discard != nil {
			r.coreErr = r.guard(discard)
		}
		return
	}
	err := r.guard(func() error {
		err := r.core.Stop(r.gate.cfg.Now(), why)
		if err != nil {
			r.gate.cfg.Log.Error("room did not stop cleanly", "room", r.name, "err", err)
		}
		return err
	})
	r.coreErr = errors.Join(r.coreErr, err)
}

// guard turns a panic into an error, and logs it.
func (r *Room) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.panicked = true
			tick := r.tickAfterPanic()
			r.gate.cfg.Log.Error("room panicked", "room", r.name, "tick", tick, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: %q panicked on tick %d: %v", drive.RoomFailed, r.name, tick, cause)
		}
	}()
	return f()
}

func (r *Room) tickAfterPanic() uint64 {
	defer func() { _ = recover() }() // the core may be absent, or broken
	return r.core.Tick()
}
