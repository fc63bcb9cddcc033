package schema

import (
	"errors"
	"fmt"
	"math"
	"path"
	"reflect"
)

// fixedOne is the integer that stands for 1 in a fixed.Num.
const fixedOne = 1 << 32

// isFixed knows fixed.Num by name, as its package is above this one.
func isFixed(t reflect.Type) bool {
	return t.Name() == "Num" && t.PkgPath() == path.Join(reflect.TypeFor[Cell]().PkgPath(), "../../fixed")
}

// inFixedUnits returns the tags of the integer inside a fixed.Num, given those of the number.
func (t tags) inFixedUnits() (tags, error) {
	for _, name := range []string{"angle", "bits", "pos"} {
		if t[name] != nil {
			return nil, fmt.Errorf("a fixed.Num takes no %s; give it a range and a step, such as range=0..256,step=1/16, or use a float", name)
		}
	}
	scaled := t.without()
	for _, name := range []string{"range", "snap", "step", "tolerance"} {
		if s := t.use(name); s != nil {
			scaled[name] = &setting{low: s.low * fixedOne, high: s.high * fixedOne, open: s.open}
		}
	}
	span, step := scaled["range"], scaled["step"]
	switch {
	case span == nil && step != nil:
		return nil, errors.New("a fixed.Num needs a range to go with its step")
	case span == nil:
	case max(-span.low, span.high) > maxInteger:
		return nil, fmt.Errorf("the range of a fixed.Num must be within ±%d; leave it out to send the whole value", maxInteger/fixedOne)
	case step == nil:
		span.low, span.high = math.Round(span.low), math.Round(span.high)
	case step.low != math.Trunc(step.low):
		return nil, fmt.Errorf("a fixed.Num cannot hold step=%s exactly; use a binary fraction, such as step=1/64", t["step"].text)
	case math.Mod(span.low, step.low) != 0 || math.Mod(span.high, step.low) != 0:
		return nil, fmt.Errorf("both ends of range %s must be multiples of step %s", t["range"].text, t["step"].text)
	}
	return scaled, nil
}
