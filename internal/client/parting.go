package client

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// longestPlayOut is how long a client may take to draw up to the last tick, once the server
// has said goodbye. Then it jumps there.
const longestPlayOut = time.Second

// parting is how a room session ends at a close, a kick or a transfer. The game draws the last tick
// before it hears of the end.
type parting struct {
	phase partingPhase
	// end is the event that was put off, and deadline when it is due.
	end      drive.Event
	deadline time.Duration
}

type partingPhase uint8

const (
	partingNot partingPhase = iota
	partingPlayOut
	partingLastFrame
)

// putOff reports whether an event that ends the session must wait for more frames.
func (c *Client) putOff(end drive.Event) bool {
	if c.readMessages(); !c.updating || !c.replicating() || !c.receiver.Ended() {
		return false
	}
	c.parting = parting{partingPlayOut, end, c.now + longestPlayOut}
	c.ending = true
	return true
}

// seekEnd stops the drawn moment at the last tick, and reports whether it is there.
func (c *Client) seekEnd(position float64) bool {
	if !c.receiver.Ended() {
		return false
	}
	c.ending = true
	playingOut := c.parting.phase == partingPlayOut
	if position < float64(c.receiver.Newest()) && (!playingOut || c.now < c.parting.deadline) {
		return false
	}
	c.receiver.SeekEnd()
	c.drawnTick = max(c.drawnTick, float64(c.receiver.Newest()))
	if playingOut {
		c.parting.phase = partingLastFrame
	}
	return true
}

// deliverLastMessages lets the game have all that the server sent before the end.
func (c *Client) deliverLastMessages() {
	c.ending, c.parting.phase = true, partingLastFrame
	if c.updating {
		c.deliverMessages()
	}
}
