package client

import (
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file tells the game of commands that no room will handle, and of effects that it will not show.

// reportOvertaken is for the commands that a transfer has overtaken.
func (c *Client) reportOvertaken() {
	c.phase = min(c.phase, welcomed) // so that a handler cannot send on the old link
	for _, kept := range c.mail.sent[len(c.mail.sent)-c.mail.unposted:] {
		if kept.decl.Kind == proto.KindCommand {
			c.reportLostCommands("a transfer overtook commands, which no room will handle", kept.decl.Name, 1)
		}
	}
	c.mail = mail{}
	for wireID, sent := range c.sent {
		lost := sent - min(c.handled.Of(wireID), sent)
		if c.handled == nil {
			lost = min(sent, uint64(c.unacked()))
		}
		if lost > 0 {
			c.reportLostCommands("a transfer overtook commands, which no room will handle", c.table.ByWire[wireID].Name, lost)
		}
	}
}

// takeLostCommands reads the server's word of those that the player's last client left waiting.
func (c *Client) takeLostCommands() error {
	name, count := c.reader.ReadString(proto.MaxNameBytes), c.reader.ReadUvarint()
	if c.reader.Err() != nil || count > math.MaxInt32 {
		return proto.ErrMalformed
	}
	c.reportLostCommands("commands from before this client started were not handled", name, count)
	return nil
}

func (c *Client) reportLostCommands(warning, name string, count uint64) {
	c.stats.CommandsLost += count
	c.config.Log.Warn(warning, "command", name, "count", count)
	c.tellLost(name, count)
}

// takeSkippedEffects reads the server's word of those that grew old while the client was reconnecting.
func (c *Client) takeSkippedEffects() error {
	id, count := c.reader.ReadUvarint(), c.reader.ReadUvarint()
	d := c.table.Find(int(min(id, math.MaxInt32)))
	if c.reader.Err() != nil || d == nil || d.Kind != proto.KindEffect {
		return proto.ErrMalformed
	}
	c.effects.skip(d, min(count, math.MaxInt32))
	return nil
}

// reportSkippedEffects tells the game and the server of the effects that were too old to show.
func (c *Client) reportSkippedEffects() {
	var total uint64
	for _, s := range c.effects.skipped {
		total += s.count
		c.tellLost(s.decl.Name, s.count)
	}
	c.effects.skipped = nil
	if total > 0 {
		// A full queue costs the server only a figure.
		_ = proto.PostMessage(c.link, proto.ChannelTimeline, proto.MessageSkippedEffects, binary.AppendUvarint(nil, total), &c.message)
	}
}

func (c *Client) tellLost(name string, count uint64) {
	for _, handle := range c.OnLost {
		handle(name, int(count))
	}
}
