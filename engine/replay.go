package engine

import (
	"time"

	"github.com/tickwire/tickwire"
)

// addReplayControls is for a client of a replay or a broadcast.
func (c class) addReplayControls() {
	property(c, "Watching", (*client).Watching)
	action(c, "Seek", func(c *client, p *struct{ To time.Duration }) error { c.Seek(p.To); return nil })
	action(c, "SetSpeed", func(c *client, p *struct{ Speed float64 }) error { c.SetSpeed(p.Speed); return nil })
	action(c, "SetEyes", func(c *client, p *struct{ Peer tickwire.PeerID }) error { c.SetEyes(p.Peer); return nil })
	action(c, "SetCameras", func(c *client, p *struct{ Centres [][3]float64 }) error { c.SetCameras(p.Centres...); return nil })
}

// Watching describes the replay or the broadcast that the client is shown, or nil if it is shown none.
func (c *client) Watching() *tickwire.Watching {
	if watching, ok := c.Client.Watching(); ok {
		return &watching
	}
	return nil
}
