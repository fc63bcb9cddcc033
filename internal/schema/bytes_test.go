package schema_test

import (
	"bytes"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func TestBytesSideBySideAreCodedAsEachWouldBeAlone(t *testing.T) {
	type mixed struct {
		Flag    bool
		Hash    [11]byte
		Secret  uint8 `wire:"server"`
		A, B    uint8
		Skipped uint8 `wire:"-"`
		C       uint8
		Small   uint8 `wire:"range=0..15"`
	}
	codec, err := wire.Compile[mixed]()
	if err != nil {
		t.Fatal(err)
	}
	sent := mixed{true, [11]byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 255}, 20, 21, 22, 23, 24, 9}
	var got, want wire.Writer
	codec.Encode(&got, &sent)
	want.WriteBool(true)
	for _, b := range append(sent.Hash[:], 21, 22, 24) {
		want.WriteBits(uint64(b), 8)
	}
	if want.WriteBits(9, 4); !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("wrote %x, and not %x", got.Bytes(), want.Bytes())
	}
	var r wire.Reader
	var received mixed
	r.Reset(got.Bytes())
	sent.Secret, sent.Skipped = 0, 0
	if err := codec.Decode(&r, &received); err != nil || received != sent {
		t.Errorf("read %+v, %v", received, err)
	}
}
