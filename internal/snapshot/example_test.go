package snapshot_test

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

func Example() {
	type Ball struct {
		X float32 `wire:"range=0..100,step=1/8,lerp"`
	}
	codec, _ := wire.Compile[Ball]()
	types := []snapshot.Type{{Schema: codec.Schema()}}
	world := snapshot.NewWorld(snapshot.WorldConfig{Types: types})
	viewer := world.NewViewer(snapshot.ViewerConfig{})
	receiver := snapshot.NewReceiver(snapshot.ReceiverConfig{Types: types})

	var row wire.Row
	for tick := uint64(1); tick <= 3; tick++ {
		codec.Pack(&row, &Ball{X: 10 * float32(tick)})
		world.Put(1, 0, snapshot.Meta{}, row)
		world.Commit(tick)

		sequence := tick // of the packet that carries the part
		viewer.Plan(1000, 1000)
		part, _ := viewer.NextPart(nil, sequence)
		if _, err := receiver.Apply(sequence, part); err == nil {
			viewer.Fate(sequence, true)
		}
	}

	blend := func(pair snapshot.Pair, _ bool) (ball Ball) {
		var a, b Ball
		codec.Unpack(&a, pair.A)
		codec.Unpack(&b, pair.B)
		codec.Blend(&ball, &a, &b, pair.T)
		return ball
	}
	view := receiver.Seek(2, 128)
	fmt.Println("the client draws", blend(receiver.DrawnOne(1)))
	fmt.Println("the server rewinds to", blend(viewer.Rewind(view, 1)))
	// Output:
	// the client draws {25}
	// the server rewinds to {25}
}
