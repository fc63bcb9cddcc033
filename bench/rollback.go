package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tickwire/tickwire/examples/duel"
	duelload "github.com/tickwire/tickwire/examples/duel/workload"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// rollbackBytes has a round for each recording. At 60 frames a second, a round trip of
// 100 ms and the wait for the next frame leave 7 frames unacknowledged.
func rollbackBytes(ctx context.Context, s settings) ([]*figure, error) {
	body := &figure{Name: "recorded controllers, 7 frames unacknowledged: bytes in an input packet's body"}
	allocs := &figure{Name: "allocations a frame, all peers together"}
	figures := []*figure{body, allocs}
	files, _ := filepath.Glob(filepath.Join(s.inputs, "*.csv"))
	if s.inputs == "" || len(files) == 0 {
		return figures, excuse(ours, fmt.Errorf("%w: set --inputs to a folder of recorded controllers, as CSV files", errMissing), figures...)
	}
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		recording, err := duelload.ReadRecording(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		bytes, allocated, err := playControllers(recording)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		body.add(ours, bytes)
		allocs.add(ours, allocated)
	}
	return figures, ctx.Err()
}

func playControllers(recording duelload.Recording) (bytes, allocated float64, err error) {
	world := sim.New(sim.Config{Seed: 1, Net: netsim.MustParse("rtt=100ms")})
	match, frames := world.NewMatch(sim.MatchConfig{}), len(recording[0])
	var sessions []*rollback.Session[duel.State, duel.Input]
	for _, inputs := range recording {
		session, err := rollback.New(duel.Game(), rollback.Config{Players: len(recording)})
		if err != nil {
			return 0, 0, err
		}
		sessions = append(sessions, session)
		match.Join(session, sim.PeerConfig{Frame: func() {
			_ = session.Update(inputs[min(int(session.Frame()), frames-1)]) // Err is checked at the end
		}})
	}
	half := time.Duration(frames) * time.Second / 120
	world.Run(half)
	before := allocations()
	world.Run(half)
	allocated = float64(allocations()-before) / float64(frames/2)
	for _, session := range sessions {
		stats := session.Stats()
		if session.Err() != nil || stats.Desyncs > 0 || stats.Agreed < uint64(frames)*3/4 {
			return 0, 0, errors.Join(fmt.Errorf("the peers agreed on %d frames of %d", stats.Agreed, frames), session.Err())
		}
		bytes += float64(stats.InputBytes) / float64(stats.InputPackets) / float64(len(sessions))
	}
	return bytes, allocated, world.Close()
}
