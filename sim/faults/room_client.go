package faults

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/sim"
)

// timeout is the silence after which a session is away.
const timeout = 5 * time.Second

// process is one client, from its start to its end.
type process struct {
	room    *roomRun
	place   *place
	name    string
	client  *tickwire.Client
	inside  inspect.Client
	machine machine
	paths   sim.Path
	link    string
	drift   float64
	// linkChanges tells the end of a passing fault whether another has replaced it.
	linkChanges   int
	linkChangedAt time.Duration
	spoiltUntil   time.Duration
	transport     string
	switchedAt    time.Duration

	// visit is where the client is, and coming the newest that a room has begun for it. stay is the
	// visit too, and outlasts it while the client follows its room to another process.
	visit, coming, stay *visit
	session             any
	// replaces is the same player's process before it, if any.
	replaces      *process
	firstSequence uint64
	trouble       trouble
	// partedAt is when the run last kicked or transferred it.
	partedAt, startedAt time.Duration
	// leftAt is when it last left a room for another, having drawn the end.
	leftAt time.Duration
	// restoredAt is when it last followed its room to another process, which must then send it everything again.
	restoredAt time.Duration
	// hitchedUntil is the end of its last long frame, which excuses no loss.
	hitchedUntil time.Duration
	// mostBulk is the most bytes of strings and collections that a room of its has had.
	mostBulk int
	// idleUntil is when its frames and packets flow again.
	idleUntil     time.Duration
	played, ended bool
	// droppedAt is when an outage cost it its peer, or zero. A process that has started since cannot tell it so.
	droppedAt time.Duration
}

func (p *process) String() string { return fmt.Sprintf("%s (peer %d)", p.name, p.client.ID()) }

// checkEnded reports whether the client has ended, and if so judges why.
func (p *process) checkEnded() bool {
	err := errors.Join(p.machine.Err(), p.client.Err())
	if err == nil {
		return false
	}
	if p.stay != nil {
		p.stay.checkParting(err)
	}
	p.judge(err)
	p.end()
	p.place.refill()
	return true
}

func (p *process) poll(thorough bool) {
	r, run, now := p.room, p.room.run, p.room.run.Now()
	if p.checkEnded() {
		return
	}
	if p.client.Status() == tickwire.Playing {
		if p.played = true; now >= p.idleUntil {
			run.report.Connected += pollEvery
		}
	}
	if !thorough {
		return
	}
	if n := p.client.Stats().Malformed; n > 0 {
		run.fail(Fairness, "%v took %d of the server's messages or packets as malformed", p, n)
	}
	v := p.visit
	if v != nil && v.slot >= 0 && now >= p.idleUntil {
		p.inside.Blended(v.checkBlended)
	}
	if v != nil {
		v.checkInputs()
		p.mostBulk = max(p.mostBulk, v.in.truth.bulk())
	}
	if !p.trouble.healthy(now) || !r.trouble.healthy(now) || now < max(p.partedAt, p.leftAt)+patience ||
		p.droppedAt > 0 && r.restoredAt >= p.droppedAt && !p.trouble.healthy(now-timeout-r.resumeWindow()) {
		return
	}
	by := now - patience
	// State, and the server's messages and goodbye that wait for it, also get the time that the link needs.
	stateBy := by - p.downloadTime()
	if stateBy < max(p.trouble.until, r.trouble.until, p.partedAt, p.leftAt) {
		stateBy = 0
	}
	broken, err := p.outstanding(deadlines{state: stateBy, down: stateBy, up: by, idle: by, presses: p.pressesDue(by)})
	if err == nil {
		broken, err = Convergence, cmp.Or(v.misdrawn(stateBy), v.heldUp(by))
	}
	if run.Count("catch-ups checked"); err != nil {
		run.fail(broken, "after %v on a working link, %v: %v", patience, p, err)
	}
}

// downloadTime is how long its link may take to carry all the large state of its room.
func (p *process) downloadTime() time.Duration {
	return time.Duration(p.mostBulk) * time.Second / time.Duration(throughput(p.link))
}

// steadyDrift is ten times a poor crystal's. A clock that is worse costs an input now and then.
const steadyDrift = 1e-3

