package schema

// Latch copies src to dst, except that a pulse that is set in dst stays. A
// press between two ticks thus lasts until one of them takes it.
func (l *Layout) Latch(dst, src Value) {
	if !l.HasPulse(dst) {
		l.Copy(dst, src)
		return
	}
	v := addressOf(dst)
	held := l.spares.Get().(Value)
	l.Copy(held, dst)
	l.Copy(dst, src)
	for _, i := range l.pulses {
		if was := addressOf(held).load(l.slots[i]); l.cells[i].Float(was) != 0 {
			v.store(l.slots[i], was)
		}
	}
	l.spares.Put(held)
}

// ClearPulses zeroes the fields of v that are tagged pulse.
func (l *Layout) ClearPulses(v Value) {
	for _, i := range l.pulses {
		addressOf(v).store(l.slots[i], 0)
	}
}

// HasPulse reports whether a field of v that is tagged pulse is set.
func (l *Layout) HasPulse(v Value) bool {
	for _, i := range l.pulses {
		if l.cells[i].Float(addressOf(v).load(l.slots[i])) != 0 {
			return true
		}
	}
	return false
}

// ButtonsEqual reports whether a and b agree in the fields that are tagged
// button or pulse.
func (l *Layout) ButtonsEqual(a, b Value) bool {
	for _, i := range l.buttons {
		if addressOf(a).load(l.slots[i]) != addressOf(b).load(l.slots[i]) {
			return false
		}
	}
	return true
}

// CopyButtons copies the fields that are tagged button, and not the pulses.
func (l *Layout) CopyButtons(dst, src Value) {
	for _, i := range l.buttons {
		if !l.cells[i].Pulse {
			addressOf(dst).store(l.slots[i], addressOf(src).load(l.slots[i]))
		}
	}
}

// AppendButtons appends the exact form of each field of v that is tagged button or pulse.
func (l *Layout) AppendButtons(dst []uint64, v Value) []uint64 {
	for _, i := range l.buttons {
		dst = append(dst, addressOf(v).load(l.slots[i]))
	}
	return dst
}
