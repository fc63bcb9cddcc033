// Package workload plays the duel between simulated peers, in virtual time, and scores
// the run. It is what "tickwire sim duel" runs.
package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

const (
	lobbyTime = 5 * time.Second  // the longest wait for direct paths
	warmUp    = 2 * time.Second  // left out of rates
	deadTime  = 30 * time.Second // with no frame confirmed, after which a run gives up
)

// Config describes a run. Delay and Window are taken as they are, even if 0.
type Config struct {
	// Inputs, if set, is played to its end. Otherwise Players bots play for Duration.
	Inputs   Recording
	Players  int
	Duration time.Duration

	Net           netsim.Spec
	Seed          uint64
	TickRate      int
	Delay, Window int
	// Bridge is nil for the session's default.
	Bridge *bridge.Config
	// Every peer is held for Freeze ticks in each FreezePeriod, from tick Seed modulo that.
	Freeze, FreezePeriod int
	// BreakAt, if set, is the frame on which the last peer's state is corrupted.
	BreakAt *uint64
	// Record, if set, gets the first peer's replay.
	Record io.Writer
}

type run struct {
	Config
	world     *sim.World
	peers     []*peer
	confirmed []duel.Frame // by the first peer
	brokenAt  time.Duration
	reports   []report
	ratesFrom time.Duration
}

type report struct {
	*rollback.Desync
	at time.Duration
}

// Run plays one match.
func Run(ctx context.Context, config Config) (*Result, error) {
	if config.Inputs != nil {
		config.Players = len(config.Inputs)
	}
	if config.Players < 2 || config.Players > duel.MaxPlayers {
		return nil, fmt.Errorf("the duel is for 2 to %d players, not %d", duel.MaxPlayers, config.Players)
	}
	config.TickRate = cmp.Or(config.TickRate, 60)
	r := &run{Config: config, world: sim.New(sim.Config{Seed: config.Seed, Net: config.Net})}
	match := r.world.NewMatch(sim.MatchConfig{})
	for i := range r.Players {
		p, err := r.newPeer(i)
		if err != nil {
			return nil, err
		}
		p.machine = match.Join(p.session, sim.PeerConfig{})
		r.peers = append(r.peers, p)
	}
	r.world.RunUntil(lobbyTime, r.allDirect)
	err := r.play(ctx)
	result := r.score()
	for _, p := range r.peers {
		err = errors.Join(err, p.session.Close(), p.err)
	}
	return result, errors.Join(err, r.world.Close())
}

func (r *run) allDirect() bool {
	for i, p := range r.peers {
		for _, other := range r.peers[:i] {
			if p.machine.Path(other.machine) != "direct" || other.machine.Path(p.machine) != "direct" {
				return false
			}
		}
	}
	return true
}

// play gives each peer one Update in each tick, at its own phase.
func (r *run) play(ctx context.Context) error {
	tick, start := time.Second/time.Duration(r.TickRate), r.world.Now()
	slot := tick / time.Duration(len(r.peers))
	furthest, movedAt := uint64(0), start
	for !r.finished(start) && r.world.Now()-movedAt < deadTime {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, p := range r.peers {
			p.update()
			r.world.Run(slot)
			if frames := p.session.Confirmed(); frames > furthest {
				furthest, movedAt = frames, r.world.Now()
			}
		}
		r.world.Run(tick - slot*time.Duration(len(r.peers)))
		if r.ratesFrom == 0 && r.world.Now()-start >= warmUp && !r.finished(start) {
			r.ratesFrom = r.world.Now()
			for _, p := range r.peers {
				p.largest = p.machine.Traffic().Up.Largest
				p.machine.ResetTraffic()
			}
		}
	}
	return nil
}

func (r *run) finished(start time.Duration) bool {
	if r.Inputs == nil {
		return r.world.Now()-start >= r.Duration
	}
	var last uint64
	for _, p := range r.peers {
		if p.session.Err() == nil && p.lastFrame == 0 {
			return false
		}
		last = max(last, p.lastFrame)
	}
	return !slices.ContainsFunc(r.peers, func(p *peer) bool { return p.session.Err() == nil && p.session.Confirmed() <= last })
}

// runOffline steps through the first peer's confirmed inputs, with no session.
func (r *run) runOffline(frames uint64) (hash uint64, ok bool) {
	if frames == 0 || frames > uint64(len(r.confirmed)) {
		return 0, false
	}
	var state duel.State
	duel.Init(&state, r.peers[0].session.Match())
	for i := range frames {
		duel.Step(&state, &r.confirmed[i])
	}
	hash, err := rollback.Hash(&state)
	return hash, err == nil
}
