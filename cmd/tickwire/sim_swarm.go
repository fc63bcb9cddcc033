package main

import (
	"context"
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm/workload"
)

func init() {
	register(&command{
		name:    "sim swarm",
		summary: "replicate a big world in virtual time, and score its bytes",
		example: "tickwire sim swarm --net rtt=60ms --players 100 --radius 180",
		run:     simSwarm,
	})
}

func simSwarm(ctx context.Context, in *invocation) error {
	var config workload.Config
	common := in.simFlags(span{1, 1, 10_000}, span{30, 1, tickwire.MaxTickRate})
	in.intFlag(&config.Entities, "entities", span{1000, 1, 100_000}, "the `number` of entities")
	in.flags.Float64Var(&config.Radius, "radius", 0, "how far each client sees, in `units` of a 1024 × 1024 world; 0 is everything")
	in.flags.IntVar(&config.Budget, "budget", 0, "the most `bytes` of UDP payload to send each client in a second; 0 is no limit")
	in.flags.BoolVar(&config.FullState, "full-state", false, "send every entity whole on every tick, for comparison")
	if err := common.parse(); err != nil {
		return err
	}
	config.Players, config.Duration, config.Net = common.players, common.duration, common.net
	config.Seed, config.TickRate = common.seed, common.tickRate
	if err := checkSwarmFlags(config); err != nil {
		return err
	}
	result, err := workload.Run(ctx, config)
	if err != nil {
		return err
	}
	return in.report(result, *common.asJSON)
}

func checkSwarmFlags(config workload.Config) error {
	switch {
	case !(config.Radius >= 0) || math.IsInf(config.Radius, 0):
		return usagef("--radius is %v; give a distance, or 0 to see everything", config.Radius)
	case config.Budget != 0 && (config.Budget < tickwire.MinBudget || config.Budget > math.MaxInt32):
		return usagef("--budget is %d; it must be %d to %d, or 0 for no limit", config.Budget, tickwire.MinBudget, math.MaxInt32)
	}
	return nil
}
