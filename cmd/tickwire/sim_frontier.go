package main

import (
	"context"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier/workload"
)

func init() {
	register(&command{
		name:    "sim frontier",
		summary: "play the survival game with bots in virtual time, and score what they saw",
		example: "tickwire sim frontier --seconds 60 --net mobile --json",
		run:     runSimFrontier,
	})
}

func runSimFrontier(ctx context.Context, in *invocation) error {
	flags := in.simFlags(span{8, 1, 64}, span{60, 10, tickwire.MaxTickRate})
	record := in.recordFlag()
	if err := flags.parse(); err != nil {
		return err
	}
	config := workload.Config{
		Players: flags.players, Duration: flags.duration, Seed: flags.seed, Net: flags.net,
		Room: tickwire.RoomConfig{TickRate: flags.tickRate, Log: in.log},
	}
	if err := record(&config.Room); err != nil {
		return err
	}
	report, err := workload.Run(ctx, config)
	if err != nil {
		return err
	}
	return in.report(report, *flags.asJSON)
}
