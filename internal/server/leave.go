package server

import (
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// postTally tells the client how many of its commands were handled.
func (c *Conn) postTally() {
	w := &c.Room.outgoing
	w.Reset()
	w.WriteUvarint(uint64(len(c.handled)))
	for _, n := range c.handled {
		w.WriteUvarint(n)
	}
	_ = c.Post(proto.ChannelTimeline, proto.MessageTally, w.Bytes()) // without it the client goes by its acks
}

// departure is how a connection will end, once its last messages have arrived.
type departure struct {
	why      drive.Goodbye // for a transfer, the text is the room
	transfer bool
	since    time.Duration
	tick     uint64
	// awaitsClient says that the room was restored, and the client has yet to find it.
	awaitsClient bool
	// awaitsRecord says that a crash could still undo the transfer, and leave the player in both rooms.
	awaitsRecord bool
	// abandoned says that the process that was owed the last messages is gone.
	abandoned bool
}

// owed reports whether a client that can be reached lacks a reliable message, or the last
// snapshot.
func (c *Conn) owed() bool {
	if c.Phase != Playing && c.Phase != Leaving || c.Away {
		return false
	}
	return c.Link.Unacked() > 0 || c.feed.owed() || len(c.outbox.List) > 0 || c.Viewer != nil && (!c.finished || c.Viewer.Streaming())
}

// A client that is owed something at the end gets longestLinger for it to arrive, unless it
// is silent for lingerPatience. That is a session's usual timeout: one that only acks sends so
// little that a burst of loss can silence it for seconds.
const (
	lingerPatience = 5 * time.Second
	longestLinger  = 30 * time.Second
)

func (c *Conn) worthWaitingFor(since time.Duration) bool {
	now := c.Room.Now
	return c.owed() && now-max(since, c.heardAt) <= lingerPatience && now-since <= longestLinger
}

// lingering reports whether a closed room still waits for some client.
func (r *Room) lingering() bool {
	return slices.ContainsFunc(r.Conns, func(c *Conn) bool { return c.worthWaitingFor(r.closedAt) })
}

// dismissServed says a closed room's goodbye to those who need not wait for a slower client. A player
// who hosts does wait, since their program may end when they hear it.
func (r *Room) dismissServed() {
	for _, c := range r.Conns {
		if c.Phase < Leaving && !c.owed() && c.Who.Transport != "local" {
			c.close(*r.Closing)
		}
	}
}

// finishLeavers makes the last snapshot of each client that is leaving, or of all. It must
// be called before the next update, in which a leaver's entities go.
func (r *Room) finishLeavers(all bool) {
	for _, c := range r.Conns {
		if all {
			c.closeViewerUnlessJoined()
		}
		if c.Viewer == nil || c.finished || !all && c.Phase != Leaving {
			continue
		}
		if r.Stage() {
			if !all && c.awaitsTick() {
				continue
			}
			r.amend()
		}
		// The game may have changed what a dismissed peer sees, later on its last tick.
		c.updateView()
		c.Viewer.SetGroups(c.player.groups)
		if look := r.inspection.LastSnapshot; look != nil {
			look()
		}
		c.finished = true
		c.Viewer.Finish()
		c.postStatics()
		c.finishTerrain()
		if c.Phase == Leaving {
			c.endPeer(c.departure.why)
		}
	}
}

// awaitsTick reports that a client which was dismissed between two ticks of a running room
// can stay for the second. A commit in between would jolt what everyone else draws.
func (c *Conn) awaitsTick() bool {
	r := c.Room
	return c.id != 0 && c.departure.tick == r.Tick && r.Scale > 0 && r.Closing == nil
}

// sendLast gives what is queued one chance to arrive before the goodbye.
func (c *Conn) sendLast() {
	if !c.finished {
		// Nothing more is worked out for the client, as the game's code may have panicked.
		c.closeViewer()
	}
	c.postOutbox()
	c.sendQueued()
}

// leave removes the peer now, and the session when nothing more is owed to it.
func (c *Conn) leave(why drive.Goodbye) {
	why.Text = proto.ClipText(why.Text, drive.MaxGoodbyeText)
	if c.joined() {
		c.Room.noteSentAway(c.sessionToSendAway(), why)
	}
	if !c.owed() {
		c.close(why)
		return
	}
	c.linger(departure{why: why})
}

// transfer is leave for a client that goes to another room.
func (c *Conn) transfer(room string) (err error) {
	why := drive.Goodbye{Reason: drive.Transferred, Text: room}
	if c.Phase == Playing {
		c.reportStale(0)
		c.postTally()
	}
	session := c.sessionToSendAway()
	owed, stored := c.owed(), c.Room.journal != nil && c.joined()
	if !owed && !stored {
		err = c.handOver(why)
	} else if err = c.Room.Host.PrepareTransfer(c.Session, room); err == nil {
		if !owed {
			c.closeViewer()
			c.statics.owesReady = false
		}
		c.linger(departure{why: why, transfer: true, awaitsRecord: stored})
	}
	if err == nil {
		c.Room.noteSentAway(session, why)
	}
	return err
}

func (c *Conn) handOver(why drive.Goodbye) error {
	c.postOutbox()
	c.sendQueued()
	err := c.Room.Host.Transfer(c.Session, why.Text)
	if err == nil {
		c.forget(why)
	}
	return err
}

// closeViewerUnlessJoined is for a client that has loaded too late to join. The game has had no
// chance to say what it may see.
func (c *Conn) closeViewerUnlessJoined() {
	if c.Peer != nil && !c.joined() {
		c.closeViewer()
	}
}

func (c *Conn) closeViewer() {
	if c.Viewer != nil {
		c.Viewer.Close()
		c.Viewer = nil
	}
	c.statics.barriers, c.statics.readies = nil, nil // they are the viewer's
}

func (c *Conn) linger(d departure) {
	c.closeViewerUnlessJoined()
	if c.Viewer != nil {
		c.updateView()
	}
	if c.Room.Updating() || c.Viewer == nil || c.finished {
		c.endPeer(d.why)
	}
	d.since, d.tick = c.Room.Now, c.Room.Tick
	c.Phase, c.departure = Leaving, d
}

func (c *Conn) tendDeparture() {
	if d := &c.departure; !d.awaitsClient && !d.awaitsRecord && (d.abandoned || !c.worthWaitingFor(d.since)) {
		c.depart()
	}
	for _, _, more := c.Link.Next(); more; _, _, more = c.Link.Next() {
		continue // its peer has gone
	}
}

// depart ends the lingering.
func (c *Conn) depart() {
	why := c.departure.why
	if c.departure.transfer {
		err := c.handOver(why)
		// On a server that is stopping, the next process will make the transfer.
		if err == nil || errors.Is(err, drive.Shutdown) && c.Room.journal != nil && c.Room.Now-c.departure.since < sentAwayMargin {
			return
		}
		why = world.ReasonFor(err) // the other room has gone in the meantime
	}
	c.hangUp(why)
}
