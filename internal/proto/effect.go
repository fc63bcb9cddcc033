package proto

import "github.com/tickwire/tickwire/internal/schema"

// EffectHeader goes before an effect's value. It is whole bytes, so the value can be kept encoded.
type EffectHeader struct {
	Tick uint64
	// Source stands for the entity whose rule emitted it, if the client predicts that.
	Source    uint16
	HasSource bool
}

// EffectSource tells apart the few entities that one client predicts.
func EffectSource(id ID) uint16 { return uint16(Mix(uint64(id)) >> 49) }

func (h EffectHeader) Write(w *schema.Writer) {
	w.WriteBits(h.Tick, TickBits)
	if w.WriteBool(h.HasSource); h.HasSource {
		w.WriteBits(uint64(h.Source), 15)
	} else {
		w.WriteBits(0, 7)
	}
}

// SplitEffect returns an effect's header, whose tick is near another, and its value.
func SplitEffect(message []byte, near uint64) (h EffectHeader, value []byte, err error) {
	var r schema.Reader
	r.Reset(message)
	h.Tick = max(ExpandTick(r.ReadBits(TickBits), near), 1)
	size := 3
	if h.HasSource = r.ReadBool(); h.HasSource {
		h.Source = uint16(r.ReadBits(15))
		size++
	}
	if len(message) < size {
		return h, nil, ErrMalformed
	}
	return h, message[size:], nil
}
