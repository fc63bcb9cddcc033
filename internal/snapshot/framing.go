package snapshot

import "math"

// header opens a part. It is coded without a model, because it names the model.
type header struct {
	// reference is how many packets back an acknowledged part lies; 0 is none.
	// That part gives this one its clock and its list of moving entities.
	reference uint64
	// ticks counts from the reference's tick, or from 0.
	ticks uint64
	// amended is how many of those ticks were amendments. If any were, resumed is how many
	// have followed the last.
	amended, resumed uint64
	// sameSeed says that the model starts as the reference's did. Otherwise it
	// starts as the part seed packets back left it, or blank if seed is 0.
	sameSeed bool
	seed     uint64
	// learning says that the model adapts during this part. Most parts leave it
	// as it is, which is much quicker.
	learning bool
}

func (c *coder) header(h header) header {
	if h.reference = c.small(h.reference); h.reference == 0 {
		h.ticks = c.raw(h.ticks, 8*int(c.raw(tickBytes(h.ticks), 3)))
	} else if c.rawFlag(h == header{reference: h.reference, ticks: h.reference, sameSeed: true}) {
		return header{reference: h.reference, ticks: h.reference, sameSeed: true}
	} else {
		if c.rawFlag(h.ticks == h.reference) {
			h.ticks = h.reference
		} else {
			h.ticks = c.small(h.ticks)
		}
		h.sameSeed = c.rawFlag(h.sameSeed)
	}
	if h.amended = c.small(h.amended); h.amended != 0 {
		h.resumed = c.small(h.resumed)
	}
	if !h.sameSeed {
		h.seed = c.small(h.seed)
	}
	h.learning = c.rawFlag(h.learning)
	return h
}

func tickBytes(tick uint64) (n uint64) {
	for ; tick != 0; tick >>= 8 {
		n++
	}
	return n
}

// trailer closes a part.
type trailer struct {
	index uint64 // among the parts of its tick
	// complete says that no later part of this tick has an exact entity.
	complete bool
	// save asks the client to keep the model as it stands after this trailer.
	save bool
}

// trailerBytes is the most that ending a part can take.
const trailerBytes = 7

func (c *coder) trailer(t trailer, learning bool) trailer {
	if c.flag(ctxLater, t.index != 0) {
		t.index = c.small(t.index-1) + 1
	}
	t.complete = c.flag(ctxComplete, t.complete)
	t.save = learning && c.flag(ctxSave, t.save)
	return t
}

// preamble codes when a sample of a present entity is drawn, and its Meta.
// base is nil in a whole record.
func (c *coder) preamble(t, base *timing, m, was *Meta) {
	context := 0
	if base != nil {
		context = 1 + count(base.still)
	}
	if !c.flag(ctxSpecial+context, t.special() || *m != *was) {
		return
	}
	t.still = c.flag(ctxStill+context, t.still)
	if c.flag(ctxLagged, t.lag != 0) {
		t.lag = int32(min(c.number(ctxLag, uint64(t.lag)), maxLag))
	}
	if c.flag(ctxLed+context, t.lead != 0) {
		t.lead = uint16(min(c.number(ctxLead, uint64(t.lead)), math.MaxUint16))
	}
	if c.flag(ctxMeta+context, *m != *was) {
		c.meta(m, was)
	}
}

func (t *timing) special() bool { return t.still || t.lag != 0 || t.lead != 0 }

func (c *coder) goneTiming(t *timing) {
	t.lag = int32(max(-maxLag, min(c.signed(ctxGoneLag, int64(t.lag)), maxLag)))
}

func (c *coder) meta(m, was *Meta) {
	m.Owner = uint32(c.metaPart(0, uint64(m.Owner), uint64(was.Owner)))
	m.Seat = uint32(c.metaPart(1, uint64(m.Seat), uint64(was.Seat)))
	m.NextSeat = uint32(c.metaPart(2, uint64(m.NextSeat), uint64(was.NextSeat)))
	m.SwitchTick = c.metaPart(3, m.SwitchTick, was.SwitchTick)
	m.Origin = c.metaPart(4, m.Origin, was.Origin)
	m.Epoch = uint8(c.metaPart(5, uint64(m.Epoch), uint64(was.Epoch)))
	m.Frozen = c.flag(ctxMetaPart+6, m.Frozen)
}

func (c *coder) metaPart(part int, value, was uint64) uint64 {
	if !c.flag(ctxMetaPart+part, value != was) {
		return was
	}
	return c.number(ctxMetaValue, value)
}
