package fixed_test

import (
	"strings"
	"testing"

	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/wire"
)

func TestWireTagsAreInTheNumbersOwnUnits(t *testing.T) {
	sent := fixed.Vec2{X: fixed.Int(100) + fixed.One/3, Y: fixed.Int(-7)}
	for _, c := range []struct {
		tag           string
		want          fixed.Vec2
		bits, clamped int
	}{
		{"", sent, 128, 0},
		{"range=-256..256", sent, 84, 0},
		{"range=-128..<128,step=1/16", fixed.Vec2{X: fixed.Int(100) + 5*fixed.One/16, Y: sent.Y}, 24, 0},
		{"range=0..0.1", fixed.Vec2{X: fixed.Float(0.1)}, 58, 2},
	} {
		codec, err := wire.Compile[fixed.Vec2](wire.Tag("", c.tag))
		if err != nil {
			t.Fatal(err)
		}
		var w wire.Writer
		var r wire.Reader
		var got fixed.Vec2
		clamped := codec.Encode(&w, &sent)
		r.Reset(w.Bytes())
		if err := codec.Decode(&r, &got); err != nil || got != c.want || w.Len() != c.bits || clamped != c.clamped {
			t.Errorf("%q gave %v in %d bits, with %d clamped: %v", c.tag, got, w.Len(), clamped, err)
		}
	}

	codec, err := wire.Compile[fixed.Num](wire.Tag("", "tolerance=0.5"))
	if err != nil || codec.Differs(new(fixed.One), new(fixed.One+fixed.One/4)) || !codec.Differs(new(fixed.One), new(2*fixed.One)) {
		t.Errorf("a tolerance of 0.5 is not one half: %v", err)
	}
}

func TestWireRefusesWhatANumberCannotHold(t *testing.T) {
	for tag, want := range map[string]string{
		"range=0..1,step=0.01": "binary fraction", "range=0..1e7": "±2097152", "step=1/4": "needs a range",
		"range=0..0.3,step=1/4": "0..0.3", "bits=12": "no bits", "angle": "no angle", "pos": "no pos",
	} {
		if _, err := wire.Compile[fixed.Vec2](wire.Tag("", tag)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", tag, err, want)
		}
	}
}
