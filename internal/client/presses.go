package client

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/snapshot"
)

const (
	// keptPresses is how many presses a client remembers.
	keptPresses = 1024
)

// press is an input that sets a pulse or changes a button, and so must run exactly once.
// It covers all of a connection's seats. Their values are in each Input.
type press struct {
	// tickNote has the view that it was made with, and the tick that it was given.
	tickNote
	// id tells the waiting presses apart.
	id uint64
	// madeAt and madeOn are the client's clock and tick at the press.
	madeAt time.Duration
	madeOn uint64
	// runsOn is when the server is expected to run it, which is after its tick if it is late.
	runsOn    uint64
	predicted bool
	// reported says that the game has been told that it was dropped.
	reported bool
}

// pressLog follows a client's presses from the frame that made them until the server has
// run or dropped them.
type pressLog struct {
	waiting []press // for a tick
	lastID  uint64
	// droppedRelease says that a button has been let go, since the last tick, by a press that was dropped.
	droppedRelease bool
	// stamped numbers those that have a tick. The server has finished with them up to done,
	// the prediction allows for that up to scheduled, and up to expired they are not sent.
	stamped                  ring.Buffer[press]
	done, scheduled, expired uint64
}

func (l *pressLog) at(number uint64) *press {
	p, _ := l.stamped.At(number)
	return p
}

// firstLive is the number of the oldest press that the server may yet run.
func (l *pressLog) firstLive() uint64 { return max(l.done+1, l.expired+1, l.stamped.First()) }

// newest returns the last waiting press, or nil.
func (l *pressLog) newest() *press {
	if len(l.waiting) == 0 {
		return nil
	}
	return &l.waiting[len(l.waiting)-1]
}

// stamp gives the oldest waiting press a tick.
func (l *pressLog) stamp(tick uint64) {
	p := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	p.tick, p.runsOn = tick, tick
	if before := l.at(l.stamped.Latest()); before != nil {
		p.runsOn = max(tick, before.runsOn+1)
	} else {
		l.stamped = *ring.NewBuffer[press](keptPresses)
	}
	l.stamped.Push(p)
}

// running returns the press that is expected to run on a tick, or nil, and its number.
func (l *pressLog) running(tick uint64) (*press, uint64) {
	for n := l.stamped.Latest(); n >= l.stamped.First() && l.at(n).runsOn >= tick; n-- {
		if p := l.at(n); p.runsOn == tick {
			return p, n
		}
	}
	return nil, 0
}

// live reports whether the server may yet run a press that was given a tick.
func (l *pressLog) live(tick uint64) bool {
	for n := l.firstLive(); n <= l.stamped.Latest(); n++ {
		if l.at(n).tick == tick {
			return true
		}
	}
	return false
}

// schedule expects what the server does: the presses that its settled state lacks run on
// the ticks that follow, one on each. The newest snapshot has all that are done.
func (l *pressLog) schedule(settled, newest uint64) {
	first := l.firstLive()
	for n := max(l.scheduled+1, l.stamped.First()); n < first; n++ {
		p := l.at(n)
		p.runsOn = min(p.runsOn, newest)
	}
	l.scheduled = first - 1
	free := settled + 1
	for n := first; n <= l.stamped.Latest(); n++ {
		p := l.at(n)
		p.runsOn = max(p.tick, free)
		free = p.runsOn + 1
	}
}

// expire stops sending the presses that could only arrive late and stale.
func (l *pressLog) expire(now time.Duration, serverTick uint64) {
	for n := l.firstLive(); n <= l.stamped.Latest(); n++ {
		if p := l.at(n); now-p.madeAt <= proto.StalePress || p.tick > serverTick {
			return
		}
		l.expired = n
	}
}

// skipTo follows a jump of the client's tick. Presses that it leaves in the future are due now.
func (l *pressLog) skipTo(tick uint64) {
	for n := l.stamped.Latest(); n >= l.stamped.First() && l.at(n).runsOn > tick; n-- {
		p := l.at(n)
		p.tick, p.runsOn = min(p.tick, tick), tick
	}
	for i := range l.waiting {
		l.waiting[i].madeOn = min(l.waiting[i].madeOn, tick)
	}
}

