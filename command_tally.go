package tickwire

import "github.com/tickwire/tickwire/wire"

// tally counts a connection's reliable commands by wire id: on the client those that were
// sent, and on the server those that were handled. At a transfer the difference is lost.
type tally []uint64

func (t *tally) add(table *typeTable, d *declaration) {
	if d.kind != kindCommand || d.mode > ReliableUnordered || !table.has(d) {
		return
	}
	if *t == nil {
		*t = make(tally, len(table.byWire))
	}
	(*t)[table.wireIDs[d.index]]++
}

func (t tally) of(wireID int) uint64 {
	if wireID < len(t) {
		return t[wireID]
	}
	return 0
}

func readTally(r *wire.Reader) tally {
	t := make(tally, min(r.ReadUvarint(), maxDeclarations))
	for i := range t {
		t[i] = r.ReadUvarint()
	}
	return t
}

// postTally tells the client how many of its commands were handled.
func (c *connection) postTally() {
	w := &c.room.outgoing
	w.Reset()
	w.WriteUvarint(uint64(len(c.handled)))
	for _, n := range c.handled {
		w.WriteUvarint(n)
	}
	_ = c.post(channelTimeline, messageTally, w.Bytes()) // without it the client goes by its acks
}

// reportLostCommands tells the game of the commands that a transfer has overtaken.
func (c *Client) reportLostCommands() {
	c.admitted = false // so that a handler cannot send on the old link
	for wireID, sent := range c.sent {
		lost := sent - min(c.handled.of(wireID), sent)
		if c.handled == nil {
			lost = min(sent, uint64(c.link.Unacked()))
		}
		if lost == 0 {
			continue
		}
		d := c.table.byWire[wireID]
		c.stats.CommandsLost += lost
		c.config.Log.Warn("a transfer overtook commands, which no room will handle", "command", d.name, "count", lost)
		for _, handle := range c.onLost {
			handle(d.name, int(lost))
		}
	}
}

// OnLost adds a handler for reliable commands that were on their way when the server
// transferred the player. They were meant for the old room, so the new one is not given
// them. Of an ordered command, they are the last count that were sent.
func (c *Client) OnLost(handle func(command string, count int)) {
	c.onLost = append(c.onLost, handle)
}
