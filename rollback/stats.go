package rollback

import (
	"time"

	"github.com/tickwire/tickwire/bridge"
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
	// Dropped counts the times that the other players went on without this node.
	Dropped uint64
}

// Stats returns the figures as of the last Update. It does not allocate.
func (s *Session[S, I]) Stats() Stats {
	t, stats := &s.timeline, s.stats
	stats.Status, stats.Frame, stats.Confirmed, stats.Agreed = s.Status(), s.Frame(), s.Confirmed(), s.Agreed()
	stats.EffectsDropped = t.args.dropped
	stats.Advantage, stats.Slowdown = s.advantage(), s.pacer.slowdown
	if stats.Status == Watching {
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
		if s.members.seats.first(p.id) >= 0 {
			stats.RTT = max(stats.RTT, p.link.Stats().RTT)
		} else if p.greeted && p.wants == 0 && !p.broken && !p.away {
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
	// The rest are set for a remote player. Path is "direct" or "relayed".
	Path        string
	RTT, Jitter time.Duration
	// Advantage is how many frames this node is ahead of that player.
	Advantage float64
	// Waiting is how long the game has stood still for want of that player, or zero.
	// Show it once it passes half a second or so, as short waits are common.
	Waiting time.Duration
}

// Players appends a description of each seat, in player order. Before the start they are
// the seats of those who have come, which later arrivals may change.
func (s *Session[S, I]) Players(to []PlayerInfo) []PlayerInfo {
	seats := s.members.seats
	if seats == nil {
		seats = s.lobby.seats
	}
	for player, seat := range seats {
		info := PlayerInfo{Name: seat.name, Local: seat.heldBy(s.mesh.Self()), Connected: seat.live()}
		if p := s.peerOf(seat.node); p != nil && seat.live() && s.err == nil {
			stats := p.link.Stats()
			info.Path, info.RTT, info.Jitter = s.mesh.Path(p.id), stats.RTT, stats.Jitter
			if p.sync.mutual {
				info.Advantage = p.sync.offset()
			}
		}
		if !info.Local && s.awaits(player) {
			info.Waiting = s.pacer.stalled
		}
		to = append(to, info)
	}
	return to
}

// awaits reports whether the next frame is held up by a player. One who is held up by a
// third has sent all that it can, and is not to blame.
func (s *Session[S, I]) awaits(player int) bool {
	m, t := &s.members, &s.timeline
	if s.Status() != Playing || !s.pacer.blocked || t.tracks[player].vacant {
		return false
	}
	return t.tracks[player].have == t.known() || !m.settled && s.unheard()>>player&1 == 1
}