// continueAfter takes a restored room's word of the last press that it has run. Any later one that
// the last process had finished with is not sent again, so the room reports it as dropped.
func (l *pressLog) continueAfter(ran uint64) {
	l.expired = max(l.expired, l.done)
	l.done = min(ran, l.stamped.Latest())
}

// resume readies the presses that a session has from the one before, at its first tick.
func (l *pressLog) resume(now time.Duration, tick uint64, view snapshot.View) {
	for n := l.stamped.First(); n <= l.stamped.Latest(); n++ {
		p := l.at(n)
		p.view = view
		if n >= l.firstLive() && now-p.madeAt > proto.StalePress {
			l.expired = n
		}
		if n < l.firstLive() {
			p.runsOn = 0 // its tick may come again
		}
	}
	for i := range l.waiting {
		l.waiting[i].madeOn = cmp.Or(l.waiting[i].madeOn, tick)
	}
}

// setView replaces the views of the waiting presses.
func (l *pressLog) setView(view snapshot.View) {
	for i := range l.waiting {
		l.waiting[i].view = view
	}
}

// makePress returns a press that is made now, with what the last frame drew.
func (c *Client) makePress(id uint64) press {
	c.captureView()
	c.viewLatched = true
	return press{tickNote: tickNote{view: c.view, capture: c.capture}, id: id, madeAt: c.line.Now(), madeOn: c.tick}
}

// addPress returns the id of the waiting press that is to carry a seat's new input. Seats
// that press together share one. The seat's own last press has the id after.
func (c *Client) addPress(after uint64) uint64 {
	l := &c.presses
	if p := l.newest(); p != nil && p.id != after && c.line.Now()-p.madeAt < c.interval() {
		return p.id
	}
	l.lastID++
	l.waiting = append(l.waiting, c.makePress(l.lastID))
	return l.lastID
}

// dropStalePresses drops those that have waited too long for a tick. The newest waits out
// a pause or slow motion, in which no tick could have taken it.
func (c *Client) dropStalePresses(due uint64) {
	for l := &c.presses; len(l.waiting) > 0; {
		p := &l.waiting[0]
		halted := len(l.waiting) == 1 && due <= p.madeOn+uint64(c.TickRate)
		if c.now-p.madeAt <= proto.StalePress || halted {
			return
		}
		if len(l.waiting) == 1 && !slices.ContainsFunc(c.allInputs, (*Input).pulseWaits) {
			p.madeAt = c.now // its buttons are still as it left them
			return
		}
		c.dropWaitingPress()
	}
}

func (c *Client) dropWaitingPress() {
	id := c.presses.waiting[0].id
	c.presses.waiting = slices.Delete(c.presses.waiting, 0, 1)
	for _, input := range c.allInputs {
		input.dropPress(id)
	}
}

// endPresses drops the presses that no tick of this room will take.
func (c *Client) endPresses() {
	carried := c.carry.tick
	c.tick, c.carry.tick = 0, 0 // so that a handler's new press is ignored
	for len(c.presses.waiting) > 0 {
		c.dropWaitingPress()
	}
	for _, input := range c.allInputs {
		input.restart()
	}
	c.presses, c.carry.tick = pressLog{}, carried
}

// stampTick starts a new tick, with the oldest waiting press if the tick is in time for it. A press waits
// no longer than the server holds buttons. A later tick that showed them still down would push them again.
func (c *Client) stampTick(inTime bool) {
	c.tick++
	note := tickNote{tick: c.tick, view: c.view, capture: c.capture}
	var id uint64
	l := &c.presses
	if len(l.waiting) > 0 {
		// Views never go back, so no tick before a press may have a newer one.
		note.view, note.capture = l.waiting[0].view, l.waiting[0].capture
		inTime = inTime || c.tick >= l.waiting[0].madeOn+uint64(c.TickRate)
	}
	if l.droppedRelease {
		// A press that no seat has a part in takes its place, or the next could find its button down.
		l.lastID++
		l.waiting = slices.Insert(l.waiting, 0, press{tickNote: note, id: l.lastID, madeAt: c.now, madeOn: c.tick})
		l.droppedRelease, inTime = false, true
	}
	if len(l.waiting) > 0 && inTime {
		id = l.waiting[0].id
		l.stamp(c.tick)
	}
	for _, input := range c.allInputs {
		input.stamp(id)
	}
	c.notes[c.tick%historyTicks] = note
}

