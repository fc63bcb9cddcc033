package bridge

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

// recordedPlayers returns the polls of each player in the recordings beside the module.
func recordedPlayers(t *testing.T) (players [][]pad) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "play"), "*.csv"))
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(file).ReadAll()
		_ = file.Close()
		if err != nil {
			t.Fatal(err)
		}
		byPlayer := map[string][]pad{}
		for _, row := range rows[1:] {
			var p pad
			p.buttons, _ = strconv.ParseUint(row[2], 10, 16)
			for i := range p.sticks {
				p.sticks[i], _ = strconv.Atoi(row[3+i])
			}
			byPlayer[row[1]] = append(byPlayer[row[1]], p)
		}
		for _, polls := range byPlayer {
			players = append(players, polls)
		}
	}
	return players
}

func TestRecordedPlayAtEveryPhase(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and starts no goroutine")
	}
	const period = 120
	players := recordedPlayers(t)
	for _, c := range []struct {
		mode   Mode
		length int
	}{{Off, 7}, {Fixed, 7}, {Settle, 2}, {Settle, 4}, {Settle, 7}, {Settle, 11}} {
		var score Score
		freezes := 0
		for _, polls := range players {
			for phase := range period {
				frozen := func(tick int) bool { return tick >= phase && (tick-phase)%period < c.length }
				score.addRun(polls, run(t, Config{Mode: c.mode}, padControls, polls, frozen))
				freezes += (len(polls) - phase + period - 1) / period
			}
		}
		lost, broken := 1000*float64(score.Lost)/float64(freezes), 1000*float64(score.Broken)/float64(freezes)
		t.Logf("%v, %d frames: %.3f presses lost and %.2f combos broken in 1,000 freezes, of %d", c.mode, c.length, lost, broken, freezes)
		if c.mode == Settle && (lost > 0 || broken > 2) {
			t.Errorf("settle must lose nothing and break at most 2")
		} else if c.mode != Settle && (lost < 50 || broken < 50) {
			t.Errorf("%v should do harm: is the score blind?", c.mode)
		}
	}
}
