package main

import (
	"context"
	"errors"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/workload"
)

func init() {
	register(&command{
		name:    "sim arena",
		summary: "play the demo's shooter with bots in virtual time, and score what they saw",
		example: "tickwire sim arena --seconds 120 --net rtt=100ms,jitter=10ms,loss=5% --json",
		run:     runSimArena,
	})
}

func runSimArena(ctx context.Context, in *invocation) error {
	var config workload.Config
	flags := in.simFlags(span{8, 1, 1024}, span{60, 10, tickwire.MaxTickRate})
	record := in.recordFlag()
	compensate := in.flags.Bool("lag-compensation", true, "judge each shot by what its shooter drew")
	in.flags.BoolVar(&config.Server.Killcam, "killcam", false, "show each bot its killcams, as the demo does; a recording then has checkpoints")
	in.arenaFlags(&config.Server, 0)
	if err := flags.parse(); err != nil {
		return err
	}
	config.Players, config.Seed, config.Net, config.NoRewind = flags.players, flags.seed, flags.net, !*compensate
	config.Server.Room.TickRate, config.Server.Room.Log = flags.tickRate, in.log
	if err := record(&config.Server.Room); err != nil {
		return err
	}
	match, err := workload.New(config)
	if err != nil {
		return err
	}
	for world := match.World; world.Now() < flags.duration && ctx.Err() == nil; {
		world.Run(min(time.Second, flags.duration-world.Now()))
	}
	report := match.Report()
	if err := errors.Join(match.World.Close(), ctx.Err()); err != nil {
		return err
	}
	return in.report(report, *flags.asJSON)
}

// arenaFlags declares the flags that set up a match.
func (in *invocation) arenaFlags(config *server.Config, round time.Duration) {
	in.flags.DurationVar(&config.Round, "round", round, "how long a round lasts before the map changes, as a `duration`; 0 is for ever")
	in.flags.Func("map", "the first map's `name`: Foundry or Cloister", func(name string) error {
		if config.Map = name; arena.MapIndex(name) < 0 {
			return errors.New("the maps are Foundry and Cloister")
		}
		return nil
	})
}
