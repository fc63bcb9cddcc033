package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/examples/duel/workload"
)

// FuzzText covers the files and flag values that the command parses itself.
func FuzzText(f *testing.F) {
	f.Add("date,home,away,home_score,away_score\n2024-01-02,a+b,c+d,1,0\n2024-01-01,A,c,-,-\n")
	f.Add("winner;loser\na;b\n")
	f.Add("squads=5v5,max-wait=90s,peer,min-quality=0.5,min-players=2")
	f.Add("7/120")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := readResults(strings.NewReader(text), &resultColumns{teamSeparator: "+"}, false); err == nil {
			var times []time.Time
			for at := range r.history.oldestFirst() {
				times = append(times, at)
			}
			if len(times) != r.history.matches || !slices.IsSortedFunc(times, time.Time.Compare) {
				t.Errorf("%d matches came at %v", r.history.matches, times)
			}
		}
		if mode, err := parseMode(text); err == nil && min(mode.Teams, mode.TeamSize) < 1 {
			t.Errorf("accepted %+v", mode)
		}
		if length, period, err := parseFreeze(text); err == nil && (length < 0 || length >= period) {
			t.Errorf("accepted %d/%d", length, period)
		}
		_, _ = workload.ReadRecording(strings.NewReader(text))
	})
}
