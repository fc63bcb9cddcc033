// Package report has the plain data in which rooms and clients describe themselves: figures,
// corrections, and what a debugger is told. Package tickwire has a name for each type, so a
// game need not import this one.
package report

import (
	"time"

	"github.com/tickwire/tickwire/wire"
)

// RoomStats is a room's figures and counters.
type RoomStats struct {
	Peers, Entities int
	Ticks           uint64
	// TickTime is how long the last tick took, sending included.
	TickTime, LongestTick time.Duration
	// Overruns counts ticks that took longer than their interval, and TicksSlipped the
	// ticks by which game time fell back because the room could not catch up.
	Overruns, TicksSlipped uint64
	// Inputs counts players' ticks whose input came in time, and InputsMissed the guesses.
	Inputs, InputsMissed uint64
	// LatePresses counts the presses that ran after their own tick.
	LatePresses uint64
	// Commands were handled; CommandsDropped were forbidden, or unreliable and over their
	// RateLimit, or still waiting when their client was replaced.
	Commands, CommandsDropped uint64
	// Rewinds counts calls of Seen, and ViewsClamped the views behind inputs that were
	// moved: older than History, or than the client's link explains.
	Rewinds, ViewsClamped uint64
	// Clamped counts values that were out of range or NaN.
	Clamped uint64
	// Refused counts the clients that the room turned away.
	Malformed, Violations, Refused, Resumes    uint64
	EffectsDropped, EventsDropped, JobsRefused uint64
}

// NetStats describes one end of a connection.
type NetStats struct {
	// Transport is what carries it now, such as "udp" or "websocket".
	Transport string
	// RTT is the mean round trip of recent packets. Jitter is the mean change from one
	// round trip to the next.
	// It is right to within a fifth where packets overtake each other.
	RTT, Jitter time.Duration
	// Outage is how long nothing has been acknowledged, or zero until that is half a second
	// overdue. In an outage RTT and Jitter are from before it, LossOut is 1, and so is
	// LossIn if nothing is heard either.
	Outage time.Duration
	// LossIn and LossOut are the shares of recent packets lost, from 0 to 1.
	LossIn, LossOut float64
	// The bytes are whole datagrams, with every header.
	BytesReceived, BytesSent     uint64
	PacketsReceived, PacketsSent uint64
	// Resends counts pieces of reliable messages that were sent again.
	Resends uint64
	// Discarded counts messages that arrived and were too large, overtaken, or met a full queue.
	Discarded uint64
	// QueuedBytes waits to be sent or acknowledged. At 1 MiB, sending fails.
	QueuedBytes int
	// Rate is the bytes a second that congestion and the budget allow.
	Rate int
}

// PeerStats is the server's figures for one peer. They depend on the network and are
// not recorded, so keep them out of the game's rules.
type PeerStats struct {
	NetStats
	// Addr is where the client's packets come from.
	Addr string
	// InputMargin is how long before its tick the newest input arrived.
	InputMargin                          time.Duration
	Inputs, InputsMissed, InputsTooEarly uint64
	// LatePresses counts the presses that ran after their own tick.
	LatePresses uint64
	// SnapshotsSkipped were due when the budget or congestion allowed nothing.
	Snapshots, SnapshotsSkipped uint64
	// Visible is the entities in view, and Oversize counts the times that any entity's
	// strings and slices were too large to send.
	Visible  int
	Oversize uint64
	// Backlogged counts snapshots at which nothing could come into view, because the
	// client had left too many removals unacknowledged.
	Backlogged uint64
	// EffectsSkipped is how many effects the client says were too old to show, after a time in
	// which it drew nothing.
	EffectsSkipped uint64
	// Throttled counts ticks on which commands had to wait for a RateLimit or CommandRate.
	Throttled                                 uint64
	CommandsDropped, ViewsClamped, Violations uint64
	// ClaimsDropped counts messages for a debugger that were malformed or over the limits.
	ClaimsDropped uint64
}

// ClientStats is a client's figures and counters.
type ClientStats struct {
	NetStats
	// ClockOffset is the server's clock minus the client's.
	ClockOffset time.Duration
	// InputLead is how long before the server runs a tick the client does, and
	// InputMargin how much of that the server last said was to spare.
	// The lead covers the slow end of the trip, one frame, and enough spare packets to make a missed
	// input rarer than 1 in 2,000.
	InputLead, InputMargin time.Duration
	// InterpolationDelay is how far behind the server's clock others are drawn.
	// It covers the trip, one snapshot interval, and enough spare snapshots to extrapolate on under 1
	// frame in 250.
	InterpolationDelay time.Duration
	// Frames counts Updates while playing, and Extrapolated those that drew a moment
	// beyond the newest snapshot.
	Frames, Extrapolated uint64
	// Ticks counts new ticks, and Replayed those run again after a snapshot.
	Ticks, Replayed uint64
	// Snapshots counts the ticks of which something was applied.
	Snapshots uint64
	// Corrections counts snapshots that changed the prediction beyond its tolerance.
	Corrections uint64
	// StalePresses counts the presses that were dropped; see InputType.OnStale.
	StalePresses uint64
	// CommandsLost counts those that a transfer overtook; see Client.OnLost.
	CommandsLost uint64
	// Resyncs counts jumps of the client's tick, as after a long freeze, and Resumes
	// the times that the session moved to a new connection or came back from a timeout.
	Resyncs, Resumes uint64
	// Clamped counts values that were out of range or NaN.
	Clamped uint64
	// PartsRefused were late, malformed or over the limit on entities.
	PartsRefused uint64
	// Malformed counts packets and messages that could not be read.
	Malformed uint64
	// EffectsDropped counts effects that were never shown.
	EffectsDropped uint64
}

// Correction describes a prediction that the server proved wrong.
type Correction struct {
	// Tick is the tick of the snapshot that showed it.
	Tick   uint64
	Entity wire.ID
	// Type is the name of the entity's declaration.
	Type string
	// Fields has what differed: A as predicted, and B by the server.
	Fields []wire.Difference
	// Distance is how far it moved the entity's predicted position. A debugger is not told.
	Distance float64 `json:"-" wire:"-"`
	// InputMissed says that the server had to guess this client's input since the last
	// snapshot or just before, or that so many snapshots were lost that it may have.
	InputMissed bool
}

// ClientClaims is what a client last said of its [ClientStats]. A modified client can
// say anything.
type ClientClaims struct {
	// At is the client's clock, or zero if it has said nothing.
	At                                                   time.Duration
	ClockOffset, InputLead, InterpolationDelay           time.Duration
	Frames, Extrapolated, Replayed, Corrections, Resyncs uint64
}
