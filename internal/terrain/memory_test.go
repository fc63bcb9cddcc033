package terrain

import (
	"errors"
	"reflect"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
)

func largestVoxels(t *testing.T) *Shape {
	t.Helper()
	layout, err := schema.Compile(reflect.TypeFor[[MaxTileBytes / 8]uint64]())
	if err != nil {
		t.Fatal(err)
	}
	shape, err := NewShape("voxels", []int{1024, 1024, 1024}, layout, Placement{})
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

func TestAClientsGridsShareOneLimitOnMemory(t *testing.T) {
	shape := largestVoxels(t)
	budget := Budget(3 * shape.chunkBytes())
	first, second := NewReplica(shape, nil, &budget), NewReplica(shape, nil, &budget)
	send := func(to *Replica, item uint64, chunk int32) error {
		var w schema.Writer
		w.WriteUvarint(1)
		NewStore(shape, nil).NewFeed().writeItem(&w, item, chunk)
		if item == itemChunk {
			w.WriteBool(false)
			w.WriteUvarint(0)
		}
		w.WriteBits(itemEnd, itemBits)
		var r schema.Reader
		r.Reset(w.Bytes())
		return to.Receive(&r)
	}
	if err := errors.Join(send(first, itemChunk, 0), send(first, itemChunk, 1), send(second, itemChunk, 0), send(first, itemDrop, 1), send(second, itemChunk, 1)); err != nil {
		t.Fatal(err)
	}
	if err := send(first, itemChunk, 2); !errors.Is(err, ErrMemory) {
		t.Errorf("a fourth chunk gave %v", err)
	}
	first.Reset()
	second.Reset()
	if int(budget) != 3*shape.chunkBytes() {
		t.Errorf("%d bytes are left for the next room", budget)
	}
}

func TestTheLongestViewOfTheLargestTilesFitsAClient(t *testing.T) {
	shape := largestVoxels(t)
	var v view
	v.move(shape, [][3]float64{{500, 500, 500}}, 0)
	if v.wanted == len(v.chunks) || shape.mostHeld()*shape.chunkBytes() > MaxMemory {
		t.Errorf("it wants %d chunks, of %d in view and %d held", v.wanted, len(v.chunks), shape.mostHeld())
	}
}
