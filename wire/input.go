package wire

// Latch copies src to dst, except that a pulse that is set in dst stays. A
// press between two ticks thus lasts until one of them takes it.
func (c *Codec[T]) Latch(dst, src *T) {
	if !c.HasPulse(dst) {
		c.Copy(dst, src)
		return
	}
	l, v := c.layout, addressOf(dst)
	held := c.spares.Get().(*T)
	c.Copy(held, dst)
	c.Copy(dst, src)
	for _, i := range l.pulses {
		if was := addressOf(held).load(l.slots[i]); l.cells[i].Float(was) != 0 {
			v.store(l.slots[i], was)
		}
	}
	c.spares.Put(held)
}

// ClearPulses zeroes the fields of v that are tagged pulse.
func (c *Codec[T]) ClearPulses(v *T) {
	for _, i := range c.layout.pulses {
		addressOf(v).store(c.layout.slots[i], 0)
	}
}

// HasPulse reports whether a field of v that is tagged pulse is set.
func (c *Codec[T]) HasPulse(v *T) bool {
	l := c.layout
	for _, i := range l.pulses {
		if l.cells[i].Float(addressOf(v).load(l.slots[i])) != 0 {
			return true
		}
	}
	return false
}

// ButtonsEqual reports whether a and b agree in the fields that are tagged
// button or pulse.
func (c *Codec[T]) ButtonsEqual(a, b *T) bool {
	l := c.layout
	for _, i := range l.buttons {
		if addressOf(a).load(l.slots[i]) != addressOf(b).load(l.slots[i]) {
			return false
		}
	}
	return true
}

// CopyButtons copies the fields that are tagged button, and not the pulses.
func (c *Codec[T]) CopyButtons(dst, src *T) {
	l := c.layout
	for _, i := range l.buttons {
		if !l.cells[i].Pulse {
			addressOf(dst).store(l.slots[i], addressOf(src).load(l.slots[i]))
		}
	}
}

// AppendButtons appends the exact form of each field of v that is tagged button or pulse.
func (c *Codec[T]) AppendButtons(dst []uint64, v *T) []uint64 {
	for _, i := range c.layout.buttons {
		dst = append(dst, addressOf(v).load(c.layout.slots[i]))
	}
	return dst
}
