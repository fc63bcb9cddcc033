package client

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// Forger plays a modified client, which skips the checks of an honest one. Tests use it to
// try a server's guards, and no game links it.
type Forger struct{ *Client }

// Message sends any bytes as a message of the named type, or of none if there is no such name.
func (c Forger) Message(name string, body []byte) error {
	for _, d := range c.table.ByWire {
		if d.Name == name {
			return proto.PostMessage(c.link, d.Channel, c.table.MessageID(d), body, &c.message)
		}
	}
	return proto.PostMessage(c.link, proto.ChannelOrdered, proto.FirstTypeID+len(c.table.ByWire), body, &c.message)
}

// Ordered sends a message of the named type among the commands of lane 0.
func (c Forger) Ordered(name string, body []byte) error {
	for _, d := range c.table.ByWire {
		if d.Name == name {
			return c.postMessage(d, proto.ChannelOrdered, body)
		}
	}
	return proto.ErrUnsupported
}

// Packet sends any state, and any message on any channel.
func (c Forger) Packet(state []byte, channel int, message *[]byte) {
	if message != nil {
		_ = c.link.Send(channel%proto.ChannelCount, *message)
	}
	c.sendPacket(state)
}

// View changes what the next input claims to have been drawing.
func (c Forger) View(change func(*snapshot.View)) {
	c.view, c.viewLatched = c.receiver.View(), true
	change(&c.view)
	c.presses.setView(c.view)
}

// Ticks runs and sends extra ticks at once, as a sped-up client would.
func (c Forger) Ticks(n int) {
	for range n {
		c.stampTick(true)
		c.position = float64(c.tick)
	}
	c.send()
}

// EarlyInputs is Ticks, after which the client carries on as if it had not sent them.
func (c Forger) EarlyInputs(n int) {
	tick, position, uplink := c.tick, c.position, c.uplink
	c.Ticks(n)
	c.tick, c.position, c.uplink = tick, position, uplink
	c.presses.skipTo(tick)
	for _, input := range c.inputs {
		input.skipTo(tick)
	}
}

// PressTick gives the waiting press any tick, and lets the inputs go on as usual.
func (c Forger) PressTick(tick uint64) {
	c.stampTick(true)
	c.presses.at(c.presses.stamped.Latest()).tick = tick
}

// InputLayout codes an input by other rules.
func (c Forger) InputLayout(d *proto.Decl, layout *schema.Layout) { c.Part(d).(*Input).layout = layout }

// BeTool makes a player's client believe that it is a tool.
func (c Forger) BeTool() { c.config.Tool = true }
