package testenv

import (
	"encoding/binary"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// MaxSteps keeps one run of a fuzzer short, however long its input grows.
const MaxSteps = 64

// Steps reads a fuzzer's bytes as a script. Each step is an operation, a length and a
// body, so that one input can reach a state that takes several messages.
func Steps(script []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest, n := script, 0; len(rest) >= 2 && n < MaxSteps; n++ {
			size, width := binary.Uvarint(rest[1:])
			if width <= 0 {
				return
			}
			op, body := rest[0], rest[1+width:]
			end := int(min(size, uint64(len(body))))
			if rest = body[end:]; !yield(op, body[:end:end]) {
				return
			}
		}
	}
}

// Step appends a step to a script for Steps.
func Step(script []byte, op byte, body ...byte) []byte {
	return append(binary.AppendUvarint(append(script, op), uint64(len(body))), body...)
}

// AllocatesAtMost fails the test if the process allocates more than limit bytes while
// f runs. That bounds both the memory and, without a clock, the work that f does with it.
func AllocatesAtMost(t testing.TB, what string, limit uint64, f func()) {
	t.Helper()
	// The race detector's builds grow a slice through a temporary copy.
	if Race() {
		limit *= 2
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > limit {
		t.Errorf("%s allocated %d bytes, and may take %d", what, spent, limit)
	}
}

// Race reports whether this build has the race detector, with which Go allocates more.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
