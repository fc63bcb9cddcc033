package client

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/token"
)

const (
	// loadedRetry is how often a client says that it has loaded, until a snapshot comes.
	loadedRetry = 50 * time.Millisecond
	// resumingPing is how often it pings a restored room, which it cannot play in until one is answered.
	resumingPing = 15 * time.Millisecond
)

// uplink is what a client has sent.
type uplink struct {
	// sentTick is the newest input sent, and acked the newest that the server has.
	sentTick, acked  uint64
	sentAt           time.Duration
	saidLoaded       bool
	feedbackSequence uint64
	baseView         snapshot.View
}

// sendMessage sends the value in an encoder's Scratch, which body holds with any call's number.
func (c *Client) sendMessage(e *proto.Encoder, call uint64, body []byte) error {
	d, table := e.Decl, &c.table
	if c.mail.continuing {
		table = &c.mail.table
	}
	offline := c.phase < admitted || c.ending
	followsRoom := c.mail.continuing || c.continued && !c.ending
	switch {
	case c.err != nil:
		return fmt.Errorf("%w: %w", proto.ErrNotConnected, c.err)
	case offline && !followsRoom:
		return proto.ErrNotConnected
	case c.watch.on:
		return fmt.Errorf("%w: the client only watches", proto.ErrForbidden)
	case !table.Has(d):
		return proto.ErrUnsupported
	case token.Role(c.Roles)&d.Roles == 0:
		// The server would drop it without a reply, and count it towards a kick.
		return fmt.Errorf("%w: it needs one of the roles %v, and this client has %v", proto.ErrForbidden, d.Roles, token.Role(c.Roles))
	case c.mail.numbers(d):
		return c.sendNumbered(e, call, len(body), table)
	case offline:
		return nil // lost, as an unreliable one may be
	}
	channel, err := c.channelAfterWrites(d)
	if err != nil {
		return err
	}
	return c.postMessage(d, channel, body)
}

func (c *Client) postMessage(d *proto.Decl, channel int, body []byte) error {
	post := func() error { return proto.PostMessage(c.link, channel, c.table.MessageID(d), body, &c.message) }
	var err error
	if proto.FreeOfRate(d, body) {
		err = post()
	} else {
		err = c.Quota.Spend(c.line.Now(), c.table.WireIDs[d.Index], post)
	}
	if err == nil {
		c.sent.Add(&c.table, d)
		c.tap(true, d, body)
	}
	return err
}

func (c *Client) send() {
	// While the end is played out, the line may already lead to another room.
	if c.link == nil || c.err != nil || c.parting.phase != partingNot {
		return
	}
	up := &c.uplink
	ping := c.pace.sync.Due(c.now) || c.resuming() && !c.pace.sync.Ready() && c.pace.mayHurry() && c.now-up.sentAt >= resumingPing
	if ping && c.phase < welcomed {
		c.line.Send([]byte{proto.VersionMark, proto.ProtocolVersion})
	}
	unheard := c.tick == 0 && !c.config.Tool && c.now-up.sentAt >= loadedRetry
	inputs := c.inputsDue()
	if ping || inputs || (c.phase >= loaded && (!up.saidLoaded || unheard)) {
		c.sendState(ping, inputs)
	}
	for c.link.Pending(c.now) {
		c.sendPacket(nil)
	}
}

// sendState sends a packet with the presses and the inputs, or if they do not fit, one with each.
func (c *Client) sendState(ping, inputs bool) {
	const maxBits = 8 * link.MaxState
	w := &c.outgoing
	c.uplink.sentAt, c.uplink.saidLoaded = c.now, c.phase >= loaded
	c.startState(ping)
	fits := c.writePresses(maxBits - 1)
	start := w.Len()
	w.WriteBool(inputs)
	if !inputs || c.writeInputs() {
		c.sendPacket(w.Bytes())
		return
	}
	w.Truncate(start)
	w.WriteBool(false)
	c.sendPacket(w.Bytes())
	c.startState(false)
	c.writePresses(0)
	w.WriteBool(true)
	if !fits || !c.writeInputs() {
		c.Fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "one tick's input is larger than a packet; send large data as a command"})
		return
	}
	c.sendPacket(w.Bytes())
}

func (c *Client) startState(ping bool) {
	w := &c.outgoing
	w.Reset()
	w.WriteBool(c.phase >= loaded)
	w.WriteBool(ping)
	if ping {
		w.WriteBits(uint64(c.pace.startPing(c.now)), 8)
	}
}

func (c *Client) sendPacket(state []byte) {
	c.packet = c.link.Packet(c.now, c.packet[:0], state)
	c.line.Send(c.packet)
}

// oldestUnacked is the first tick whose input the server may still lack and want.
func (c *Client) oldestUnacked() uint64 {
	return max(c.uplink.acked, c.receiver.Newest(), c.skippedTo, c.tick-min(proto.MaxInputTicks, c.tick)) + 1
}

// inputsDue reports a new tick, or unacknowledged inputs and a tick's time without one.
func (c *Client) inputsDue() bool {
	if len(c.inputs) == 0 || c.Seats == 0 || c.tick == c.skippedTo {
		return false
	}
	// Even a late input is sent, since the server's report of it is what corrects the lead.
	return c.tick != c.uplink.sentTick || (c.oldestUnacked() <= c.tick && c.now-c.uplink.sentAt >= c.interval()+time.Millisecond)
}

// writeInputs appends as many of the unacknowledged inputs as fit, newest for certain.
func (c *Client) writeInputs() bool {
	w, start := &c.outgoing, c.outgoing.Len()
	for first := min(c.oldestUnacked(), c.tick); first <= c.tick; first += (c.tick-first)/2 + 1 {
		w.Truncate(start)
		w.WriteBits(c.tick, proto.TickBits)
		w.WriteBits(c.tick-first, proto.InputCountBits)
		c.uplink.baseView = snapshot.View{Tick: first}
		for tick := first; tick <= c.tick; tick++ {
			for seat := range c.Seats {
				for _, input := range c.inputs {
					input.write(w, seat, tick, tick == first)
				}
			}
			view := c.note(tick).view
			view.Write(w, &c.uplink.baseView)
			c.uplink.baseView = view
		}
		if w.Len() <= 8*link.MaxState {
			note := c.note(c.tick)
			note.sent, note.sends, c.uplink.sentTick = c.now, note.sends+1, c.tick
			return true
		}
	}
	return false
}
