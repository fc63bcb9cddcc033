package host

import (
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// A room's phase is where in their interval its ticks fall. Light rooms share one: they then
// cost one wake-up and one read of the socket, and find their code in the cache. Heavy rooms
// are kept apart, so that they do not wait for each other.
const (
	phaseCount = 16
	// phaseBudget is the work that light rooms may put into one phase.
	phaseBudget = time.Millisecond
)

// phases is in order of use, each as far as can be from those before it.
var phases = [phaseCount]float64{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15}

// placement is what a room's goroutine shares with placeRooms.
type placement struct {
	cost  atomic.Int64 // of a usual tick
	place atomic.Int32 // one more than its index in phases, or zero for none
}

// noteTick keeps a mean, since by a coarse clock, as on Windows, most light ticks take no time.
// The limit is for the system's pausing the room now and then.
func (p *placement) noteTick(took time.Duration) {
	const memory = 64 // ticks
	cost := time.Duration(p.cost.Load())
	took = min(took, 2*cost+phaseBudget)
	p.cost.Store(int64(cost + (took-cost)/memory))
}

func (p *placement) phase() (phase float64, ok bool) {
	place := p.place.Load()
	if place == 0 {
		return 0, false
	}
	return phases[place-1] / phaseCount, true
}

func (p *placement) align(core drive.Room) {
	phase, placed := p.phase()
	if room, ok := core.(drive.Phased); ok && placed {
		room.Align(phase)
	}
}

func (s *Server) placeRooms() {
	var rooms []*placement
	for _, r := range s.running() {
		rooms = append(rooms, &r.placement)
	}
	if len(rooms) > 1 {
		place(rooms)
	}
}

// place moves a room only for a clear gain, as a move takes seconds.
func place(rooms []*placement) {
	var loads [phaseCount]time.Duration
	costs := make([]time.Duration, len(rooms))
	for i, room := range rooms {
		costs[i] = time.Duration(room.cost.Load())
		if at := room.place.Load() - 1; at >= 0 {
			loads[at] += costs[i]
		}
	}
	for i, room := range rooms {
		at := int(room.place.Load() - 1)
		if at >= 0 {
			loads[at] -= costs[i]
		}
		best, fits := bestPhase(&loads, costs[i])
		if at < 0 || fits && best < at || loads[at] > (loads[best]+phaseBudget)*5/4 {
			at = best
		}
		loads[at] += costs[i]
		room.place.Store(int32(at + 1))
	}
}

// bestPhase is the first with room for a cost, or else the least loaded.
func bestPhase(loads *[phaseCount]time.Duration, cost time.Duration) (best int, fits bool) {
	for i, load := range loads {
		if load+cost <= phaseBudget {
			return i, true
		}
		if load < loads[best] {
			best = i
		}
	}
	return best, false
}