// pressesDue returns the time from before which presses must be over: by, unless the room
// has since been paused or slowed.
func (p *process) pressesDue(by time.Duration) time.Duration {
	if p.room.bentUntil > by {
		return 0
	}
	return by
}

// undisturbedSince reports whether no fault has touched the client or its server since a time.
func (p *process) undisturbedSince(at time.Duration) bool {
	return max(p.trouble.until, p.room.trouble.until) <= at
}

// cleanSince reports whether the client has also long had a link that only delays, a sound
// clock and a room at its usual speed.
func (p *process) cleanSince(at time.Duration) bool {
	r := p.room
	settled := max(p.trouble.until, p.linkChangedAt+recovery, p.partedAt+recovery, r.trouble.until, r.bentUntil, p.switchedAt) + timeout
	return slices.Contains(cleanLinks, p.link) && math.Abs(p.drift-r.drift) <= steadyDrift && !r.run.calm && at >= settled
}

// steady reports whether its frames have been regular too.
func (p *process) steady() bool {
	now := p.room.run.Now()
	return p.cleanSince(now) && p.droppedAt == 0 && now >= p.hitchedUntil+timeout
}

// Steady reports whether a room's client has for some seconds had regular frames and a link
// that only delays, with no fault on either side. A game may then hold it to tight bounds.
func (r *Run) Steady(client *tickwire.Client) bool {
	p := r.clients[client]
	if p == nil || p.visit == nil {
		return false
	}
	p.visit.in.inside.Peek(func() { p.visit.noteTransport() })
	return p.steady()
}

// noteTransport returns the server's figures for the client, if it has any.
func (v *visit) noteTransport() (stats tickwire.PeerStats, ok bool) {
	peer := v.in.room.Peer(v.peer)
	if peer == nil {
		return stats, false
	}
	stats = peer.Stats()
	if g, hosted := v.machine.(guest); hosted {
		stats.Transport = g.route()
	}
	if stats.Transport != v.transport {
		// Going back to a better transport costs a round trip of inputs.
		v.transport = stats.Transport
		v.switchedAt = v.room.run.Now()
		v.room.run.trace("transport", "player", v.name, "to", stats.Transport)
	}
	return stats, true
}

// checkInputs verifies that on a link that has long been clean, every input is in time.
func (v *visit) checkInputs() {
	stats, ok := v.noteTransport()
	if !ok {
		return
	}
	missed := stats.InputsMissed - v.missed
	v.missed = stats.InputsMissed
	if !v.steady() {
		return
	}
	v.room.run.Count("clean links checked")
	if missed != 0 {
		v.room.run.fail(Fairness, "on a clean link, the server missed %d of the inputs of %v before tick %d", missed, v, v.in.Tick())
	}
}

// deadlines are the times from before which state, reliable messages each way and presses are due. A
// channel that has delivered anything since idle is not stuck.
type deadlines struct{ state, down, up, idle, presses time.Duration }

// outstanding reports what the client should have by now and has not: a place in the game, or what is due.
func (p *process) outstanding(due deadlines) (Invariant, error) {
	v := p.visit
	if state := p.client.Status(); state != tickwire.Playing || v == nil || v.slot < 0 {
		return Fairness, fmt.Errorf("it is %v", state)
	}
	if v.in.phase != live {
		return Fairness, errors.New("it has not followed its room to another process")
	}
	if v.parting != nil && v.parting.at >= due.down && due.down < due.up {
		return "", nil // its last tick is still on the way
	}
	if v.parting != nil {
		return Fairness, fmt.Errorf("it has yet to hear of its end: %w", v.parting.why)
	}
	if err := v.up.overdue(due.up, due.idle); err != nil {
		return Delivery, fmt.Errorf("its %w", err)
	}
	if err := v.down.overdue(due.down, due.idle); err != nil {
		return Delivery, fmt.Errorf("the server's %w", err)
	}
	if err := v.presses.overdue(due.presses); err != nil {
		return Presses, err
	}
	return Convergence, v.behind(due.state)
}

