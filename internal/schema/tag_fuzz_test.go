package schema_test

import (
	"bytes"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

type untagged struct {
	On    bool
	Small int8
	Large uint64
	Real  float32
	Exact float64
	Turn  [4]float32
	Aim   [3]float64
	Text  string
	List  []int16
}

// FuzzTags checks that any tag is refused, or gives a codec whose values survive a round
// trip and whose schema can be described.
func FuzzTags(f *testing.F) {
	paths := []string{"", "On", "Small", "Large", "Real", "Exact", "Turn", "Aim", "Text", "List", "List[]", "Aim[1]"}
	for i, tag := range []string{
		"owner", "pulse,name=a", "range=-9..9,step=3", "bits=40", "range=-1..<1,step=1/64,pos,snap=2", "angle,bits=9,tolerance=0",
		"quat,bits=10", "unit", "max=9", "max=3,range=0..5", "server,lerp", "-",
	} {
		f.Add(uint8(i), tag, "", []byte("\x02some bytes that stand in for a value"), 0.3)
	}
	f.Fuzz(func(t *testing.T, path uint8, tag, outer string, data []byte, number float64) {
		c, err := wire.Compile[untagged](wire.Tag("", outer), wire.Tag(paths[int(path)%len(paths)], tag))
		if err != nil {
			return
		}
		description, _ := c.Schema().MarshalBinary()
		if parsed, err := wire.ParseSchema(description); err != nil || parsed.Hash() != c.Schema().Hash() {
			t.Fatalf("the schema does not read back: %v", err)
		}
		var r wire.Reader
		var v, back untagged
		r.Reset(data)
		_ = c.Decode(&r, &v)
		v.Small, v.Large, v.Real, v.Exact = int8(number), uint64(number), float32(number), number
		var first, second wire.Writer
		c.Encode(&first, &v)
		r.Reset(first.Bytes())
		want(t, "decoding", c.Decode(&r, &back), nil)
		if c.Encode(&second, &back); !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Fatalf("%+v was sent as %x, and read as %+v, which is sent as %x", v, first.Bytes(), back, second.Bytes())
		}
	})
}
