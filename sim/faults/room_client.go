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
	missed        uint64 // the server's count of inputs
	transport     string
	switchedAt    time.Duration

	slot          int // among the room's viewers, or -1
	applied       uint64
	firstSequence uint64
	latest        func(*inspect.Entity)
	up, down      ledger
	trouble       trouble
	// idleUntil is when its frames and packets flow again.
	idleUntil     time.Duration
	played, ended bool
}

func (p *process) String() string { return fmt.Sprintf("%s (peer %d)", p.name, p.client.ID()) }

func (p *process) note(m *inspect.Message, down bool) {
	if m.Name == "" {
		return
	}
	book, way := &p.up, "from"
	if down {
		book, way = &p.down, "to"
	}
	if !m.Sent {
		p.room.messagesChecked++
	}
	if err := book.note(m, p.room.run.Now()); err != nil {
		p.room.run.fail(Delivery, "%s %v: %v", way, p, err)
	}
}

// drawn follows each Update.
func (p *process) drawn() {
	applied := p.inside.Applied()
	if applied == p.applied || p.client.SnapshotTick() == 0 {
		return
	}
	if p.applied = applied; p.slot < 0 {
		slot, joined := p.room.slots[p.client.ID()]
		if !joined {
			p.room.run.fail(Secrecy, "%v was sent a snapshot before it joined", p)
			return
		}
		p.slot = slot
	}
	p.inside.Latest(p.latest)
}

func (p *process) poll(thorough bool) {
	r, run, now := p.room, p.room.run, p.room.run.Now()
	if err := errors.Join(p.machine.Err(), p.client.Err()); err != nil {
		p.judge(err)
		p.end()
		p.place.refill()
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
	if p.slot >= 0 && now >= p.idleUntil {
		p.inside.Blended(p.checkBlended)
	}
	p.checkInputs()
	if !p.trouble.healthy(now) || !r.trouble.healthy(now) {
		return
	}
	by := now - patience
	broken, err := p.outstanding(by, by, by)
	if ticks := uint64(patience/time.Second) * uint64(r.room.TickRate()); err == nil && r.truth.tick > ticks {
		broken, err = Convergence, p.misdrawn(by, r.truth.tick-ticks)
	}
	if run.Count("catch-ups checked"); err != nil {
		run.fail(broken, "after %v on a working link, %v: %v", patience, p, err)
	}
}

// steadyDrift is ten times a poor crystal's. A clock that is worse costs an input now and then.
const steadyDrift = 1e-3

// checkInputs verifies that on a link that has long been clean, every input is in time.
func (p *process) checkInputs() {
	r, peer := p.room, p.room.room.Peer(p.client.ID())
	if peer == nil {
		return
	}
	stats, before := peer.Stats(), p.missed
	missed := stats.InputsMissed
	if g, hosted := p.machine.(guest); hosted {
		stats.Transport = g.route()
	}
	if p.missed = missed; stats.Transport != p.transport {
		// Going back to a better transport costs a round trip of inputs.
		p.transport, p.switchedAt = stats.Transport, r.run.Now()
		r.run.trace("transport", "player", p.name, "to", stats.Transport)
	}
	steadySince := max(p.trouble.until, p.linkChangedAt+recovery, r.trouble.until, r.bentUntil, p.switchedAt) + timeout
	if !slices.Contains(cleanLinks, p.link) || math.Abs(p.drift) > steadyDrift || r.run.calm || r.run.Now() < steadySince {
		return
	}
	if r.run.Count("clean links checked"); missed != before {
		r.run.fail(Fairness, "on a clean link, the server missed %d of the inputs of %v before tick %d", missed-before, p, r.Tick())
	}
}

// outstanding reports what the client should have by now and has not: a place in the
// game, the state as of one time, or the reliable messages from before another.
func (p *process) outstanding(stateBy, sentBy, idleSince time.Duration) (Invariant, error) {
	if state := p.client.Status(); state != tickwire.Playing || p.slot < 0 {
		return Fairness, fmt.Errorf("it is %v", state)
	}
	if err := p.up.overdue(sentBy, idleSince); err != nil {
		return Delivery, fmt.Errorf("its %w", err)
	}
	if err := p.down.overdue(sentBy, idleSince); err != nil {
		return Delivery, fmt.Errorf("the server's %w", err)
	}
	return Convergence, p.behind(stateBy)
}

// judge fails the run unless a fault or the game explains why a client ended.
func (p *process) judge(err error) {
	run := p.room.run
	run.trace("client ended", "player", p.name, "reason", err)
	silence := timeout + p.room.Settings().ResumeWindow
	if !p.played {
		silence = timeout
	}
	switch {
	case errors.Is(err, tickwire.ErrRoomFailed):
		run.fail(NoPanic, "%v", cmp.Or(run.world.Err(), err))
	case errors.Is(err, tickwire.ErrFull), errors.Is(err, tickwire.ErrRefused):
		run.Count("refusals")
	case (errors.Is(err, tickwire.ErrTimeout) || errors.Is(err, tickwire.ErrNoAnswer) || errors.Is(err, tickwire.ErrTokenExpired)) &&
		p.trouble.explains(run.Now(), silence):
		run.Count("timeouts")
	default:
		run.fail(Fairness, "%v was disconnected without cause: %v", p, err)
	}
}

// end stops following a client. One that has said goodbye gets a moment to send that.
func (p *process) end() {
	if p.place.process == p {
		p.place.process = nil
	}
	run, stats := p.room.run, p.client.Stats()
	p.ended = true
	run.world.At(run.Now()+2*time.Second, func() { p.machine.Kill() })
	run.report.Faults["packet number wrap"] += wraps(p.firstSequence, p.firstSequence+stats.PacketsSent)
	run.report.Events["corrections"] += stats.Corrections
	run.report.Events["resyncs"] += stats.Resyncs
}

func (p *process) start(config sim.ClientConfig, client tickwire.ClientConfig) (ok bool) {
	r, run := p.room, p.room.run
	var err error
	if p.client, err = tickwire.NewClient(r.game.Game, client); !run.must(err) {
		return false
	}
	p.inside, p.slot, p.latest = drive.Core[drive.Client](p.client).(inspect.Client), -1, p.checkLatest
	p.firstSequence = run.dice.nearWrap(1000)
	p.inside.StartSequence(p.firstSequence)
	p.inside.TapMessages(func(m inspect.Message) { p.note(&m, !m.Sent) })
	var frame func()
	if r.game.Play != nil {
		frame = r.game.Play(run, p.client)
	}
	config.Draw, config.Frame = p.drawn, func() {
		if frame != nil && !p.ended && p.client.Err() == nil {
			frame()
		}
	}
	var player string
	p.machine, player = r.site.join(p.client, config)
	p.trouble.disturb(run.Now(), recovery)
	r.newest[player] = p
	return true
}
