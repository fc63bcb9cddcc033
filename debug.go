package tickwire

import (
	"github.com/tickwire/tickwire/internal/debug"
	"github.com/tickwire/tickwire/report"
)

// Watch is a subscription to a room's [DebugReport]. While a room has one, it logs
// events and asks its clients for their claims. That changes nothing in the game or in
// its recording. Use a Watch on the goroutine of the room or client that made it.
type Watch struct{ core *debug.Watch }

// SetQuery changes what later reports hold.
func (w *Watch) SetQuery(query DebugQuery) { w.core.SetQuery(query) }

// Close ends the reports.
func (w *Watch) Close() { w.core.Close() }

// Watch calls handle, between ticks, with reports that it may keep. They depend on the
// network, so keep them out of the game's rules.
func (r *Room) Watch(handle func(*DebugReport)) *Watch {
	return &Watch{debug.WatchRoom(r.live(), handle)}
}

// Watch is [Room.Watch] from afar, for a client made with ClientConfig.Tool. Update
// calls handle. A tool that falls behind is sent fewer reports.
func (c *Client) Watch(handle func(*DebugReport)) (*Watch, error) {
	core, err := debug.WatchFrom(c.core, handle)
	if err != nil {
		return nil, err
	}
	return &Watch{core}, nil
}

// Debug asks the room to bend its network or its time, for a client made with
// ClientConfig.Tool. All of it is undone when the last tool has left.
func (c *Client) Debug(control DebugControl) error { return debug.SendControl(c.core, control) }

// DebugQuery says what a [Watch] wants besides figures and events.
type DebugQuery = report.Query

// DebugReport is what a [Watch] gets four times a second.
type DebugReport = report.Debug

// DebugEvent is something that happened in a watched room.
type DebugEvent = report.Event

// DebugControl bends a room whose RoomConfig.DebugControls is set. Its outcome is
// logged by the server, and comes to each Watch as an event.
type DebugControl = report.Control

// PeerReport describes one peer.
type PeerReport = report.PeerReport

// ByteCount is one part of the traffic. No two overlap, and they add up to the
// datagrams that the server sent and received.
type ByteCount = report.ByteCount

// EntityReport is one entity as the server has it, server fields included.
type EntityReport = report.EntityReport

// ShotTarget has the positions of one entity at the time of a shot.
type ShotTarget = report.ShotTarget

// ClientClaims is what a client last said of its [ClientStats]. A modified client can
// say anything.
type ClientClaims = report.ClientClaims
