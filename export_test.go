package tickwire

import (
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/wire"
)

// These let a test play a modified client, which skips the checks of an honest one.

// ForgeMessage sends any bytes as a message of the named type.
func ForgeMessage(c *Client, name string, write func(*wire.Writer)) error {
	var w wire.Writer
	write(&w)
	for _, d := range c.table.byWire {
		if d.name == name {
			return postMessage(c.link, d.channel, c.table.messageID(d), w.Bytes(), &c.message)
		}
	}
	return postMessage(c.link, channelOrdered, firstTypeID+len(c.table.byWire), w.Bytes(), &c.message)
}

// ForgeRoles makes the client believe that it has roles, seats and a peer's id.
func ForgeRoles(c *Client, roles uint32, seats int, id PeerID) {
	c.roles, c.seats, c.id = roles, seats, id
}

// ForgeView makes the next input claim to have been made while drawing a tick.
func ForgeView(c *Client, tick uint64) {
	c.view, c.viewLatched = c.receiver.View(), true
	c.view.Tick, c.view.Fraction = tick, 0
	c.presses.setView(c.view)
}

// ForgeTicks runs and sends extra ticks at once, as a sped-up client would.
func ForgeTicks(c *Client, n int) {
	for range n {
		c.stampTick(true)
		c.position = float64(c.tick)
	}
	c.send()
}

// ForgePacket sends a packet with any state, and any message on any channel.
func ForgePacket(c *Client, state []byte, channel int, message []byte) {
	_ = c.link.Send(channel%channelCount, message)
	c.sendPacket(state[:min(len(state), 1000)])
}

// ForgeServerPacket is ForgePacket for a modified server's newest connection.
func ForgeServerPacket(r *Room, state []byte, channel int, message []byte) {
	if len(r.conns) > 0 {
		c := r.conns[len(r.conns)-1]
		_ = c.link.Send(channel%channelCount, message)
		c.sendPacket(state[:min(len(state), 1000)])
	}
}

// ForgeParts makes the next input claim that the newest packets had not arrived.
func ForgeParts(c *Client, unseen uint16) {
	c.view, c.viewLatched = c.receiver.View(), true
	c.view.Sequence -= unseen
	c.presses.setView(c.view)
}

// ForgeEarlyInputs sends inputs for ticks that are yet to come, and then carries on as
// if it had not, so that each of them is sent again with what the player does by then.
func ForgeEarlyInputs(c *Client, n int) {
	tick, position, uplink := c.tick, c.position, c.uplink
	ForgeTicks(c, n)
	c.tick, c.position, c.uplink = tick, position, uplink
	c.presses.skipTo(tick)
	for _, input := range c.inputs {
		input.skipTo(tick)
	}
}

// PendingSwitches is how many changes of control a room looks at on each tick.
func PendingSwitches(r *Room) int { return len(r.entities.switching) }

// ForgeWorldSeed changes a room's public seed, and not its secret one.
func ForgeWorldSeed(r *Room, seed uint64) { r.worldSeed = seed }

// ForgeState sends a packet with any state.
func ForgeState(c *Client, state []byte) { c.sendPacket(state) }

// Touched counts the entities that the room will examine after its next tick.
func Touched(r *Room) int { return len(r.entities.touched) }

// ForgeInputCodec makes a client code its inputs by other rules.
func ForgeInputCodec[T any](c *Client, in *InputType[T], codec *wire.Codec[T]) {
	in.client(c).codec = codec
}

// ForgeWrite sends any value for the first field of an entity, among the commands of lane 0.
func ForgeWrite(c *Client, name string, id ID, number uint64, value func(*wire.Writer)) error {
	var w wire.Writer
	var list fieldList
	writeHeader{id: id, number: number}.write(&w)
	list.write(&w, writtenField{base: 1 << 40})
	value(&w)
	list.end(&w)
	for _, d := range c.table.byWire {
		if d.name == name {
			return c.postMessage(d, channelOrdered, w.Bytes())
		}
	}
	return ErrUnsupported
}

// ForgePressTick gives the waiting press any tick, and lets the client's inputs go on as usual.
func ForgePressTick(c *Client, tick uint64) {
	c.stampTick(true)
	c.presses.at(c.presses.stamped.Latest()).tick = tick
}

// ForgeNoLimits makes the client send without regard to the room's rates.
func ForgeNoLimits(c *Client) { c.quota = quota{byType: make([]guard.Limiter, len(c.quota.byType))} }
