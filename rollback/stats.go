package rollback

import (
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/membership"
)

// Stats is a session's figures, for an overlay or the debugger. Counts run from its start.
type Stats struct {
	Status Status
	// Frame, Confirmed and Agreed are as the methods of those names.
	Frame, Confirmed, Agreed uint64
	// Behind is how many frames a watcher has in hand.
	Behind int

	// Rollbacks counts rollbacks, and Replayed the frames that they ran again.
	Rollbacks, Replayed uint64
	// Depths counts rollbacks by how many frames they went back.
	Depths    [MaxWindow + 1]uint64
	LastDepth int
	// Stalled counts ticks on which the game waited for a peer, or was held by Freeze.
	Stalled uint64
	// Advantage is how many frames this node is ahead of the slowest player, and
	// Slowdown the share of its speed that time sync is taking off.
	Advantage, Slowdown float64
	// RTT is the longest round trip to a player.
	RTT time.Duration
	// Delay and Bridge are those of the first local player.
	Delay  int
	Bridge bridge.Stats

	Desyncs    uint64
	LastDesync *Desync
	// Spectators counts connected nodes that only watch.
	Spectators int
	// InputPackets and InputBytes count packets of inputs, and their bodies' bytes.
	InputPackets, InputBytes uint64
	// Missed counts local inputs with no button that came and went between two ticks, so
	// that no frame saw them. If they were orders, put them in a slice or tag them pulse.
	Missed uint64
	// Clamped counts local input values that were out of range.
	Clamped uint64
	// EffectsDropped counts effects past a frame's 256, each time that the frame runs.
	EffectsDropped uint64
	// Malformed counts packets and messages that could not be read.
	Malformed uint64
	// Refused counts nodes ignored: too many, of another build, or breaking the protocol.
	Refused uint64
	// Dropped counts the times that the other players went on without this node, idle or gone.
	Dropped uint64
}

// Stats returns the figures as of the last Update. It does not allocate.
func (s *session) Stats() Stats {
	t, stats := &s.timeline, s.stats
	stats.Status, stats.Frame, stats.Confirmed, stats.Agreed = s.Status(), s.Frame(), s.Confirmed(), s.Agreed()
	stats.EffectsDropped = t.args.dropped
	stats.Advantage, stats.Slowdown = s.advantage(), s.pacer.slowdown
	if stats.Status == Watching && s.watcher.loaded {
		stats.Behind = int(t.known() - t.frame)
	}
	for _, c := range s.local {
		stats.Missed += c.missed
	}
	if len(s.local) > 0 {
		c := s.local[0]
		if stats.Delay = int(s.delayOf(c)); c.bridge != nil {
			stats.Bridge = c.bridge.Stats()
		}
	}
	for _, p := range s.peers {
		if p.seat >= 0 {
			stats.RTT = max(stats.RTT, p.link.Stats().MeanRTT)
		} else if p.present() && p.wants == 0 {
			stats.Spectators++
		}
	}
	return stats
}

// PlayerInfo describes one seat.
type PlayerInfo struct {
	// Name is the Config.Name of the node that holds the seat, or last did. It is a
	// peer's text: escape it.
	Name      string
	Local     bool
	Connected bool
	// Idle is set while the others play on without a connected player. See Game.MaxStall.
	Idle bool
	// The rest are set for a remote player. Path is "direct" or "relayed".
	Path        string
	RTT, Jitter time.Duration
	// Outage is how long that player has acknowledged nothing, or zero until that is half a
	// second overdue. RTT, Jitter and Advantage are then from before it.
	Outage time.Duration
	// Advantage is how many frames this node is ahead of that player.
	Advantage float64
	// Waiting is how long the game has stood still for want of that player, or zero.
	// Show it once it passes half a second or so, as short waits are common.
	Waiting time.Duration
}

// Players appends a description of each seat, in player order. Before the start they are
// the seats of those who have come, which later arrivals may change.
func (s *session) Players(to []PlayerInfo) []PlayerInfo {
	seats := s.members.roster
	if !s.started() {
		seats = s.lobby.seats
	}
	for i, seat := range seats {
		info := s.describe(i, seat)
		for range seat.count {
			to = append(to, info)
		}
	}
	return to
}

func (s *session) describe(i int, seat seat) PlayerInfo {
	held := membership.Seat{Holder: seat.node}
	if s.started() {
		held = s.members.view.Seats[i]
	}
	info := PlayerInfo{Name: seat.name, Connected: held.State != membership.Vacant, Idle: held.State == membership.Idle}
	info.Local = info.Connected && held.Holder == s.mesh.Self()
	if info.Local {
		info.Name = s.config.Name
	}
	if p := s.peerOf(held.Holder); p != nil && p.greeted && info.Connected && s.err == nil {
		stats := p.link.Stats()
		info.Name = p.name
		info.Path = s.mesh.Path(p.id)
		info.RTT = stats.MeanRTT
		info.Outage = stats.Outage
		info.Jitter = stats.MeanJitter
		if p.sync.mutual {
			info.Advantage = p.sync.offset()
		}
	}
	if s.Status() == Playing && s.pacer.blocked && s.awaits(i) {
		info.Waiting = s.pacer.stalled
	}
	return info
}
