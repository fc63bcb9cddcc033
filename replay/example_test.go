package replay_test

import (
	"bytes"
	"fmt"

	"github.com/tickwire/tickwire/replay"
)

func Example() {
	var file bytes.Buffer
	w, _ := replay.NewWriter(&file, replay.Header{Kind: "moves", Game: "chess", TickRate: 1})
	_ = w.Frame([]byte("e4"))
	_ = w.HashedFrame([]byte("c5"), 0xC0FFEE)
	_ = w.Close()

	r, err := replay.NewReader(&file)
	if err != nil {
		panic(err)
	}
	for frame, err := range r.Frames() {
		if err != nil {
			panic(err)
		}
		fmt.Printf("%s %d: %s %x\n", r.Header().Game, frame.Number, frame.Record, frame.Hash)
	}
	// Output:
	// chess 0: e4 0
	// chess 1: c5 c0ffee
}
