package journal

import (
	"errors"
	"reflect"
	"slices"
	"testing"
)

func TestACheckpointThatCouldNotBeReadIsNotFitToWrite(t *testing.T) {
	base := &Checkpoint{Blocks: []Block{NewBlock(make([]byte, 1<<20))}}
	for _, n := range []int{MaxBytes >> 20, MaxBytes>>20 + 1} {
		c := &Checkpoint{Blocks: slices.Repeat(base.Blocks, n)}
		_, err := ReadCheckpoint(c.Append(nil, base), base)
		if over := n<<20 > MaxBytes; over != errors.Is(err, ErrDamaged) || over != (c.CheckSize() != nil) {
			t.Errorf("%d MiB: reading gives %v, and the check %v", n, err, c.CheckSize())
		}
	}
}

func TestFramesKeepTheirHashes(t *testing.T) {
	frames := []Frame{{Data: []byte{1}}, {Data: []byte{2}, Hash: 3, Hashed: true}, {Data: []byte{4}, Hash: 5, Hashed: true, Kept: 6}}
	got, err := Merge([][]byte{new(Position).Write(Record{Checkpoint: new(Checkpoint), Frames: frames})})
	if err != nil || !reflect.DeepEqual(got.Frames, frames) {
		t.Errorf("got %v, %v", got.Frames, err)
	}
}
