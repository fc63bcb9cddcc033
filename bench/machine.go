package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func describeMachine() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // the architecture will do without it
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		model = string(found[1])
	}
	return fmt.Sprintf("%s, %d cores, %s, %s", model, runtime.NumCPU(), runtime.GOOS, runtime.Version())
}

// processTime is the processor time of all this process's threads, in the kernel too.
func processTime() time.Duration { return readClock(unix.CLOCK_PROCESS_CPUTIME_ID) }

// sharedTime is a clock that every process on the machine reads alike.
func sharedTime() time.Duration { return readClock(unix.CLOCK_MONOTONIC) }

func readClock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// heldBytes is the live heap and the goroutines' stacks.
func heldBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only retires what is in each sync.Pool
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}

func allocations() uint64 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.Mallocs
}
