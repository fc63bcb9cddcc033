package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestALongHistoryKeepsItsOrderInLittleMemory(t *testing.T) {
	const matches = 3 * pageEntries
	for _, days := range [][]int{{13, 14}, {14, 13}} {
		// The days change inside a page, and each spans several.
		file := "date,winner,loser\n"
		for _, day := range days {
			file += fmt.Sprintf("2020-01-%d,top,x\n", day) + strings.Repeat(fmt.Sprintf("2020-01-%d,y,x\n", day), matches/2)
		}
		results, err := readResults(strings.NewReader(file), new(resultColumns), true)
		if err != nil {
			t.Fatal(err)
		}
		var tops []int
		n := 0
		for at, m := range results.history.oldestFirst() {
			if want := 13 + n/(matches/2+1); at.Day() != want {
				t.Fatalf("match %d is on day %d, want %d", n, at.Day(), want)
			}
			if results.names[m.sides[0][0]] == "top" {
				tops = append(tops, n)
			}
			n++
		}
		want := []int{0, matches/2 + 1}
		if days[0] > days[1] { // newest first, so a day's top row is its last match
			want = []int{matches / 2, matches + 1}
		}
		if n != matches+2 || fmt.Sprint(tops) != fmt.Sprint(want) {
			t.Errorf("days %v: %d matches, with the top rows at %v, want %v", days, n, tops, want)
		}
	}

	var h history
	var before, after runtime.MemStats
	m := pastMatch{sides: [2][]int{{0}, {1}}}
	runtime.ReadMemStats(&before)
	for range 10 * matches {
		h.add(m)
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / (10 * matches); each > 12 {
		t.Errorf("a match of two players allocates %d bytes, want 8", each)
	}
}

func TestRatingsStopsWhenInterrupted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results.csv")
	if err := os.WriteFile(file, []byte("winner,loser\nred,blue\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var stdout, stderr strings.Builder
	if status := run(ctx, []string{"ratings", file}, &stdout, &stderr); status != exitFailure || stdout.Len() > 0 {
		t.Errorf("status %d: %s%s", status, &stdout, &stderr)
	}
}
