package server

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/token"
)

// This file sends a room's tape to the second process of a broadcast, once it is old enough.

// A feed is a stream of items, each one of these bytes, a length and a body.
const (
	itemHeader = iota
	itemState
	itemJump
	itemUpdate
	itemHashedUpdate
	itemEnd
)

const (
	// The link is given a feed in pieces of feedPiece, for as long as it holds less than feedQueued.
	feedPiece  = 16 << 10
	feedQueued = 256 << 10
	// A feed that is further behind than maxFeedLag skips to the present.
	maxFeedLag = time.Minute
)

type feed struct {
	// sent is the last take that has been encoded, and nil until there is one to start from.
	sent   *take
	sentAt time.Duration
	base   *journal.Checkpoint
	unsent []byte
	ended  bool
}

// owed reports whether a feed, which may be nil, has yet to be given its end.
func (f *feed) owed() bool { return f != nil && (!f.ended || len(f.unsent) > 0) }

func (c *Conn) startFeed() {
	r := c.Room
	switch {
	case c.feed != nil:
		return
	case !c.Roles().Has(token.Broadcaster):
		c.refuse(drive.Refused, "a broadcast needs a token with the broadcaster role")
		return
	case r.Config.BroadcastDelay == 0 || r.tape == nil:
		c.refuse(drive.Refused, "the room has no broadcast; set RoomConfig.BroadcastDelay")
		return
	}
	var encoded bytes.Buffer
	header, err := r.Header(r.Name(), r.Config.Meta)
	if err == nil {
		_, err = replay.NewWriter(&encoded, header)
	}
	if err != nil {
		c.refuse(drive.Refused, err.Error())
		return
	}
	c.feed = new(feed)
	c.feed.add(itemHeader, encoded.Bytes())
}

func (f *feed) add(kind byte, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	f.unsent = binary.AppendUvarint(append(f.unsent, kind), uint64(size))
	for _, part := range parts {
		f.unsent = append(f.unsent, part...)
	}
}

// pumpFeeds releases what is old enough, or once the match is over all of it.
func (r *Room) pumpFeeds(over bool) {
	t, before := r.tape, r.Now-r.Config.BroadcastDelay
	if over && !t.ended {
		t.ended, t.endedAt = true, r.Now
	}
	for next := t.released.next; next != nil && (next.at <= before || t.ended); next = next.next {
		t.released = next
		if next.state != nil && (next.at <= before || t.start == nil) {
			t.start = next
		}
	}
	for _, c := range r.Conns {
		if c.feed != nil && c.Phase == Playing {
			c.pumpFeed(before)
		}
	}
}

func (c *Conn) pumpFeed(before time.Duration) {
	f, t := c.feed, c.Room.tape
	if f.sent != nil && f.sent != t.released && f.sent.next.at < before-maxFeedLag {
		f.sent = nil
	}
	for c.Link.Backlog(proto.ChannelDebug).Queued < feedQueued {
		for len(f.unsent) < feedPiece && f.encodeNext(t, before) {
			continue
		}
		piece := f.unsent[:min(len(f.unsent), feedPiece)]
		if len(piece) == 0 || c.Post(proto.ChannelDebug, proto.MessageFeed, piece) != nil {
			return
		}
		f.unsent = f.unsent[len(piece):]
	}
}

// encodeNext adds an item, and reports whether there was one.
func (f *feed) encodeNext(t *tape, before time.Duration) bool {
	switch {
	case f.ended:
		return false
	case f.sent == nil && t.start != nil:
		// What has passed since that state takes no time.
		f.sent, f.sentAt = t.start, max(t.start.at, before)
		f.addState(itemJump, t.start.state)
	case f.sent != nil && f.sent != t.released:
		f.sent = f.sent.next
		f.addTake(f.sent)
	case t.ended:
		f.ended = true
		f.add(itemEnd)
	default:
		return false
	}
	return true
}

func (f *feed) addTake(t *take) {
	switch {
	case t.jump:
		f.addState(itemJump, t.state)
	case t.state != nil:
		f.addState(itemState, t.state)
	default:
		wait := max(t.at-f.sentAt, 0).Truncate(time.Microsecond)
		f.sentAt += wait
		kind, head := byte(itemUpdate), binary.AppendUvarint(nil, uint64(wait.Microseconds()))
		if t.frame.Hashed {
			kind, head = itemHashedUpdate, binary.LittleEndian.AppendUint64(head, t.frame.Hash)
		}
		f.add(kind, head, t.frame.Data)
	}
}

func (f *feed) addState(kind byte, state *journal.Checkpoint) {
	f.add(kind, state.Append(nil, f.base))
	f.base = state
}

// finishFeeds is for a match that the driver ends. It reports whether the feeds have all of it.
func (r *Room) finishFeeds(now time.Duration) bool {
	if r.tape == nil {
		return true
	}
	r.Now = now
	r.pumpFeeds(true)
	for _, c := range r.Conns {
		if c.feed != nil && c.Phase == Playing {
			c.sendQueued()
		}
	}
	return !slices.ContainsFunc(r.Conns, func(c *Conn) bool { return c.feed != nil && c.worthWaitingFor(r.tape.endedAt) })
}

// feedReader is the other end of one feed.
type feedReader struct {
	unread   []byte
	playback *world.Playback
	base     *journal.Checkpoint
	ended    bool
}

// fedTake is a take whose time is how long it comes after the one before.
type fedTake struct {
	take
	playback *world.Playback
}

// next returns the next take, or nil if that has yet to arrive.
func (f *feedReader) next() (*fedTake, error) {
	for {
		in := cursor.Cursor{Rest: f.unread}
		kind, size := in.Uint(1), in.Uvarint()
		if size > replay.MaxState {
			return nil, proto.ErrMalformed
		}
		body := in.Bytes(size)
		if in.Failed {
			return nil, nil
		}
		f.unread = in.Rest
		if t, err := f.parse(kind, body); t != nil || err != nil {
			return t, err
		}
	}
}

func (f *feedReader) parse(kind uint64, body []byte) (t *fedTake, err error) {
	t = &fedTake{playback: f.playback}
	switch {
	case kind == itemHeader:
		file, err := replay.NewReader(bytes.NewReader(body))
		if err == nil {
			f.playback, err = world.NewLivePlayback(file.Header())
		}
		return nil, err
	case kind == itemEnd:
		f.ended = true
		return nil, nil
	case kind > itemEnd:
		return nil, proto.ErrMalformed
	case kind == itemState || kind == itemJump:
		t.jump = kind == itemJump
		t.state, err = journal.ReadCheckpoint(body, f.base)
		f.base = t.state
		return t, err
	}
	in := cursor.Cursor{Rest: body}
	t.at = time.Duration(in.UvarintUpTo(uint64(24*time.Hour/time.Microsecond))) * time.Microsecond
	if kind == itemHashedUpdate {
		t.frame.Hash, t.frame.Hashed = in.Uint(8), true
	}
	if in.Failed {
		return nil, proto.ErrMalformed
	}
	t.frame.Data = in.Rest
	return t, nil
}
