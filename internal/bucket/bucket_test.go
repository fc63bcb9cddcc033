package bucket

import (
	"testing"
	"time"
)

func TestTakeRefillAndRefund(t *testing.T) {
	rate := Rate{PerSecond: 10, Burst: 5}
	var b Bucket
	for i, step := range []struct {
		ms         time.Duration
		n          float64
		took, full bool
	}{
		{-500, 6, false, true},
		{-500, 5, true, false},
		{-400, 2, false, false},
		{-900, 1, true, false}, // an earlier time neither fills nor drains
		{-400, 1, false, false},
		{-400, -9, true, true},
		{-400, 6, false, true},
		{-400, 5, true, false},
		{100, 0, true, true},
	} {
		now := step.ms * time.Millisecond
		if took, full := b.Take(now, rate, step.n), b.Full(now, rate); took != step.took || full != step.full {
			t.Errorf("step %d: took %v, full %v", i, took, full)
		}
	}
}
