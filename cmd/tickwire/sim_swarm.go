package main

import (
	"context"
	"math"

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
	common := in.simFlags(1, 30)
	in.flags.IntVar(&config.Entities, "entities", 1000, "the `number` of entities")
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
	const leastBudget = 512
	switch {
	case config.Players < 1 || config.Players > 10_000:
		return usagef("--players is %d; it must be 1 to 10000", config.Players)
	case config.Entities < 1 || config.Entities > 100_000:
		return usagef("--entities is %d; it must be 1 to 100000", config.Entities)
	case config.TickRate < 1 || config.TickRate > 1000:
		return usagef("--tick-rate is %d; it must be 1 to 1000", config.TickRate)
	case !(config.Radius >= 0) || math.IsInf(config.Radius, 0):
		return usagef("--radius is %v; give a distance, or 0 to see everything", config.Radius)
	case config.Budget != 0 && (config.Budget < leastBudget || config.Budget > math.MaxInt32):
		return usagef("--budget is %d; it must be %d to %d, or 0 for no limit", config.Budget, leastBudget, math.MaxInt32)
	}
	return nil
}
