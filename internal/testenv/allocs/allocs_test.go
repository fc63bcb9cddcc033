package allocs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv/allocs"
)

var (
	kept  []byte
	small *byte
)

func deep(n int) {
	if n > 0 {
		deep(n - 1)
		return
	}
	kept = make([]byte, 100)
}

func TestOnlyTheFunctionsOwnAllocationsCount(t *testing.T) {
	ask, done := make(chan bool), make(chan []byte)
	defer close(ask)
	go func() {
		for range ask {
			done <- make([]byte, 100)
		}
	}()
	values, runs := []any{time.Second, time.May, time.Monday, 1}, 0
	for _, c := range []struct {
		name string
		want int
		f    func()
	}{
		{"three", 3, func() { deep(0); deep(0); deep(5) }},
		{"a deep one", 1, func() { deep(100) }},
		{"a small one", 1, func() { small = new(byte) }},
		{"another goroutine's", 0, func() { ask <- true; kept = <-done }},
		{"the runtime's caches", 0, func() {
			for i := range runs * 100_000 {
				if _, ok := values[i%len(values)].(fmt.Stringer); ok {
					small = nil
				}
			}
			runs++
		}},
	} {
		if got := allocs.Count(t, c.f); got != c.want {
			t.Errorf("%s: counted %d, want %d", c.name, got, c.want)
		}
	}
	_, _ = kept, small
}
