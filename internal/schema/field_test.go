package schema_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func TestAValueSentFieldByFieldArrivesAsIfSentWhole(t *testing.T) {
	codec, random := compile[everything](t), rand.New(rand.NewPCG(1, 2))
	for range 50 {
		value := randomValue(random)
		var whole, parts wire.Writer
		var fromWhole, fromParts, copied everything
		codec.Encode(&whole, value)
		want(t, "error", codec.Decode(reader(&whole), &fromWhole), nil)
		for i := range codec.Schema().Fields() {
			parts.Reset()
			codec.EncodeField(&parts, i, value)
			want(t, "error", codec.DecodeField(reader(&parts), i, &fromParts), nil)
			codec.CopyField(i, &copied, &fromParts)
			want(t, "a copied field is equal", codec.FieldEqual(i, &copied, &fromWhole), true)
		}
		same(t, codec, "decoded", &fromParts, &fromWhole)
		same(t, codec, "copied", &copied, &fromWhole)
	}
}
