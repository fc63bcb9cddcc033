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

// Report has the figures. docs/figures.md says what each means.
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
	// PressesStale counts the presses that clients were told would never run, and PressesLate
	// those that ran after their own tick.
	PressesStale uint64 `json:"presses_stale"`
	PressesLate  uint64 `json:"presses_late"`
}

// Board scores one room.
type Board struct {
	// Scoring says that the warm-up is over.
	Scoring bool

	world   *sim.World
	room    *tickwire.Room
	seed    uint64
	players []*Player
	// before is the counts at the end of the warm-up, and past those of the rooms before this one.
	before, past inputCounts
	// ticked has the times at which the server ran its recent ticks.
	ticked                tickTimes
	inputDelay, viewDelay Mean
}

// Player is one client, with the machine that it runs on.
type Player struct {
	// Machine is nil in a player-hosted room, and Link never is.
	Machine *sim.Client
	Link    Link
	// LastTick is the client's tick on the frame before.
	LastTick uint64

	client *tickwire.Client
	since  time.Duration
	before tickwire.ClientStats
	ticked tickTimes
}

// Link is a player's network.
type Link interface {
	Traffic() sim.Traffic
	ResetTraffic()
}

type inputCounts struct{ inputs, missed, late uint64 }

// New watches a room, which must not have been added to the world yet.
func New(world *sim.World, room *tickwire.Room, seed uint64) *Board {
	b := &Board{world: world, room: room, seed: seed}
	b.Watch(room)
	world.At(WarmUp, func() {
		b.Scoring, b.before = true, b.counts()
		for _, p := range b.players {
			p.Link.ResetTraffic()
			p.since, p.before = WarmUp, p.client.Stats()
		}
	})
	return b
}

// Watch adds a room that may take the present one's place.
func (b *Board) Watch(room *tickwire.Room) {
	room.OnRestore(func(tickwire.Restore) {
		b.past, b.room = b.counts(), room
		for _, p := range b.players {
			p.ticked = tickTimes{} // those ticks will be predicted again
		}
	})
	room.OnTick(func(s *tickwire.Step) {
		if room != b.room {
			return
		}
		b.ticked.set(s.Tick, b.world.Now())
		for _, p := range b.players {
			if ran, ok := p.ticked.at(s.Tick); ok && b.Scoring {
				b.inputDelay.Add(b.world.Now() - ran)
			}
		}
	})
}

func (b *Board) counts() inputCounts {
	s := b.room.Stats()
	return inputCounts{b.past.inputs + s.Inputs, b.past.missed + s.InputsMissed, b.past.late + s.LatePresses}
}

// Join adds a client to the world.
func (b *Board) Join(client *tickwire.Client, machine sim.ClientConfig) *Player {
	p := b.add(client, &machine.Draw)
	p.Machine = b.world.Join(client, machine)
	p.Link = p.Machine
	return p
}

// JoinHosted adds a guest to a player-hosted room.
func (b *Board) JoinHosted(match *sim.Match, client *tickwire.Client, machine sim.PeerConfig) *Player {
	p := b.add(client, &machine.Draw)
	p.Link = match.JoinRoom(client, machine)
	return p
}

// add puts the scoring of each frame before a machine's own drawing.
func (b *Board) add(client *tickwire.Client, draw *func()) *Player {
	p, own := &Player{client: client, since: b.world.Now()}, *draw
	*draw = func() {
		b.draw(p)
		if own != nil {
			own()
		}
	}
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
	room := b.counts()
	r := Report{Seed: b.seed, PressesLate: room.late, InputDelayMs: b.inputDelay.Milliseconds(), ViewDelayMs: b.viewDelay.Milliseconds()}
	var down, up, frames, extrapolated, corrections uint64
	var played float64
	for _, p := range b.players {
		stats, traffic := p.client.Stats(), p.Link.Traffic()
		if p.client.Status() == tickwire.Playing {
			r.Connected++
		} else if p.client.Err() != nil || p.Machine != nil && p.Machine.Err() != nil {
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
	missed := room.missed - b.before.missed
	r.InputsMissedPercent = Ratio(100*missed, missed+room.inputs-b.before.inputs)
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
