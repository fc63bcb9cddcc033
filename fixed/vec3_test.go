package fixed_test

import (
	"testing"

	"github.com/tickwire/tickwire/fixed"
)

func TestVec3Arithmetic(t *testing.T) {
	vec := func(x, y, z int) fixed.Vec3 { return fixed.Vec3{X: fixed.Int(x), Y: fixed.Int(y), Z: fixed.Int(z)} }
	v, w := vec(1, 2, 3), vec(5, -6, 11)
	got := [...]fixed.Vec3{v.Add(w), v.Sub(w), v.Lerp(w, fixed.One/4)}
	if want := [...]fixed.Vec3{vec(6, -4, 14), vec(-4, 8, -8), vec(2, 0, 5)}; got != want || v.Dot(w) != fixed.Int(26) {
		t.Errorf("sum, difference and blend are %v, want %v; the dot product is %v, want 26", got, want, v.Dot(w))
	}
}
