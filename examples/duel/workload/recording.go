package workload

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/internal/table"
)

const (
	// maxFrames is over four hours at 60 frames a second.
	maxFrames = 1_000_000
	// framesPerRow keeps a few rows from asking for the memory of hours.
	framesPerRow = 3600
)

var columns = [...]struct {
	name        string
	least, most int64
}{
	{"frame", 0, maxFrames - 1},
	{"player", 0, duel.MaxPlayers - 1},
	{"buttons", 0, math.MaxUint16},
	{"stick_x", -duel.StickMax, duel.StickMax},
	{"stick_y", -duel.StickMax, duel.StickMax},
	{"cstick_x", -duel.StickMax, duel.StickMax},
	{"cstick_y", -duel.StickMax, duel.StickMax},
	{"trigger", 0, duel.TriggerMax},
}

// Recording is each player's controller, frame by frame. All have the same length.
type Recording [][]duel.Input

// ReadRecording reads a CSV file with the columns frame, player, buttons, stick_x,
// stick_y, cstick_x, cstick_y and trigger. Rows may come in any order, and a player
// with no row for a frame presses nothing.
func ReadRecording(r io.Reader) (Recording, error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	t, err := table.NewReader(r, names)
	if err != nil {
		return nil, err
	}
	var at [len(columns)]int
	for i, name := range names {
		at[i] = t.Column(name)
	}
	type key struct{ frame, player int }
	type entry struct {
		input duel.Input
		line  int
	}
	entries, frames, players := map[key]entry{}, 0, 2
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		}
		var v [len(columns)]int64
		for i, c := range columns {
			if v[i], err = row.Int(at[i], c.least, c.most); err != nil {
				return nil, err
			}
		}
		k := key{int(v[0]), int(v[1])}
		input := duel.Input{
			Buttons: uint16(v[2]), StickX: int8(v[3]), StickY: int8(v[4]),
			CStickX: int8(v[5]), CStickY: int8(v[6]), Trigger: uint8(v[7]),
		}
		if other, ok := entries[k]; ok && other.input != input {
			return nil, fmt.Errorf("lines %d and %d give player %d different inputs for frame %d: remove one",
				other.line, row.Line, k.player, k.frame)
		}
		entries[k], frames, players = entry{input, row.Line}, max(frames, k.frame+1), max(players, k.player+1)
	}
	if len(entries) == 0 {
		return nil, errors.New("there are no rows under the header")
	}
	if frames > framesPerRow*len(entries) {
		return nil, fmt.Errorf("%d rows are too few for %d frames: number the frames from 0, with a row for every %d", len(entries), frames, framesPerRow)
	}
	recording := make(Recording, players)
	for player := range recording {
		recording[player] = make([]duel.Input, frames)
	}
	for k, e := range entries {
		recording[k.player][k.frame] = e.input
	}
	return recording, nil
}
