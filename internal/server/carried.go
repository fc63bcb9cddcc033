package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file is for a client that has followed its room here, and still draws what it had of it.

// carried is what such a client's hello said.
type carried struct {
	// scene lasts until it has been told which of its entities are gone.
	scene, loaded bool
}

// noteCarried also spares the client the statics that it has.
func (c *Conn) noteCarried(h *proto.Hello) {
	c.carried = carried{h.Carries && !h.Tool, h.Loaded}
	for i, static := range c.Room.Statics {
		has := func(t proto.TypeOffer) bool {
			return t.Held != 0 && t.Name == static.Decl.Name && t.Hash == static.Decl.Hash() && t.Held == proto.StaticSum(static.Body)
		}
		if slices.ContainsFunc(h.Types, has) {
			c.statics.versions[i] = static.Version
		}
	}
}

// skipLoading has the first snapshot follow the welcome at once.
func (c *Conn) skipLoading() {
	c.postTimeline()
	if c.postStatics(); c.statics.opening != 0 {
		c.startPlaying()
	}
}

// postCaughtUp follows a snapshot. The client takes it once it draws all that is in view.
func (c *Conn) postCaughtUp() {
	if !c.carried.scene || !c.joined() {
		return
	}
	r, needs := c.Room, c.Viewer.Needs()
	needs.AllDrawn()
	r.needs = needs.Append(r.needs[:0])
	c.carried.scene = c.postAfter(proto.ChannelUnordered, proto.WaitHeader{Needs: r.needs}, proto.MessageCaughtUp, 0, nil) != nil
}
