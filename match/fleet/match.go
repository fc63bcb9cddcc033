package fleet

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/match"
)

// Match is a game's handle on one match. Its methods never block on the network,
// and may be called from the room's own callbacks.
type Match struct {
	id string
	// changed wakes the match's goroutine, and over closes when that is done.
	changed, over chan struct{}
	// decided closes once result is set for good, and kept once that is on disk.
	decided, kept chan struct{}
	// stored says that the server has a store, and resumed that the match began in another process.
	stored, resumed bool
	// replaying is set while the room runs again the ticks that a crash cut off.
	replaying atomic.Bool

	mu          sync.Mutex
	info        match.Match
	result      *match.Result
	roster      match.Roster
	rosterStale bool
	arrived     map[string]bool
	arriveBy    time.Time
}

func newMatch(info match.Match) *Match {
	return &Match{
		id: info.ID, info: info, arrived: map[string]bool{},
		changed: make(chan struct{}, 1), over: make(chan struct{}), decided: make(chan struct{}), kept: make(chan struct{}),
	}
}

// Info returns the newest record of the match, which must not be changed. A
// replacement can join a moment before it lists them, so take a player's team
// from match.ParseSeat. Once the result has been counted, it has the changes of
// rating.
func (m *Match) Info() match.Match {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.info
}

// Report ends the match. Only the first call counts. A room that closes without
// one abandons its match, which changes no rating. Nor does the result of a match that
// never began, because players did not come. On a server with a Store it returns once the result is on
// disk, so that no crash can bring back a room that has reported and lose what it said.
//
// If the Details break the matchmaker's limits, the scores are sent without them, a warning is
// logged, and the whole result stays on disk.
func (m *Match) Report(result match.Result) {
	if m.replaying.Load() {
		return
	}
	m.change(func() {
		if m.result == nil {
			result.Scores, result.Details = slices.Clone(result.Scores), maps.Clone(result.Details)
			m.result = &result
			close(m.decided)
		}
	})
	if m.stored {
		<-m.kept
	}
}

// Drop says that a player has gone for good, which frees them to queue again
// and frees their place. It ignores anyone who is not in the match.
func (m *Match) Drop(player string) {
	m.change(func() {
		if !slices.Contains(m.roster.Left, player) {
			m.roster.Left, m.rosterStale = append(m.roster.Left, player), true
		}
	})
}

// SetBackfill turns on or off the filling of free places from the queue.
func (m *Match) SetBackfill(on bool) {
	m.change(func() { m.roster.Backfill, m.rosterStale = on, m.rosterStale || on != m.roster.Backfill })
}

func (m *Match) change(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// update ignores a record that is older than the one held.
func (m *Match) update(info match.Match) {
	m.change(func() {
		if progress(info) > progress(m.info) {
			m.info = info
		}
	})
}

// progress is a number that every change to a match raises.
func progress(m match.Match) (n int) {
	for _, team := range m.Teams {
		for _, p := range team {
			if n++; p.Left {
				n++
			}
		}
	}
	if m.State != match.Starting && m.ArriveBy.IsZero() {
		n++
	}
	return n + slices.Index([]match.State{match.Starting, match.Playing, match.Abandoned, match.Finished}, m.State)
}

// takeRoster returns the changes that the matchmaker has yet to be told, if any.
func (m *Match) takeRoster() (roster *match.Roster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rosterStale {
		roster = new(m.roster)
		m.roster.Left, m.rosterStale = nil, false
	}
	return roster
}

func (m *Match) decision() *match.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.result
}

func (m *Match) hasLeft(player string) bool {
	info := m.Info()
	p, _ := info.Find(player)
	return p != nil && p.Left
}
