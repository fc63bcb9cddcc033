package server

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file is for a client that has followed its room here, and still draws what it had of it.

// carried is how such a client is brought up to date.
type carried struct {
	// scene lasts until it has been told which of its entities are gone.
	scene, loaded bool
	// longOpening says that its welcome and statics take over briefOpening to send.
	longOpening bool
}

// noteCarried also spares the client the statics that it has.
func (c *Conn) noteCarried(h *proto.Hello) {
	c.carried = carried{scene: h.Carries && !h.Tool, loaded: h.Loaded}
	for i, static := range c.Room.Statics {
		has := func(t proto.TypeOffer) bool {
			return t.Held != 0 && t.Name == static.Decl.Name && t.Hash == static.Decl.Hash() && t.Held == proto.StaticSum(static.Body)
		}
		if slices.ContainsFunc(h.Types, has) {
			c.statics.versions[i] = static.Version
		}
	}
}

// briefOpening is the most time that a welcome and its statics may take to send, if snapshots are to
// follow at once. The client can use none until it has those, so they would only crowd a longer one out.
const briefOpening = 250 * time.Millisecond

// skipLoading starts replication for a client that had loaded, without its word.
func (c *Conn) skipLoading() {
	if c.Phase != Loading || !c.carried.loaded || !c.continuing {
		return
	}
	c.postTimeline()
	if c.Room.staticsCommitted() {
		c.postStatics()
	}
	c.carried.longOpening = float64(c.Link.Backlog(proto.ChannelStatics).Queued) > float64(c.Link.Rate())*briefOpening.Seconds()
	if c.statics.opening != 0 {
		c.startPlaying()
	}
}

// takesState reports whether snapshots and terrain are of any use to the client just now.
func (c *Conn) takesState() bool {
	return !c.Away && (!c.carried.longOpening || c.opened())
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
