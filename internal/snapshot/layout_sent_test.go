package snapshot

import (
	"testing"

	"github.com/tickwire/tickwire/wire"
)

// A client of another build is told only of the fields that are sent, and must place every context as the server does.
func TestServerFieldsTakeNoContexts(t *testing.T) {
	type item struct {
		Kind uint8
		Cost uint8 `wire:"server"`
	}
	type chest struct {
		Items []item
		Notes string `wire:"server"`
		Key   uint32 `wire:"server"`
	}
	codec, err := wire.Compile[chest]()
	if err != nil {
		t.Fatal(err)
	}
	whole, sent := newLayout(Type{Schema: codec.Schema()}), newLayout(Type{Schema: codec.Schema().Sent()})
	if whole.contexts != sent.contexts {
		t.Errorf("the server has %d contexts, and such a client %d", whole.contexts, sent.contexts)
	}
}
