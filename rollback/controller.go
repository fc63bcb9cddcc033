package rollback

import "github.com/tickwire/tickwire/bridge"

// controller turns the samples that one local player gives to Update, at any rate,
// into one poll for each tick.
type controller struct {
	codec  *inputCodec
	bridge lagBridge // nil for an input with no buttons
	mode   bridge.Mode

	player    int  // or -1 while it has no seat
	delay     int  // or AutoDelay
	owed      int  // ticks that have passed, less polls taken
	shrinking bool // frames run without polls, as the delay has been lowered

	sample  value // borrows the caller's slices, during Update only
	pending value // the newest sample, with the pulses of all since the last poll
	tap     value // a press that came and went since the last poll
	tapped  bool
	ordered bool // pending is what was left of an order
	poll    value
	last    value // the last poll, without pulses
	missed  uint64

	orders orderQueue
	merged value // borrows an order's slices
}

func newController(r *rules, config Config) (c *controller, err error) {
	c = &controller{codec: r.inputs, player: -1, delay: *config.Delay, mode: config.Bridge.Mode, orders: orderQueue{codec: r.inputs}}
	for _, v := range []*value{&c.sample, &c.pending, &c.tap, &c.poll, &c.last, &c.merged, &c.orders.older, &c.orders.newer} {
		*v = r.inputs.New()
	}
	if r.inputs.hasButtons {
		c.bridge, err = r.newBridge(*config.Bridge)
	}
	return c, err
}

// observe takes in c.sample, unless there is no room for its orders.
func (c *controller) observe() error {
	codec, ordered := c.codec, c.codec.hasOrders(c.sample)
	if err := codec.checkLengths(c.sample); err != nil {
		return err
	}
	if ordered {
		if err := c.orders.push(c.sample); err != nil {
			return err
		}
	}
	if codec.hasButtons && !c.tapped && codec.ButtonsEqual(c.sample, c.last) && !codec.ButtonsEqual(c.pending, c.last) {
		codec.Copy(c.tap, c.pending)
		codec.ClearPulses(c.pending)
		c.tapped = true
	}
	if !ordered && !codec.hasButtons && c.fleeting() {
		c.missed++
	}
	c.ordered = ordered
	if ordered && !codec.hasButtons {
		// The order takes the whole input with it, pulses too.
		codec.ClearPulses(c.sample)
	}
	codec.Latch(c.pending, c.sample)
	codec.clearLists(c.pending)
	return nil
}

// fleeting reports whether the sample returns to zero from a value that no poll has taken.
func (c *controller) fleeting() bool {
	codec := c.codec
	return !c.ordered && codec.Equal(c.sample, codec.zero) && !codec.Equal(c.pending, codec.zero) &&
		!codec.HasPulse(c.pending) && codec.Equal(c.last, codec.zero)
}

func (c *controller) take() value {
	if c.tapped {
		c.codec.Copy(c.poll, c.tap)
	} else {
		c.codec.Copy(c.poll, c.pending)
		c.codec.ClearPulses(c.pending)
	}
	c.tapped = false
	c.codec.repeat(c.last, c.poll)
	return c.poll
}

// next takes a poll for a frame, and returns the frame's input and how many ticks
// ago that was polled.
func (c *controller) next() (input value, waited int) {
	c.owed = max(c.owed-1, -1)
	if c.bridge == nil {
		return c.withOrder(c.take), 0
	}
	input = c.withOrder(func() value { return c.bridge.next(c.take()) })
	return input, c.bridge.Stats().Waited
}

// withOrder gives the oldest order to a frame. Buttons keep their own time, but in
// an input without them the other fields, such as a target, belong to the order.
func (c *controller) withOrder(held func() value) value {
	if c.orders.Len() == 0 {
		return held()
	}
	order := *c.orders.Pop()
	if c.bridge == nil {
		return order
	}
	c.codec.Assign(c.merged, held())
	c.codec.lendLists(c.merged, order)
	return c.merged
}

// hold deals with the ticks that passed with no frame to take their polls.
func (c *controller) hold() {
	for ; c.owed > 0; c.owed-- {
		if c.bridge != nil && c.mode != bridge.Off {
			if c.bridge.hold(c.take()); c.shrinking {
				c.bridge.Hurry()
			}
		} else {
			c.forgetTaps()
		}
	}
}

// forgetTaps drops held controls, but leaves pulses and orders for the next frame.
func (c *controller) forgetTaps() {
	if c.tapped {
		c.codec.Latch(c.tap, c.pending)
		c.codec.Copy(c.pending, c.tap)
	}
	c.tapped = false
	c.codec.repeat(c.last, c.pending)
}

// seat gives the controller to a player, or to none, with no stale presses.
func (c *controller) seat(player int) {
	c.player, c.owed, c.tapped = player, 0, false
	c.codec.ClearPulses(c.pending)
	if c.bridge != nil {
		c.bridge.Reset()
	}
}
