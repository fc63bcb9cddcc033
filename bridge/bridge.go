// Package bridge is the Lag Bridge. It keeps what a player presses while a game
// is frozen, and plays it in order and in rhythm once the game moves again.
//
// It sits between the controller and the game, and knows nothing of networks.
// Once a tick, give it that tick's poll: through Hold if the game is frozen, and
// through Next if a frame runs.
package bridge

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/ring"
)

// Mode says what becomes of polls made in and after a freeze.
type Mode uint8

// The modes.
const (
	// Settle drops no press until a whole window of delay has built up. It keeps
	// the delay of a shorter freeze, and sheds it when the player will not notice.
	//
	// After a freeze, queued polls play late. The queue is skipped once no button has changed in it,
	// or in the six polls before it. A moving stick delays that by up to six frames. After 90 frames,
	// single polls that repeat the buttons are skipped, first those outside combos. If a whole window
	// of delay builds up, it acts as Fixed.
	Settle Mode = iota
	// Fixed keeps the polls of one window, counted from the start of the freeze,
	// and drops the rest until those have been played.
	Fixed
	// Off drops every poll made in a freeze.
	Off
)

var modeNames = [...]string{Settle: "settle", Fixed: "fixed", Off: "off"}

// String returns "settle", "fixed" or "off".
func (m Mode) String() string {
	if int(m) >= len(modeNames) {
		return fmt.Sprintf("Mode(%d)", m)
	}
	return modeNames[m]
}

// MarshalText returns the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a mode's name.
func (m *Mode) UnmarshalText(text []byte) error {
	for mode, name := range modeNames {
		if name == string(text) {
			*m = Mode(mode)
			return nil
		}
	}
	return fmt.Errorf("there is no bridge mode %q: use settle, fixed or off", text)
}

const (
	defaultWindow = 12
	largestWindow = 600
	quietPolls    = 6   // unchanged polls that must precede the queue for all of it to go
	stickPatience = 6   // frames for which shedding also waits for still sticks
	patience      = 90  // frames after which delay is shed poll by poll
	deadline      = 106 // by about now that must be done, even inside combos
)

// Config sets up a Bridge. The zero value is Settle with a window of 12.
type Config struct {
	Mode Mode
	// Window is how many polls a freeze keeps. The default of 12 is about how long
	// a player takes to notice a freeze at 60 frames a second.
	Window int
	// MaxWindow is as far as Controls.Lengthen can stretch one window. The default
	// is twice Window, and the most is 600.
	MaxWindow int
}

// Controls tells a Bridge about an input type.
type Controls[I any] struct {
	// SameButtons reports whether poll repeats the buttons of the poll before.
	SameButtons func(before, poll *I) bool
	// Same, if set, reports whether poll repeats everything, sticks included.
	Same func(before, poll *I) bool
	// Lengthen, if set, returns how many polls to add to an open window because
	// of this poll, such as a few when a jump goes down.
	Lengthen func(before, poll *I) int
	// Copy, if set, replaces assignment, for an input that holds slices.
	Copy func(dst, src *I)
}

// Stats counts what a Bridge has done.
type Stats struct {
	// Delay is how many polls are waiting now.
	Delay int
	// Waited is how many ticks old the poll was that Next last returned.
	Waited int
	// Held counts polls made in freezes.
	Held uint64
	// Dropped counts polls thrown away, whatever they held.
	Dropped uint64
	// Shed counts polls skipped because their buttons repeated the poll before.
	Shed uint64
}

type entry[I any] struct {
	poll   I
	number uint32
	// How many polls in a row, ending with this one, repeated the one before.
	quiet, still int
}

// Bridge carries one player's polls over freezes. It allocates nothing after New.
type Bridge[I any] struct {
	config   Config
	controls Controls[I]
	stats    Stats

	queue  ring.Ring[entry[I]]
	newest entry[I]

	window   int  // the size of the open window, with what lengthened it
	admitted int  // polls queued since it opened
	draining bool // the window has closed, and polls are dropped until the queue is empty
	carried  int  // frames that have run since the window opened
	gap      bool // the poll before this one was dropped
}

// NewFunc returns a Bridge for an input that controls describes.
func NewFunc[I any](config Config, controls Controls[I]) (*Bridge[I], error) {
	if config.Window == 0 {
		config.Window = defaultWindow
	}
	if config.MaxWindow == 0 {
		config.MaxWindow = min(2*config.Window, largestWindow)
	}
	switch {
	case config.Mode > Off:
		return nil, fmt.Errorf("bridge: %v is not Settle, Fixed or Off", config.Mode)
	case config.Window < 0 || config.MaxWindow < config.Window || config.MaxWindow > largestWindow:
		return nil, fmt.Errorf("bridge: Window is %d and MaxWindow %d; need 1 <= Window <= MaxWindow <= %d",
			config.Window, config.MaxWindow, largestWindow)
	case controls.SameButtons == nil:
		return nil, errors.New("bridge: set Controls.SameButtons, to say which fields are buttons")
	}
	if controls.Same == nil {
		controls.Same = controls.SameButtons
	}
	if controls.Copy == nil {
		controls.Copy = func(dst, src *I) { *dst = *src }
	}
	b := &Bridge[I]{config: config, controls: controls}
	ring.Reserve(&b.queue.Queue, config.MaxWindow+1)
	return b, nil
}

