package play

import (
	"slices"
	"time"
)

const (
	tick = time.Second / 60
	// History is how far back a Tape remembers.
	History = 8 * time.Second
	// grace allows for a poll's time being known only to within a frame of the display.
	grace = 6 * tick
)

// Fate is what became of a press.
type Fate uint8

// The fates.
const (
	Pending Fate = iota
	Played
	Lost
)

// Press is one button going down.
type Press struct {
	Button uint16
	Fate   Fate
	// At is when it went down, and PlayedAt when a frame was given it.
	At, PlayedAt time.Duration

	released time.Duration // or 0 while it is held
}

// Span is a stretch of time.
type Span struct{ From, To time.Duration }

// Tape compares what a player pressed with what the confirmed frames hold. A press is
// lost if the game never sees that button go down.
type Tape struct {
	// Presses and Freezes are those of the last History, oldest first.
	Presses []Press
	Freezes []Span
	// Total and Lost count presses from the start.
	Total, Lost int

	session         *Session
	now, before     time.Duration
	held, confirmed uint16
	stalled         uint64
	given           []gift // to frames that are not confirmed yet
}

// gift is a poll that was given to a frame.
type gift struct {
	frame      uint64
	polled, at time.Duration
}

// NewTape returns a tape of a session's first local player. It takes over OnInput. Call
// Sample before each Update, and Confirm from OnConfirm.
func NewTape(session *Session) *Tape {
	t := &Tape{session: session}
	session.OnInput(func(player int, frame uint64, waited int) {
		if player == session.Player(0) {
			t.given = append(t.given, gift{frame, t.now - time.Duration(waited)*tick, t.now})
		}
	})
	return t
}

// Sample notes the buttons that the next Update is about to get.
func (t *Tape) Sample(now time.Duration, buttons uint16) {
	t.noteFreeze()
	t.before, t.now = t.now, now
	t.Presses = slices.DeleteFunc(t.Presses, func(p Press) bool { return p.At < now-History })
	t.Freezes = slices.DeleteFunc(t.Freezes, func(s Span) bool { return s.To < now-History })
	if t.session.Player(0) < 0 {
		return
	}
	for i := range t.Presses {
		if p := &t.Presses[i]; p.released == 0 && buttons&p.Button == 0 {
			p.released = now
		}
	}
	for down := buttons &^ t.held; down != 0; down &= down - 1 {
		t.Presses = append(t.Presses, Press{Button: down & -down, At: now})
		t.Total++
	}
	t.held = buttons
}

// noteFreeze accounts for the Update that followed the last sample.
func (t *Tape) noteFreeze() {
	stalled := t.session.Stats().Stalled
	if stalled == t.stalled {
		return
	}
	span := Span{t.now - time.Duration(stalled-t.stalled)*tick, t.now}
	if n := len(t.Freezes); n > 0 && t.Freezes[n-1].To >= min(t.before, span.From-tick/2) {
		t.Freezes[n-1].To = span.To
	} else {
		t.Freezes = append(t.Freezes, span)
	}
	t.stalled = stalled
}

// Confirm notes the player's buttons on a frame that is final.
func (t *Tape) Confirm(frame uint64, buttons uint16) {
	t.given = slices.DeleteFunc(t.given, func(g gift) bool { return g.frame < frame })
	if len(t.given) == 0 || t.given[0].frame != frame {
		return // the frame filled the input delay, and got no poll
	}
	g := t.given[0]
	for down := buttons &^ t.confirmed; down != 0; down &= down - 1 {
		if p := t.source(down&-down, g); p != nil {
			p.Fate, p.PlayedAt = Played, g.at
		}
	}
	t.confirmed = buttons
	for i := range t.Presses {
		if p := &t.Presses[i]; p.Fate == Pending && p.released != 0 && p.released+grace < g.polled {
			p.Fate = Lost
			t.Lost++
		}
	}
}

// source finds the waiting press of a button that lies nearest to a poll.
func (t *Tape) source(button uint16, g gift) (nearest *Press) {
	for i := range t.Presses {
		p := &t.Presses[i]
		if p.Button == button && p.Fate == Pending && p.At <= g.at &&
			(nearest == nil || (p.At-g.polled).Abs() < (nearest.At-g.polled).Abs()) {
			nearest = p
		}
	}
	return nearest
}
