// Package score measures what the workloads of rooms have in common: the delays that players
// feel, and what crosses their links.
package score

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

// WarmUp is the time at the start that rates and means leave out.
const WarmUp = 2 * time.Second

// Report has the figures. docs/demo.md says what each means.
type Report struct {
	Seed                 uint64  `json:"seed"`
	Connected            int     `json:"connected"`
	Disconnects          int     `json:"disconnects"`
	Resumes              uint64  `json:"resumes"`
	LargestPacketBytes   int     `json:"largest_packet_bytes"`
	DownBytesPerSecond   float64 `json:"down_bytes_per_second"`
	UpBytesPerSecond     float64 `json:"up_bytes_per_second"`
	InputsMissedPercent  float64 `json:"inputs_missed_percent"`
	InputDelayMs         float64 `json:"input_delay_ms"`
	ViewDelayMs          float64 `json:"view_delay_ms"`
	ExtrapolatedPercent  float64 `json:"extrapolated_percent"`
	CorrectionsPerMinute float64 `json:"corrections_per_minute"`
	PressesStale         uint64  `json:"presses_stale"`
	PressesLate          uint64  `json:"presses_late"`
}

// Board scores one room.
type Board struct {
	// Scoring says that the warm-up is over.
	Scoring bool

	world   *sim.World
	room    *tickwire.Room
	seed    uint64
	players []*Player
	before  tickwire.RoomStats
	// ticked has the times at which the server ran its recent ticks.
	ticked                tickTimes
	inputDelay, viewDelay Mean
}

// Player is one client, with the machine that it runs on.
type Player struct {
	Machine *sim.Client
	// LastTick is the client's tick on the frame before.
	LastTick uint64

	client *tickwire.Client
	since  time.Duration
	before tickwire.ClientStats
	ticked tickTimes
}

// New watches a room, which must not have been added to the world yet.
func New(world *sim.World, room *tickwire.Room, seed uint64) *Board {
	b := &Board{world: world, room: room, seed: seed}
	room.OnTick(func(s *tickwire.Step) {
		b.ticked.set(s.Tick, world.Now())
		for _, p := range b.players {
			if ran, ok := p.ticked.at(s.Tick); ok && b.Scoring {
				b.inputDelay.Add(world.Now() - ran)
			}
		}
	})
	world.At(WarmUp, func() {
		b.Scoring, b.before = true, room.Stats()
		for _, p := range b.players {
			p.Machine.ResetTraffic()
			p.since, p.before = WarmUp, p.client.Stats()
		}
	})
	return b
}

// Join adds a client to the world.
func (b *Board) Join(client *tickwire.Client, machine sim.ClientConfig) *Player {
	p, draw := &Player{client: client, since: b.world.Now()}, machine.Draw
	machine.Draw = func() {
		b.draw(p)
		if draw != nil {
			draw()
		}
	}
	p.Machine = b.world.Join(client, machine)
	b.players = append(b.players, p)
	return p
}

func (b *Board) draw(p *Player) {
	now, tick := b.world.Now(), p.client.Tick()
	for t := max(p.LastTick+1, tick-min(tick, recentTicks)); t <= tick; t++ {
		p.ticked.set(t, now)
	}
	p.LastTick = tick
	whole, fraction := math.Modf(p.client.DrawnTick())
	if ran, ok := b.ticked.at(uint64(whole)); ok && b.Scoring && p.client.Status() == tickwire.Playing {
		b.viewDelay.Add(now - ran - time.Duration(fraction*float64(time.Second)/float64(b.room.TickRate())))
	}
}

// Report scores the room so far.
func (b *Board) Report() Report {
	room := b.room.Stats()
	r := Report{Seed: b.seed, PressesLate: room.LatePresses, InputDelayMs: b.inputDelay.Milliseconds(), ViewDelayMs: b.viewDelay.Milliseconds()}
	var down, up, frames, extrapolated, corrections uint64
	var played float64
	for _, p := range b.players {
		stats, traffic := p.client.Stats(), p.Machine.Traffic()
		if p.client.Status() == tickwire.Playing {
			r.Connected++
		} else if p.client.Err() != nil || p.Machine.Err() != nil {
			r.Disconnects++
		}
		r.PressesStale += stats.StalePresses
		r.Resumes += stats.Resumes
		r.LargestPacketBytes = max(r.LargestPacketBytes, traffic.Down.Largest, traffic.Up.Largest)
		down += traffic.Down.Bytes
		up += traffic.Up.Bytes
		frames += stats.Frames - p.before.Frames
		extrapolated += stats.Extrapolated - p.before.Extrapolated
		corrections += stats.Corrections - p.before.Corrections
		played += (b.world.Now() - p.since).Seconds()
	}
	if !b.Scoring {
		return r
	}
	r.DownBytesPerSecond, r.UpBytesPerSecond = Ratio(float64(down), played), Ratio(float64(up), played)
	r.ExtrapolatedPercent = Ratio(100*extrapolated, frames)
	r.CorrectionsPerMinute = Ratio(60*float64(corrections), played)
	missed := room.InputsMissed - b.before.InputsMissed
	r.InputsMissedPercent = Ratio(100*missed, missed+room.Inputs-b.before.Inputs)
	return r
}

// Mean is that of some times.
type Mean struct {
	seconds float64
	Count   int
}

// Add counts one more.
func (m *Mean) Add(d time.Duration) {
	m.seconds += d.Seconds()
	m.Count++
}

// Milliseconds returns the mean.
func (m Mean) Milliseconds() float64 { return Ratio(1000*m.seconds, float64(m.Count)) }

// Ratio is rounded to three places, and 0 when there is nothing to divide by.
func Ratio[N int | uint64 | float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*float64(part)/float64(whole)) / 1000
}

const recentTicks = 1024

// tickTimes remembers when recent ticks ran.
type tickTimes [recentTicks]struct {
	tick uint64
	at   time.Duration
}

func (t *tickTimes) set(tick uint64, at time.Duration) {
	t[tick%recentTicks].tick, t[tick%recentTicks].at = tick, at
}

func (t *tickTimes) at(tick uint64) (time.Duration, bool) {
	return t[tick%recentTicks].at, t[tick%recentTicks].tick == tick && tick != 0
}
