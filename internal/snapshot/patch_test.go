package snapshot

import (
	"strings"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

func TestClientsShareAPatchThoughOthersNeedAnother(t *testing.T) {
	codec, _ := wire.Compile[string]()
	l := newLayout(Type{Schema: codec.Schema()})
	version := func(n int) *bulk {
		return &bulk{bulkKey: bulkKey{uint64(n), formExact}, layout: l, blobs: []string{strings.Repeat("some text", 20+n)}}
	}
	newest, held := version(3), []*bulk{nil, version(1), version(2)}
	made := map[*patch]bool{}
	for client := range 30 {
		from := held[client%len(held)]
		p := newest.patchAfter(from)
		made[p] = true
		if from == nil {
			from = new(bulk)
		}
		if got, ok := l.applyPatch(from, formExact, p.data); !ok || got.blobs[0] != newest.blobs[0] {
			t.Fatalf("client %d got %q", client, got.blobs)
		}
	}
	if len(made) != len(held) {
		t.Errorf("%d patches for %d versions", len(made), len(held))
	}
}
