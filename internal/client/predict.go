package client

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/report"
)

// historyTicks is the most ticks that a client can replay.
const historyTicks = ring.DefaultCapacity

// prediction is the client's own simulation, which runs ahead of the server's.
type prediction struct {
	step proto.Step
	// tick is the newest that has run, and position the moment drawn for what is
	// predicted, between the tick before that and it.
	tick     uint64
	position float64
	// skippedTo is where the ticks last started from, with no input.
	skippedTo uint64
	// settled is the tick of the server's state that the prediction is built on, and
	// settledBefore that of the reconciliation before.
	settled, settledBefore uint64
	exact                  []snapshot.Exact
	// These are the receiver's counts, as last seen.
	receiverVersion, exactChanges uint64
	// catchingUp says that the ticks being run are settled ones, whose spawns are known.
	catchingUp bool
	// unsettled asks for a reconciliation whose differences are not corrections.
	unsettled bool
	// replayDue asks for one although no exact state has come.
	replayDue bool
	proto.Spaces
	// snapshotVersion counts the changes to what is known of unpredicted entities.
	snapshotVersion uint64
	// ruleRun counts runs of rules.
	ruleRun  uint64
	spawned  [proto.MaxSeats]int
	ended    []uint32
	missedAt uint64     // the snapshot that last brought news of a guessed input
	notes    []tickNote // by tick, around a ring

	// view is what was on the screen for the next tick's input, and capture its number.
	view        snapshot.View
	capture     uint64
	viewLatched bool

	presses pressLog
	// stepPress is the number of the press that the step is running, or 0, and stepNote
	// the note of the step's input, which for a late press is of an earlier tick.
	stepPress uint64
	stepNote  *tickNote

	corrections []report.Correction
}

// tickNote is what a client remembers of one of its ticks.
type tickNote struct {
	tick    uint64
	view    snapshot.View
	capture uint64
	sent    time.Duration
	sends   int
}

func (c *Client) note(tick uint64) *tickNote {
	if c.notes == nil || c.notes[tick%historyTicks].tick != tick {
		return nil
	}
	return &c.notes[tick%historyTicks]
}

// inputNote returns the note of the running rule's input, or nil.
func (c *Client) inputNote() *tickNote {
	if c.step.SeatID == 0 {
		return nil
	}
	return c.stepNote
}

// inputTick is the tick for which that input was made. A late press names its spawns by that on
// both sides, so they keep their ids whenever it runs.
func (c *Client) inputTick() uint64 {
	if note := c.inputNote(); note != nil {
		return note.tick
	}
	return c.step.Tick
}

// SeenTick implements proto.Side.
func (c *Client) SeenTick() uint64 {
	if note := c.inputNote(); note != nil {
		return proto.Moment(note.view)
	}
	return c.step.Tick << 8
}

// captureView notes what the last frame drew, unless a press already has.
func (c *Client) captureView() {
	if c.viewLatched || c.tick == 0 {
		return
	}
	c.view = c.receiver.View()
	for _, table := range c.tables {
		table.captureSeen()
	}
}

// runTicks runs the new ticks that are due.
func (c *Client) runTicks(loss float64) {
	lead := c.leadOffset(loss)
	followed, jumped := c.pace.ahead.Follow(c.now, lead)
	position := c.positionAt(followed)
	due, limit := clock.Whole(position), proto.CatchUpLimit(c.TickRate)
	c.dropStalePresses(due)
	farBehind := due > c.tick+max(uint64(c.TickRate)/2, 2*limit)
	farAhead := c.tick > due+uint64(c.TickRate)
	if starting := c.tick == 0; starting || jumped || farBehind || farAhead {
		c.skipTo(max(due, 2) - 1)
		// What was drawn before the jump is too old to aim by.
		c.view = snapshot.View{Tick: c.receiver.Newest(), Missing: 1}
		c.presses.setView(c.view)
		if starting {
			c.presses.resume(c.now, c.tick, c.view)
		} else {
			c.stats.Resyncs++
			for _, handle := range c.OnResync {
				handle()
			}
		}
	}
	c.position = max(c.position, position)
	ran := c.tick < due
	// After a long frame the first ticks are overdue, and a press waits for one that is not.
	inTime := min(due, clock.Whole(c.pace.timeline.Position(c.now+lead-c.pace.frame))+1)
	for n := uint64(0); c.tick < due && n < limit; n++ {
		c.stats.Ticks++
		c.stampTick(c.tick+1 >= inTime)
		c.simulate(c.tick, false)
	}
	// A press is not given up while its tick's input, which shows its buttons, is still sent.
	c.presses.expire(c.now, min(clock.Whole(c.pace.timeline.Position(c.ServerClock())), c.oldestUnacked()-1))
	c.presses.schedule(c.receiver.Settled(), c.receiver.Newest())
	if ran || c.viewLatched {
		c.capture, c.viewLatched = c.capture+1, false
	}
	if ran {
		for _, table := range c.tables {
			table.sendWrites()
		}
	}
}

func (c *Client) skipTo(tick uint64) {
	if c.notes == nil {
		c.notes = make([]tickNote, historyTicks)
	}
	clear(c.notes)
	c.presses.skipTo(tick)
	c.predictedEffects.goBack(tick)
	c.tick, c.skippedTo, c.position, c.unsettled, c.uplink.acked = tick, tick, float64(tick), true, 0
	for _, input := range c.allInputs {
		input.skipTo(tick)
	}
}

// fraction is how far this frame is from the tick before the newest to the newest.
func (c *Client) fraction() float64 {
	if c.TimeScale() == 0 {
		return 1
	}
	return min(max(c.position-float64(c.tick), 0), 1)
}

func (c *Client) simulate(tick uint64, replaying bool) {
	if !slices.ContainsFunc(c.tables, (*Table).predicting) {
		return
	}
	c.step.Tick, c.step.Replaying, c.spawned = tick, replaying, [proto.MaxSeats]int{}
	c.chooseInput()
	if tick >= c.tick { // only the newest tick is drawn
		for _, table := range c.tables {
			table.beginTick()
		}
	}
	for _, rule := range c.game.Rules {
		c.ruleRun++
		if rule.Simulation != nil {
			c.RunSimulation(rule.Simulation, &c.step)
		} else {
			c.Part(rule.Entities).(*Table).runRule(rule)
		}
	}
	for _, table := range c.tables {
		table.endTick()
	}
	if replaying {
		c.stats.Replayed++
	}
}

func (c *Client) reportCorrections() {
	for _, correction := range c.corrections {
		c.claimant.noteCorrection(correction)
		for _, handle := range c.OnCorrection {
			handle(correction)
		}
	}
	clear(c.corrections)
	c.corrections = c.corrections[:0]
}

// noteEnded remembers the predicted spawns that the server says it made.
func (c *Client) noteEnded(list []byte) {
	for ; len(list) >= 3; list = list[3:] {
		short := uint32(list[0]) | uint32(list[1])<<8 | uint32(list[2])<<16
		if slices.Contains(c.ended, short) {
			continue
		}
		if len(c.ended) == 4*proto.MaxEnded {
			c.ended = slices.Delete(c.ended, 0, proto.MaxEnded)
		}
		c.ended = append(c.ended, short)
	}
}
