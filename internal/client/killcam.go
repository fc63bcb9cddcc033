package client

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// maxTunnelled bounds the packets that wait for the killcam's Update.
const maxTunnelled = 512

// tunnel is the drive.Line of a killcam's client, whose packets travel as messages of the player's.
type tunnel struct {
	outer, inner *Client
	// session numbers the killcam that is playing, or is zero. open is the one that the inner client has.
	session, open uint64
	events        []drive.Event
	message       []byte
}

// Killcam makes the client on which this one's killcams play.
func (c *Client) Killcam() *Client {
	config := c.config
	config.Question, config.Seats, config.ManualLoad = nil, 1, false
	c.tunnel = &tunnel{outer: c, inner: New(c.game, config)}
	c.tunnel.inner.line = c.tunnel
	return c.tunnel.inner
}

// show starts a killcam, or with zero ends it. Like the next two, it does nothing if the game shows none.
func (t *tunnel) show(session uint64) {
	if t == nil {
		return
	}
	t.session, t.events = session, nil
	if session != 0 {
		t.events = append(t.events, drive.Event{Kind: drive.Opened})
	}
}

func (t *tunnel) receive(message []byte) {
	session, n := binary.Uvarint(message)
	if t != nil && session != 0 && session == t.session && len(t.events) < maxTunnelled {
		t.events = append(t.events, drive.Event{Kind: drive.Packet, At: t.outer.now, Payload: bytes.Clone(message[n:])})
	}
}

func (t *tunnel) update() {
	if t == nil {
		return
	}
	if t.outer.err != nil {
		t.show(0)
	}
	if cam := t.inner; t.open != t.session {
		if cam.link != nil {
			cam.closeSession()
		}
		t.open, cam.err = t.session, nil
		cam.roomSession, cam.watch = roomSession{}, watch{}
	}
	if t.open != 0 {
		t.inner.Update()
	}
}

func (t *tunnel) Now() time.Duration { return t.outer.now }

func (t *tunnel) Poll() (ev drive.Event, ok bool) {
	if len(t.events) == 0 {
		return ev, false
	}
	ev, t.events = t.events[0], t.events[1:]
	return ev, true
}

func (t *tunnel) Send(payload []byte) {
	t.message = append(binary.AppendUvarint(t.message[:0], t.session), payload...)
	_ = proto.PostMessage(t.outer.link, proto.ChannelUnreliable, proto.MessageTunnel, t.message, &t.outer.message) // a full queue is a loss like any other
}

func (t *tunnel) Close() {}

func (t *tunnel) Transport() string { return t.outer.line.Transport() }

func (t *tunnel) Traffic() drive.Traffic { return drive.Traffic{} }

func (t *tunnel) ResumeToken() []byte { return nil }
