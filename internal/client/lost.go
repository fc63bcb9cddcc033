package client

// reportLostCommands tells the game of the commands that a transfer has overtaken.
func (c *Client) reportLostCommands() {
	c.phase = min(c.phase, welcomed) // so that a handler cannot send on the old link
	for wireID, sent := range c.sent {
		lost := sent - min(c.handled.Of(wireID), sent)
		if c.handled == nil {
			lost = min(sent, uint64(c.link.Unacked()))
		}
		if lost == 0 {
			continue
		}
		d := c.table.ByWire[wireID]
		c.stats.CommandsLost += lost
		c.config.Log.Warn("a transfer overtook commands, which no room will handle", "command", d.Name, "count", lost)
		for _, handle := range c.OnLost {
			handle(d.Name, int(lost))
		}
	}
}
