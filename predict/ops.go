package predict

import "github.com/tickwire/tickwire/wire"

// Ops is what this package needs to know about a state. [Tagged] takes it all
// from struct tags; by hand, only Shift is needed for smoothing.
type Ops[S any] struct {
	// Shift adds (to - from) * weight to the parts of dst that should ease.
	// Without it every correction shows at once.
	Shift func(dst, from, to *S, weight float64)
	// Distance measures an error, for [Ease.SnapOver].
	Distance func(a, b *S) float64
	// Differs reports whether two states are far enough apart to count as a
	// correction. The default is a Distance other than 0, or else true.
	Differs func(a, b *S) bool
	// Copy makes an independent copy. The default is assignment, which will
	// not do for a state that holds slices, maps or pointers.
	Copy func(dst, src *S)
}

// Tagged returns the operations of a compiled type. The fields that ease are
// those that blend: the ones tagged lerp, pos, angle, quat or unit.
func Tagged[S any](codec *wire.Codec[S]) Ops[S] {
	return Ops[S]{Shift: codec.Shift, Distance: codec.Distance, Differs: codec.Differs, Copy: codec.Copy}
}

func (o *Ops[S]) isZero() bool {
	return o.Shift == nil && o.Distance == nil && o.Differs == nil && o.Copy == nil
}

func (o *Ops[S]) copy(dst, src *S) {
	if o.Copy != nil {
		o.Copy(dst, src)
	} else {
		*dst = *src
	}
}

func (o *Ops[S]) differs(a, b *S) bool {
	if o.Differs != nil {
		return o.Differs(a, b)
	}
	return o.Distance == nil || o.Distance(a, b) != 0
}
