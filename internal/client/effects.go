package client

import (
	"time"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file is a client's part in effects.

// Effect implements proto.Side.
func (c *Client) Effect(d *proto.Decl) proto.Value { return c.Part(d).(*Messages).Scratch }

// Emit shows on this frame an effect that a rule emits, unless it is running a tick again.
func (c *Client) Emit(d *proto.Decl, inStep bool) {
	m := c.Part(d).(*Messages)
	if !inStep || c.step.Replaying {
		m.Layout.Zero(m.Scratch)
	} else if m.Flush(&c.outgoing) == nil {
		body := c.outgoing.Bytes()
		e := codedEffect{decl: d, tick: c.inputTick(), source: proto.EffectSource(c.step.Entity), body: c.expectedCopy(d, body)}
		if c.step.SeatID != 0 {
			e.press, e.pressTick = c.stepPress, e.tick
		}
		c.predictedEffects.predict(e, c.now)
		c.effects.add(codedEffect{decl: d, body: body})
	}
}

// expectedCopy returns a predicted effect as it would come back from the server's build.
func (c *Client) expectedCopy(d *proto.Decl, body []byte) []byte {
	p := c.patches[d]
	if p == nil {
		return body
	}
	for _, converter := range []*proto.Converter{p.up, p.down} {
		c.effectReader.Reset(body)
		row, _ := converter.Read(&c.effectReader) // this build wrote it, and the server clamps too
		c.effectBody.Reset()
		converter.To().Encode(&c.effectBody, row)
		body = c.effectBody.Bytes()
	}
	return body
}

// convertEffect returns an effect from the server as this build has it.
func (c *Client) convertEffect(d *proto.Decl, body []byte) ([]byte, error) {
	p := c.patches[d]
	if p == nil {
		return body, nil
	}
	c.effectReader.Reset(body)
	c.effectBody.Reset()
	err := p.down.Rewrite(&c.effectBody, &c.effectReader)
	return c.effectBody.Bytes(), err
}

// takeEffect takes an effect from the server.
func (c *Client) takeEffect(d *proto.Decl, message []byte) error {
	near := c.receiver.Newest()
	if c.pace.ready() {
		near = uint64(c.pace.timeline.Position(c.ServerClock()))
	}
	h, body, err := proto.SplitEffect(message, near)
	if err != nil {
		return err
	}
	body, err = c.convertEffect(d, body)
	if c.noteUnfit(d, err) {
		c.effects.dropped++
		return nil
	}
	if err != nil {
		return err
	}
	e := codedEffect{decl: d, tick: h.Tick, source: h.Source, hasSource: h.HasSource, body: body}
	if h.HasPress {
		latest := c.presses.stamped.Latest()
		e.press = latest - uint64(uint16(latest)-h.Press)
		if p := c.presses.at(e.press); p != nil {
			e.pressTick = p.tick
		}
	}
	if e, show := c.predictedEffects.match(e, c.effectWindow()); show {
		c.effects.add(e)
	}
	if c.effects.full() {
		c.effects.show(c.handleEffect)
	}
	return nil
}

// showEffects runs the handlers of the effects whose moment has come.
func (c *Client) showEffects() {
	c.predictedEffects.forget(c.tick-min(c.tick, uint64(predictedEffectSeconds*c.TickRate)), c.now-predictedEffectSeconds*time.Second)
	wanted := c.pace.timeline.Position(c.now + c.pace.behind.Offset())
	if c.receiver.Ended() {
		wanted = min(wanted, float64(c.receiver.Newest()))
	}
	c.effects.advance(c.drawnTick, wanted, c.ticksIn(proto.StaleEffect.Seconds()))
	c.effects.show(c.handleEffect)
	c.reportSkippedEffects()
}

func (c *Client) effectWindow() effectWindow {
	return effectWindow{late: uint64(c.ticksIn(effectLateSeconds)), otherPress: max(uint64(c.ticksIn(otherPressSeconds)), 1)}
}

// ticksIn counts the ticks of some seconds, of game time or real time, whichever has more.
func (c *Client) ticksIn(seconds float64) float64 {
	return seconds * float64(c.TickRate) * max(c.TimeScale(), 1)
}

func (c *Client) handleEffect(e *codedEffect) {
	c.reader.Reset(e.body)
	if c.Part(e.decl).(receiver).receive(&c.reader) != nil {
		c.stats.Malformed++
	}
}

// continueEffects takes a restored room's word of what a crash has undone.
func (c *Client) continueEffects(went *proto.Continuation) {
	if went.WentBack {
		c.effects.dropAfter(went.Tick)
		c.predictedEffects.doubtSources()
	}
}

// dropEffects forgets a room session's effects.
func (c *Client) dropEffects() {
	c.effects = effectQueue{dropped: c.effects.dropped}
	c.predictedEffects = effectMatcher{}
}
