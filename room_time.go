package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/world"
)

// Tick returns the number of the tick that is running, or that ran last.
func (r *Room) Tick() uint64 { return r.live().Tick }

// TickRate returns the ticks in a second of game time.
func (r *Room) TickRate() int { return r.core.TickRate }

// Time returns the game time since the room began. It obeys the time scale.
func (r *Room) Time() time.Duration { return r.live().Duration(r.core.Tick - r.core.FirstTick) }

// Clock returns the server's monotonic clock, which [Client.ServerClock] estimates.
// It runs through a pause and is not recorded, so keep it out of the game's rules.
func (r *Room) Clock() time.Duration { return r.live().Now }

// TimeScale returns the scale last set: 1 by default, and 0 in a pause.
func (r *Room) TimeScale() float64 { return r.live().Scale }

// SetTimeScale changes how fast ticks run, and with them all movement and timers.
// Zero pauses; any other scale is kept between 1/64 and 8. Commands are still
// handled in a pause, and what they change reaches clients at once.
//
// Slowing down takes effect at once. Speeding up waits about a round trip, so that
// clients' inputs keep arriving in time and nobody is corrected.
// A room that starts paused still runs its first tick.
func (r *Room) SetTimeScale(scale float64) { r.live().SetTimeScale(scale) }

// StepOnce runs one tick of a paused room, after about a round trip. It reports
// false if the room is not paused, or has too many steps waiting.
func (r *Room) StepOnce() bool { return r.live().StepOnce() }

// Timer is a function that a room will run. Timers count ticks, so they obey the
// time scale and stand still in a pause.
//
// A room with RoomConfig.Saving takes functions only in set-up, and panics on a later one.
// Use [EventType.After] there.
type Timer struct{ core world.Timer }

// After runs a function once, on the first tick at least d from now.
func (r *Room) After(d time.Duration, run func()) *Timer {
	return asTimer(r.live().NewTimer(run).After(d, false))
}

// Every runs a function each d, and at most once a tick.
func (r *Room) Every(d time.Duration, run func()) *Timer {
	return asTimer(r.live().NewTimer(run).After(d, true))
}

// At runs a function once, on the given tick, or on the next if that is not in the
// future. It follows any change of control that was set for the same tick.
func (r *Room) At(tick uint64, run func()) *Timer { return asTimer(r.live().NewTimer(run).At(tick)) }

// Due returns the tick on which the timer next runs, or last ran. To show a countdown,
// replicate it and give it to [Client.Until].
func (t *Timer) Due() uint64 { return t.core.Due() }

// Stop cancels the timer. It does nothing to one that is nil or finished.
func (t *Timer) Stop() {
	if t != nil {
		t.core.Stop()
	}
}
