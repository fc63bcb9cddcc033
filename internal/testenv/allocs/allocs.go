// Package allocs counts a function's allocations exactly. testing.AllocsPerRun counts those of
// the whole process, so a single run fails now and then for what the runtime did meanwhile.
package allocs

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

type stack = [32]uintptr

// The runtime fills these caches at random, on about one use in a thousand.
var caches = []string{"runtime.buildTypeAssertCache", "runtime.buildInterfaceSwitchCache"}

// Count runs f once to warm it up, and returns how many allocations a second run makes on the
// calling goroutine. It logs where each was made. Values under 16 bytes that hold no pointer
// count once for each 16 bytes. The test must not be parallel.
func Count(t testing.TB, f func()) int {
	t.Helper()
	// A collection empties each sync.Pool, and each processor has a share of its own.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 0
	before := profile()
	f()
	runtime.ReadMemStats(new(runtime.MemStats)) // drops the block that small values share, which would hide one
	measure(f)

	total := 0
	for at, count := range profile() {
		if made := count - before[at]; made > 0 {
			if place, own := describe(at); own {
				t.Logf("%d allocated in %s", made, place)
				total += made
			}
		}
	}
	return total
}

func measure(f func()) {
	runtime.MemProfileRate = 1
	f()
	runtime.MemProfileRate = 0
}

// profile returns the allocations recorded so far. The runtime publishes them in a collection.
func profile() map[stack]int {
	runtime.GC()
	var records []runtime.MemProfileRecord
	for size, whole := runtime.MemProfile(nil, true); !whole; size, whole = runtime.MemProfile(records, true) {
		records = make([]runtime.MemProfileRecord, size)
	}
	counts := map[stack]int{}
	for _, record := range records {
		counts[record.Stack0] += int(record.AllocObjects)
	}
	return counts
}

// describe names the innermost calls of a stack, and says if the measured function made them.
func describe(at stack) (place string, own bool) {
	root := runtime.FuncForPC(reflect.ValueOf(measure).Pointer()).Name()
	own = at[len(at)-1] != 0 // too deep to show its root
	var calls []string
	frames := runtime.CallersFrames((&runtime.MemProfileRecord{Stack0: at}).Stack())
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if slices.Contains(caches, frame.Function) {
			return "", false
		}
		own = own || frame.Function == root
		if !strings.HasPrefix(frame.Function, "runtime.") {
			calls = append(calls, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
		}
	}
	return strings.Join(calls[:min(3, len(calls))], ", from "), own
}