// chooseInput points the step at its tick's input, or at the press that displaces it.
func (c *Client) chooseInput() {
	p, number := c.presses.running(c.step.Tick)
	c.stepPress, c.stepNote = number, c.note(c.step.Tick)
	if p != nil {
		c.stepNote = &p.tickNote
		c.step.Replaying = c.step.Replaying || p.predicted // its effects are shown once
		p.predicted = true
	}
}

// takeStalePresses reads the server's word that it has dropped a run of presses.
func (c *Client) takeStalePresses() error {
	first, last := c.reader.ReadUvarint(), c.reader.ReadUvarint()
	shown, final := c.reader.ReadUvarint(), c.reader.ReadBool()
	if c.reader.Err() != nil || max(last, shown) > c.presses.stamped.Latest() {
		return proto.ErrMalformed
	}
	if final {
		c.reportStale(first, last, shown)
		return nil
	}
	// A button may yet count, if it is still down in the next input that runs.
	for n := max(first, c.presses.stamped.First()); n <= last; n++ {
		if slices.ContainsFunc(c.allInputs, func(in *Input) bool { return in.pulsed(n) }) {
			c.reportStale(n, n, 0)
		}
	}
	return nil
}

// reportStale tells the game of a run of dropped presses, once each. shown is the press that ran next.
func (c *Client) reportStale(first, last, shown uint64) {
	for n := max(first, c.presses.stamped.First()); n <= min(last, c.presses.stamped.Latest()); n++ {
		p := c.presses.at(n)
		if p.reported {
			continue
		}
		p.reported = true
		for _, input := range c.allInputs {
			input.reportStale(n, shown)
		}
	}
}

// writePresses appends as many of the live presses as keep the packet within maxBits,
// oldest first. It reports false if even the first is too large.
func (c *Client) writePresses(maxBits int) (fits bool) {
	l, w, body := &c.presses, &c.outgoing, &c.pressBody
	unsettled := c.tick != 0 && l.done < l.stamped.Latest()
	w.WriteBool(unsettled)
	if !unsettled {
		return true
	}
	n := l.firstLive()
	w.WriteUvarint(n)
	offset := c.pace.sync.Offset() + c.pace.sync.Doubt() // so that no error makes a press stale early
	for ; n <= l.stamped.Latest(); n++ {
		p := l.at(n)
		body.Reset()
		for seat := range c.Seats {
			for _, input := range c.inputs {
				input.writePress(body, seat, n)
			}
		}
		p.view.Write(body, &snapshot.View{Tick: p.tick})
		start := w.Len()
		w.WriteBool(true)
		w.WriteBits(p.tick, proto.TickBits)
		w.WriteBits(uint64((p.madeAt + offset).Milliseconds()), proto.PressClockBits)
		w.WriteBytes(body.Bytes())
		if w.Len() >= maxBits {
			w.Truncate(start)
			break
		}
	}
	w.WriteBool(false)
	return n > l.firstLive() || n > l.stamped.Latest()
}

// buttonBits is the exact bits of each of an input's buttons, with no pulse set.
type buttonBits []uint64

// pushedSince reports whether a bit is set that was clear before.
func (b buttonBits) pushedSince(before buttonBits) bool {
	for i := range b {
		if b[i]&^before[i] != 0 {
			return true
		}
	}
	return false
}

// staysIn reports whether all that b has pushed since before is still down in later.
func (b buttonBits) staysIn(before, later buttonBits) bool {
	for i := range b {
		if b[i]&^before[i]&^later[i] != 0 {
			return false
		}
	}
	return true
}

// undoes reports whether b takes back part of the change from before to then.
func (b buttonBits) undoes(before, then buttonBits) bool {
	for i := range b {
		if (before[i]^then[i])&(then[i]^b[i]) != 0 {
			return true
		}
	}
	return false
}
