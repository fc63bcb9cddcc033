package tickwire

// This file is a client's part in effects.

// predictEffect shows an effect that the running rule emitted, on this frame.
func (c *Client) predictEffect(d *declaration, body []byte) {
	c.predictedEffects.predict(codedEffect{decl: d, tick: c.step.inputTick(), source: effectSource(c.step.id), body: body})
	c.effects.add(codedEffect{decl: d, body: body})
}

// takeEffect takes an effect from the server. Its header is whole bytes, so the value
// can be kept encoded.
func (c *Client) takeEffect(d *declaration, message []byte) error {
	near := c.receiver.Newest()
	if c.pace.ready() {
		near = uint64(c.pace.timeline.Position(c.ServerClock()))
	}
	e, header := codedEffect{decl: d}, 3
	e.tick = max(expandTick(c.reader.ReadBits(tickBits), near), 1)
	e.hasSource = c.reader.ReadBool()
	if e.hasSource {
		e.source = uint16(c.reader.ReadBits(15))
		header++
	}
	if len(message) < header {
		return errMalformed
	}
	e.body = message[header:]
	if e, show := c.predictedEffects.match(e, c.tickRate); show {
		c.effects.add(e)
	}
	if c.effects.full() {
		c.effects.show(c.handleEffect)
	}
	return nil
}

// showEffects runs the handlers of the effects whose moment has come.
func (c *Client) showEffects() {
	c.predictedEffects.forget(c.tick - min(c.tick, uint64(predictedEffectSeconds*c.tickRate)))
	wanted := c.pace.timeline.Position(c.now + c.pace.behind.Offset())
	c.effects.advance(c.drawnTick, wanted, staleEffectSeconds*float64(c.tickRate)*max(c.TimeScale(), 1))
	c.effects.show(c.handleEffect)
}

func (c *Client) handleEffect(e *codedEffect) {
	c.reader.Reset(e.body)
	if part[clientInbox](&c.slots, e.decl).receive(&c.reader) != nil {
		c.stats.Malformed++
	}
}

// dropEffects forgets a visit's effects.
func (c *Client) dropEffects() {
	c.effects = effectQueue{dropped: c.effects.dropped}
	c.predictedEffects = effectMatcher{}
}
