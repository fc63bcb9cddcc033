// Package netsim simulates bad networks: delay, jitter, loss, bottlenecks,
// recorded cellular links and NAT. It has no clock and no sockets. Callers pass
// the time in, so the same seed always gives the same result.
//
// A network is described by a spec such as "rtt=100ms,jitter=10ms,loss=5%". See
// [Parse] for the settings.
package netsim

import "time"

// Reference is the spec of the link on which Tickwire's figures are measured.
const Reference = "rtt=100ms,jitter=10ms,loss=5%"

// Direction is one way along a link.
type Direction uint8

// The directions.
const (
	// Up runs from a client to its server.
	Up Direction = iota
	// Down runs from a server to its client.
	Down
)

// Settings is the state of a network during one phase. Shares run from 0 to 1,
// and a zero field has no effect.
type Settings struct {
	RTT, Jitter  time.Duration
	Loss         float64
	Burst        float64 // mean length of a run of losses; 0 makes them independent
	Dup, Reorder float64
	Rate         int64         // bits of payload a second
	Queue        time.Duration // the longest wait at the bottleneck
	MTU          int
	Traces       [2]*Trace // by Direction
}

type phase struct {
	from time.Duration
	Settings
}

type span struct{ from, until time.Duration }

// Spec describes a network over time. It is immutable, and its zero value is a
// perfect network.
type Spec struct {
	text      string
	phases    []phase
	blackouts []span
}

// String returns the text that the spec was parsed from.
func (s Spec) String() string { return s.text }

// IsZero reports whether the spec was empty.
func (s Spec) IsZero() bool { return len(s.phases) == 0 }

// At returns the settings in force at a time since the link started.
func (s Spec) At(elapsed time.Duration) Settings { return *s.at(elapsed) }

var perfect Settings

func (s Spec) at(elapsed time.Duration) *Settings {
	for i := len(s.phases) - 1; i >= 0; i-- {
		if i == 0 || s.phases[i].from <= elapsed {
			return &s.phases[i].Settings
		}
	}
	return &perfect
}

// Dark reports whether a blackout covers a time since the link started.
func (s Spec) Dark(elapsed time.Duration) bool {
	for _, b := range s.blackouts {
		if b.from <= elapsed && elapsed < b.until {
			return true
		}
	}
	return false
}

// Preset is a named spec.
type Preset struct{ Name, Spec string }

// Presets lists the names that can stand for settings in a spec.
func Presets() []Preset {
	return []Preset{
		{"lan", "rtt=2ms"},
		{"wifi", "rtt=30ms,jitter=5ms,loss=1%"},
		{"mobile", "rtt=120ms,jitter=25ms,loss=3%,burst=2"},
		{"awful", "rtt=300ms,jitter=60ms,loss=15%,burst=3,dup=2%,reorder=3%"},
		{"reference", Reference},
	}
}
