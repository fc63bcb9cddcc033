package snapshot

import (
	"errors"
	"testing"
)

func TestSmallPatchesCannotMakeAClientHoldMoreThanItsLimit(t *testing.T) {
	const size, limit = 10_000, 1 << 20
	type book struct{ Data []byte }
	books := compile[book]()
	d := newDirect(t, ViewerConfig{}, books.Schema())
	d.receiver.memory.limit = limit
	for turn := range 100 {
		for id := range ID(turn/10 + 1) {
			b := book{make([]byte, size)}
			b.Data[0] = byte(turn)
			d.world.Put(id+1, 1, Meta{}, pack(books, b))
		}
		d.deliver(true)
		for d.viewer.Streaming() {
			err := d.receiver.TakePiece(d.viewer.NextPiece(nil, 1000, true))
			if held := d.receiver.countMemory(); held > limit*9/8 || err != nil && (held <= limit || !errors.Is(err, ErrMemory)) {
				t.Fatalf("it holds %d bytes, and says %v", held, err)
			} else if err != nil {
				return
			}
		}
	}
	t.Errorf("it holds only %d bytes", d.receiver.countMemory())
}