// judge fails the run unless a fault or the game explains why a client ended.
func (p *process) judge(err error) {
	run := p.room.run
	run.trace("client ended", "player", p.name, "reason", err)
	silence := timeout + p.room.resumeWindow()
	if !p.played {
		silence = timeout
	}
	switch {
	case errors.Is(err, tickwire.ErrRoomFailed):
		run.fail(NoPanic, "%v", cmp.Or(run.world.Err(), err))
	case p.visit != nil && p.visit.parting != nil && errors.Is(err, p.visit.parting.why):
	case p.stay == nil && !p.played && p.startedAt < p.room.refusingUntil && errors.Is(err, tickwire.ErrShutdown):
		run.Count("refusals")
	case p.visit == nil && errors.Is(err, p.place.parted):
	case p.missedItsKick() && errors.Is(err, tickwire.ErrTimeout):
		run.Count("kicks that were heard as timeouts")
	case p.room.closing && errors.Is(err, tickwire.ErrNoSuchRoom): // it was on its way there
	case p.room.closing && (errors.Is(err, tickwire.ErrShutdown) || p.visit == nil || !p.undisturbedSince(p.partedAt)):
	case errors.Is(err, tickwire.ErrFull), errors.Is(err, tickwire.ErrRefused):
		run.Count("refusals")
	case (errors.Is(err, tickwire.ErrTimeout) || errors.Is(err, tickwire.ErrNoAnswer) || errors.Is(err, tickwire.ErrTokenExpired)) &&
		(p.droppedAt > 0 || p.trouble.explains(run.Now(), silence)):
		run.Count("timeouts")
	default:
		run.fail(Fairness, "%v was disconnected without cause: %v", p, err)
	}
}

// missedItsKick reports that the run kicked it while it was cut off, and that the host has changed since.
func (p *process) missedItsKick() bool {
	v := p.visit
	return p.room.game.Hosted && v != nil && v.in.phase == replaced && v.parting != nil && v.parting.cutOff
}

// end stops following a client. One that has said goodbye gets a moment to send that.
func (p *process) end() { p.endAfter(2 * time.Second) }

func (p *process) endAfter(moment time.Duration) {
	if p.place.process == p {
		p.place.process = nil
	}
	run, stats := p.room.run, p.client.Stats()
	p.ended = true
	delete(run.clients, p.client)
	run.world.At(run.Now()+moment, func() { p.machine.Kill() })
	run.report.Faults["packet number wrap"] += wraps(p.firstSequence, p.firstSequence+stats.PacketsSent)
	run.report.Events["corrections"] += stats.Corrections
	run.report.Events["resyncs"] += stats.Resyncs
}

func (p *process) start(config sim.ClientConfig, client tickwire.ClientConfig) (ok bool) {
	r, run := p.room, p.room.run
	client.Log = cmp.Or(client.Log, run.log)
	var err error
	game := r.game.Game
	if r.game.Build != nil {
		game = r.game.Build(run)
	}
	if p.client, err = tickwire.NewClient(game, client); !run.must(err) {
		return false
	}
	p.inside = drive.Core[drive.Client](p.client).(inspect.Client)
	run.clients[p.client] = p
	p.firstSequence = run.dice.nearWrap(1000)
	p.inside.StartSequence(p.firstSequence)
	p.inside.TapMessages(func(m inspect.Message) {
		if m.Name != "" {
			p.follow().note(&m, !m.Sent)
		}
	})
	p.client.OnRestore(p.checkTold)
	var frame func()
	if r.game.Play != nil {
		frame = r.game.Play(run, p.client)
	}
	config.Draw = func() {
		if v := p.follow(); v != nil {
			v.drawn()
		}
	}
	config.Frame = func() {
		if frame != nil && !p.ended && p.client.Err() == nil {
			frame()
		}
	}
	var player string
	p.machine, player = r.site.join(p.client, config)
	p.startedAt = run.Now()
	if p.trouble.disturb(run.Now(), recovery); run.Now() < r.downUntil {
		p.trouble.cut(run.Now(), r.downUntil-run.Now())
	}
	p.replaces, r.newest[player] = r.newest[player], p
	return true
}
