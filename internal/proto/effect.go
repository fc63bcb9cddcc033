package proto

import (
	"time"

	"github.com/tickwire/tickwire/internal/schema"
)

// StaleEffect is the age past which a client that has drawn nothing, as in a hidden tab or an
// outage, is spared an effect.
const StaleEffect = 2 * time.Second

// EffectHeader goes before an effect's value. It is whole bytes, so the value can be kept encoded.
type EffectHeader struct {
	Tick uint64
	// Source stands for the entity whose rule emitted it, if the client predicts that.
	Source    uint16
	HasSource bool
	// Press is the low bits of the number of the client's press, if that rule was running one.
	Press    uint16
	HasPress bool
}

const effectSourceBits = 14

// EffectSource tells apart the few entities that one client predicts.
func EffectSource(id ID) uint16 { return uint16(Mix(uint64(id)) >> (64 - effectSourceBits)) }

func (h EffectHeader) Write(w *schema.Writer) {
	w.WriteBits(h.Tick, TickBits)
	w.WriteBool(h.HasSource)
	if !h.HasSource {
		w.WriteBits(0, 7)
		return
	}
	w.WriteBits(uint64(h.Source), effectSourceBits)
	w.WriteBool(h.HasPress)
	if h.HasPress {
		w.WriteBits(uint64(h.Press), 16)
	}
}

// SplitEffect returns an effect's header, whose tick is near another, and its value.
func SplitEffect(message []byte, near uint64) (h EffectHeader, value []byte, err error) {
	var r schema.Reader
	r.Reset(message)
	h.Tick = max(ExpandTick(r.ReadBits(TickBits), near), 1)
	size := 3
	if h.HasSource = r.ReadBool(); h.HasSource {
		h.Source = uint16(r.ReadBits(effectSourceBits))
		h.HasPress = r.ReadBool()
		size++
	}
	if h.HasPress {
		h.Press = uint16(r.ReadBits(16))
		size += 2
	}
	if len(message) < size {
		return h, nil, ErrMalformed
	}
	return h, message[size:], nil
}
