// Package workload runs the swarm in virtual time, and scores it from what the
// clients decoded and what crossed their links.
package workload

import (
	"context"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const (
	warmUp     = 2 * time.Second
	settleTime = 5 * time.Second
)

// Config describes a run.
type Config struct {
	Players, Entities, TickRate int
	Duration                    time.Duration
	Net                         netsim.Spec
	Seed                        uint64
	// Radius limits each client's view, which follows a walker. Budget limits its
	// bytes a second. Zero is no limit.
	Radius float64
	Budget int
	// FullState sends every walker whole on every tick, for comparison.
	FullState bool
}

// Result is the score of a run. docs/protocol/snapshots.md explains each key.
type Result struct {
	Seed          uint64  `json:"seed"`
	Connected     int     `json:"connected"`
	Disconnects   int     `json:"disconnects"`
	Resumes       uint64  `json:"resumes"`
	Largest       int     `json:"largest_packet_bytes"`
	Down          float64 `json:"down_bytes_per_second"`
	Up            float64 `json:"up_bytes_per_second"`
	BusiestSecond int     `json:"busiest_second_bytes"`

	SnapshotBytes float64 `json:"snapshot_bytes_per_tick"`
	Visible       float64 `json:"visible_entities"`
	Checked       uint64  `json:"values_checked"`
	Wrong         uint64  `json:"wrong_values"`
	Stale         float64 `json:"stale_percent"`
	Converged     bool    `json:"converged"`
}

type run struct {
	Config
	world    *sim.World
	room     *tickwire.Room
	swarm    *swarm.Swarm
	truth    *truth
	watchers []*watcher
	scoring  bool
}

// Run plays the workload to its end, or until ctx is done.
func Run(ctx context.Context, config Config) (*Result, error) {
	r, err := start(config)
	if err != nil {
		return nil, err
	}
	// A run too short for a warm-up is scored whole.
	scored := config.Duration
	if scored > warmUp {
		scored -= warmUp
		if err := r.pass(ctx, warmUp); err != nil {
			return nil, err
		}
	}
	for _, w := range r.watchers {
		w.largest = max(w.machine.Traffic().Up.Largest, w.machine.Traffic().Down.Largest)
		w.machine.ResetTraffic()
	}
	r.scoring = true
	if err := r.pass(ctx, scored); err != nil {
		return nil, err
	}
	result := r.rates(scored)

	r.scoring, r.swarm.Stopped = false, true
	const interval = 100 * time.Millisecond
	for waited := time.Duration(0); waited < settleTime && !result.Converged; waited += interval {
		if err := r.pass(ctx, interval); err != nil {
			return nil, err
		}
		result.Converged = r.converged()
	}
	r.count(result)
	return result, r.world.Close()
}

func start(config Config) (*run, error) {
	room, err := tickwire.NewRoom(swarm.Game, tickwire.RoomConfig{
		TickRate: config.TickRate, MaxPlayers: config.Players, Budget: config.Budget,
		FullState: config.FullState, Seed: config.Seed,
	})
	if err != nil {
		return nil, err
	}
	r := &run{Config: config, room: room, swarm: swarm.Populate(room, config.Entities)}
	if r.truth, err = newTruth(r.swarm.IDs, config.TickRate); err != nil {
		return nil, err
	}
	byPlayer := map[string]*watcher{}
	room.OnJoin(func(p *tickwire.Peer) { byPlayer[p.Player()].peer = p })
	room.OnTick(func(step *tickwire.Step) {
		r.truth.record(step)
		for _, w := range r.watchers {
			w.follow(step)
		}
	})
	r.world = sim.New(sim.Config{Seed: config.Seed, Net: config.Net, MaxSessions: 2 * config.Players})
	for i := range config.Players {
		w, err := r.watch(r.swarm.IDs[i%config.Entities])
		if err != nil {
			return nil, err
		}
		r.watchers, byPlayer[w.machine.Player()] = append(r.watchers, w), w
	}
	return r, r.world.AddRoom("", room)
}

func (r *run) pass(ctx context.Context, d time.Duration) error {
	const slice = 250 * time.Millisecond
	for ; d > 0 && ctx.Err() == nil; d -= slice {
		r.world.Run(min(d, slice))
	}
	return ctx.Err()
}

func (r *run) rates(scored time.Duration) *Result {
	result := &Result{Seed: r.Seed}
	var frames, seen, stale uint64
	clientSeconds := scored.Seconds() * float64(r.Players)
	for _, w := range r.watchers {
		traffic := w.machine.Traffic()
		result.Down += float64(traffic.Down.Bytes)
		result.Up += float64(traffic.Up.Bytes)
		result.SnapshotBytes += float64(traffic.Down.Plaintext)
		frames, seen, stale = frames+w.looks, seen+w.seen, stale+w.stale
	}
	result.Down, result.Up = hundredths(result.Down/clientSeconds), hundredths(result.Up/clientSeconds)
	result.SnapshotBytes = hundredths(result.SnapshotBytes / clientSeconds / float64(r.TickRate))
	result.Visible = hundredths(float64(seen) / float64(max(frames, 1)))
	result.Stale = hundredths(100 * float64(stale) / float64(max(seen, 1)))
	return result
}

func hundredths(v float64) float64 { return float64(int64(float64(v*100)+0.5)) / 100 }

func (r *run) count(result *Result) {
	for _, w := range r.watchers {
		switch {
		case w.client.Status() == tickwire.Playing:
			result.Connected++
		case w.client.Err() != nil && w.machine.Admitted():
			result.Disconnects++
		}
		traffic := w.machine.Traffic()
		result.Resumes += w.client.Stats().Resumes
		result.Largest = max(result.Largest, w.largest, traffic.Up.Largest, traffic.Down.Largest)
		result.BusiestSecond = max(result.BusiestSecond, w.meter.busiest)
		result.Checked += w.checked
		result.Wrong += w.wrong
	}
}

func (r *run) converged() bool {
	for _, w := range r.watchers {
		if !w.converged() {
			return false
		}
	}
	return true
}
