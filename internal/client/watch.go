package client

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file is a client's part in watching a replay, a broadcast or a killcam.

// watch outlives the room sessions that each jump in time ends.
type watch struct {
	// on says that the room is a playback, whose last word was status, after so many seeks.
	on     bool
	status proto.Watching
	seeks  uint64
	wish   proto.Wish
}

// Watching returns what the room last said, or where a seek that it has yet to make will lead.
func (c *Client) Watching() (proto.Watching, bool) {
	w := &c.watch
	if !w.on {
		return proto.Watching{}, false
	}
	status := w.status
	if w.seeks != w.wish.Seeks {
		status.Position = min(w.wish.Position, status.Length)
	}
	return status, true
}

func (c *Client) changeWish() *proto.Wish {
	c.wished = false
	return &c.watch.wish
}

// Seek asks a replay for another time.
func (c *Client) Seek(to time.Duration) {
	wish := c.changeWish()
	wish.Position = max(to, 0)
	wish.Seeks++
}

// SetSpeed asks a replay for another speed.
func (c *Client) SetSpeed(speed float64) {
	wish := c.changeWish()
	wish.Speed = speed
	wish.Speeds++
}

// SetEyes asks for a peer's view.
func (c *Client) SetEyes(peer proto.PeerID) { c.changeWish().Eyes = peer }

// SetCameras asks for what is around some places.
func (c *Client) SetCameras(centres [][3]float64) {
	centres = centres[:min(len(centres), proto.MaxCameras)]
	if !slices.Equal(centres, c.watch.wish.Cameras) {
		c.changeWish().Cameras = slices.Clone(centres)
	}
}

func (c *Client) takeWatching() error {
	status, seeks, err := proto.ParseWatching(&c.reader)
	if err == nil {
		c.watch.on, c.watch.status, c.watch.seeks = true, status, seeks
	}
	return err
}

// postWish also repeats it in each session, since the last may have ended before it arrived.
func (c *Client) postWish() {
	if !c.watch.on || c.wished || c.phase < admitted || c.link.Backlog(proto.ChannelOrdered).Unsent > 0 {
		return
	}
	c.outgoing.Reset()
	c.watch.wish.Write(&c.outgoing)
	c.wished = proto.PostMessage(c.link, proto.ChannelOrdered, proto.MessageWatch, c.outgoing.Bytes(), &c.message) == nil
}

// feed is what a broadcast's second process has of the live room's, in one room session.
type feed struct {
	asked  bool
	unread []byte
}

// ReadFeed updates a tool, and returns what has come of its room's feed, which is valid until the next
// call. fresh says that a new feed starts with it.
func (c *Client) ReadFeed() (data []byte, fresh bool) {
	c.Update()
	f := &c.feed
	if !f.asked && c.phase >= admitted && c.err == nil {
		f.asked = proto.PostMessage(c.link, proto.ChannelOrdered, proto.MessageFeed, nil, &c.message) == nil
		return nil, true
	}
	data, f.unread = f.unread, f.unread[:0]
	return data, false
}

// takeWrapped takes a message that only carries another stream's bytes, and reports whether it was one.
func (c *Client) takeWrapped(message []byte) bool {
	switch id, body := proto.SplitMessage(message); {
	case id == proto.MessageTunnel:
		c.tunnel.receive(body)
	case id == proto.MessageFeed && c.feed.asked:
		c.feed.unread = append(c.feed.unread, body...)
	default:
		return false
	}
	return true
}
