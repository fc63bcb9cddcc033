package ring

import (
	"math"
	"testing"
)

func want[T comparable](t *testing.T, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s: got %v, want %v", what, got, expected)
	}
}

func TestBuffer(t *testing.T) {
	var zero Buffer[int]
	_, ok := zero.At(0)
	want(t, "empty holds 0", ok, false)
	want(t, "first number", zero.Push(1), 1)

	b := NewBuffer[uint64](3)
	const start = math.MaxUint32 - 2
	b.Reset(start)
	for i := range uint64(5) {
		want(t, "number", b.Push(i), start+i)
	}
	want(t, "held after overflowing", b.Len(), 3)
	b.Ack(start) // older than what is held
	b.Ack(start + 2)
	want(t, "first", b.First(), start+3)
	for i := range uint64(7) {
		v, ok := b.At(start + i)
		want(t, "held", ok, i == 3 || i == 4)
		if ok {
			want(t, "value", *v, i)
		}
	}
}