// Hold takes the poll of a tick on which the game is frozen.
func (b *Bridge[I]) Hold(poll *I) {
	b.stats.Held++
	if b.queue.Len() == 0 {
		b.open()
		b.draining = b.config.Mode == Off
	}
	b.take(poll)
	if b.config.Mode == Settle && b.queue.Len() >= b.window {
		b.draining = true
	}
}

// Next takes the poll of a tick on which a frame runs, and returns that frame's
// input, which is valid until the next call.
func (b *Bridge[I]) Next(poll *I) *I {
	if b.queue.Len() == 0 {
		b.observe(poll)
		b.gap, b.stats.Waited = false, 0
		return poll
	}
	b.take(poll)
	if b.config.Mode == Settle && !b.draining {
		b.carried++
		b.shed()
	}
	oldest := b.queue.Pop()
	b.stats.Waited = int(b.newest.number - oldest.number)
	return &oldest.poll
}

// SetMode changes the mode. Polls that are waiting are still played.
func (b *Bridge[I]) SetMode(mode Mode) {
	if mode != b.config.Mode && mode <= Off {
		b.config.Mode, b.draining = mode, true
	}
}

// Hurry makes Settle shed the present delay as soon as it can without losing a press,
// as when that delay is one that the player asked to be rid of.
func (b *Bridge[I]) Hurry() { b.carried = deadline }

// Reset forgets the polls that are waiting, as for a new round.
func (b *Bridge[I]) Reset() { b.queue.Restart(0) }

// Stats returns the present delay and the counts so far.
func (b *Bridge[I]) Stats() Stats {
	stats := b.stats
	stats.Delay = b.queue.Len()
	return stats
}

func (b *Bridge[I]) open() { b.window, b.admitted, b.carried = b.config.Window, 0, 0 }

func (b *Bridge[I]) at(i int) *entry[I] { return b.queue.At(b.queue.Start + uint64(i)) }

// take queues a poll, or drops it if the window has closed.
func (b *Bridge[I]) take(poll *I) {
	if b.draining {
		b.stats.Dropped++
		b.observe(poll)
		b.gap = true
		return
	}
	if b.controls.Lengthen != nil {
		extra := min(max(b.controls.Lengthen(&b.newest.poll, poll), 0), b.config.MaxWindow)
		b.window = min(b.window+extra, b.config.MaxWindow)
	}
	b.observe(poll)
	b.gap = false
	slot := ring.Next(&b.queue.Queue)
	b.controls.Copy(&slot.poll, poll)
	slot.number, slot.quiet = b.newest.number, b.newest.quiet
	b.admitted++
	b.draining = b.config.Mode == Fixed && b.admitted >= b.window
}

func (b *Bridge[I]) observe(poll *I) {
	n := &b.newest
	n.number++
	// After a dropped poll, a repeat may be the first that the game sees of a press.
	quiet := !b.gap && b.controls.SameButtons(&n.poll, poll)
	n.quiet = lengthenRun(n.quiet, quiet)
	n.still = lengthenRun(n.still, quiet && b.controls.Same(&n.poll, poll))
	b.controls.Copy(&n.poll, poll)
}

func lengthenRun(run int, repeats bool) int {
	if !repeats {
		return 0
	}
	return min(run+1, 2*largestWindow)
}

// shed skips polls that change no button, and always leaves one for the frame.
func (b *Bridge[I]) shed() {
	calm := b.newest.quiet >= b.queue.Len()+quietPolls && (b.newest.still >= b.queue.Len() || b.carried > stickPatience)
	surplus := 0
	switch {
	case calm:
		surplus = b.queue.Len() - 1
	case b.carried > patience && b.at(0).quiet > 0 && (b.outsideCombo() || b.carried+b.queue.Len() > deadline):
		surplus = 1
	}
	b.queue.Start += uint64(surplus)
	b.stats.Shed += uint64(surplus)
}

// outsideCombo reports whether the oldest poll lies in a run of repeats too long
// for the presses on either side of it to make a combo.
func (b *Bridge[I]) outsideCombo() bool {
	for i := 0; i < b.queue.Len() && b.at(i).quiet > 0; i++ {
		if b.at(i).quiet >= comboGap {
			return true
		}
	}
	return false
}
