package cursor

import (
	"encoding/binary"
	"testing"
)

func TestReadsUntilItFailsAndThenYieldsZeros(t *testing.T) {
	c := Cursor{Rest: append(binary.AppendVarint(AppendUvarints(nil, 300), -7), 1, 2, 9, 5)}
	if a, b, n := c.Uvarint(), c.Varint(), c.Uint(2); a != 300 || b != -7 || n != 0x0201 || c.Failed {
		t.Fatalf("read %d, %d and %#x: %+v", a, b, n, c)
	}
	if short := c; short.Bytes(3) != nil || !short.Failed {
		t.Errorf("read past the end: %+v", short)
	}
	if c.UvarintUpTo(8) != 0 || c.Uvarint() != 0 || !c.Failed {
		t.Errorf("read past a limit: %+v", c)
	}
}
