package ring

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRingAgreesWithASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var r Ring[int]
	var want []int
	r.Restart(1<<32 - 100)
	for i := range 5000 {
		switch random.IntN(5) {
		case 0:
			more := random.Perm(random.IntN(300))
			PushAll(&r.Queue, more)
			want = append(want, more...)
		case 1:
			Trim(&r.Queue)
		case 2:
			for range random.IntN(len(want) + 1) {
				if got := *r.Pop(); got != want[0] {
					t.Fatalf("step %d: popped %d, want %d", i, got, want[0])
				}
				want = want[1:]
			}
		default:
			r.Push(i)
			want = append(want, i)
		}
		if got := slices.Concat(View(&r.Queue, r.Start, r.Len())); !slices.Equal(got, want) {
			t.Fatalf("step %d: holds %v, want %v", i, got, want)
		}
	}
	r.Start = r.End
	Trim(&r.Queue)
	Trim(&r.Queue)
	if len(r.Slots) > smallQueue {
		t.Errorf("an idle ring keeps %d slots", len(r.Slots))
	}
}

func TestWindowAgreesWithASet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, base := range []uint64{0, 1 << 32, math.MaxUint64 - 52_999} {
		var w Window
		seen, newest := map[uint64]bool{}, uint64(0)
		for i := range uint64(50_000) {
			n := base + i + random.Uint64N(1+i%3000)
			want := seen[n] || n <= newest && newest-n >= WindowSize
			if w.Has(n) != want {
				t.Fatalf("after %d, has(%d) is not %v", newest, n, want)
			}
			if !want {
				w.Add(n)
				seen[n], newest = true, max(newest, n)
			}
		}
	}
}
