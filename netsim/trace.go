package netsim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/text"
)

const (
	slotBytes     = 1500
	maxTraceBytes = 64 << 20
)

// Trace is the recorded capacity of a link in one direction. In its file, each
// line is a time in milliseconds at which the link can carry 1,500 bytes. The
// trace repeats at its end. A Trace is immutable, so links may share one.
type Trace struct{ slots []time.Duration }

// loadTrace reads a trace from a file.
func loadTrace(path string) (*Trace, error) {
	if runtime.GOOS == "js" { // which also keeps the parser out of the download
		return nil, errors.New("a browser has no files; fetch the trace, and use ReadTrace with ParseWith")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadTrace(f)
}

// ReadTrace reads a trace of up to 64 MiB.
func ReadTrace(r io.Reader) (*Trace, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTraceBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxTraceBytes {
		return nil, errors.New("trace is over 64 MiB; cut it shorter")
	}
	t := new(Trace)
	number := 0
	for line := range strings.Lines(text.ASCII(data)) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		ms, err := strconv.ParseUint(line, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("trace line %d is not a whole number of milliseconds; write one time a line, in digits, or start a comment with #", number)
		}
		at := time.Duration(ms) * time.Millisecond
		if at < t.Length() {
			return nil, fmt.Errorf("trace line %d goes back in time; sort the lines", number)
		}
		t.slots = append(t.slots, at)
	}
	if t.Length() == 0 {
		return nil, errors.New("trace has no time above 0 ms")
	}
	return t, nil
}

// Length is how long the trace runs before it repeats.
func (t *Trace) Length() time.Duration {
	if len(t.slots) == 0 {
		return 0
	}
	return t.slots[len(t.slots)-1]
}

// cursor is how much of a repeating trace has been used up.
type cursor struct {
	trace *Trace
	slot  int64
	used  int
}

func (t *Trace) timeOf(slot int64) time.Duration {
	n := int64(len(t.slots))
	return time.Duration(slot/n)*t.Length() + t.slots[slot%n]
}

// carry returns when the last of size bytes that are ready at a time will leave.
func (c *cursor) carry(t *Trace, ready time.Duration, size int) time.Duration {
	if c.trace != t || t.timeOf(c.slot) < ready {
		lap := max(ready-1, 0) / t.Length()
		i, _ := slices.BinarySearch(t.slots, ready-lap*t.Length())
		*c = cursor{trace: t, slot: int64(lap)*int64(len(t.slots)) + int64(i)}
	}
	for c.used += size; c.used > slotBytes; c.used -= slotBytes {
		c.slot++
	}
	return t.timeOf(c.slot)
}
