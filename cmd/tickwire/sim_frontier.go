package main

import (
	"context"
	"time"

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

// moveFlags each make the room go on in another process.
var moveFlags = []struct {
	name, what string
	move       workload.Move
}{
	{"upgrade-at", "the server hands over to a new one, whose build has an added field", workload.Upgrade},
	{"crash-at", "the server dies, to start again from its folder half a second later", workload.Crash},
	{"host-leaves-at", "the player who hosts the room quits", workload.HostLeaves},
	{"host-crashes-at", "the player who hosts the room dies", workload.HostCrashes},
}

// chooseMove reads those flags, once the rest of the config is set.
func (in *invocation) chooseMove(config *workload.Config) error {
	var chosen string
	for _, f := range moveFlags {
		switch {
		case !in.given(f.name):
			continue
		case chosen != "":
			return usagef("give --%s or --%s, not both", chosen, f.name)
		case config.MoveAt <= 0 || config.MoveAt >= config.Duration:
			return usagef("--%s is %v; it must be above 0 and before the game ends, at %v", f.name, config.MoveAt, config.Duration)
		case f.move.Hosted() && config.Players < 3:
			return usagef("--%s needs --players 3 or more: a host, a guest to take over, and the one who joins late", f.name)
		case in.given("record"):
			return usagef("a recording is of one process, so --record cannot go with --%s", f.name)
		}
		chosen, config.Move = f.name, f.move
	}
	return nil
}

func runSimFrontier(ctx context.Context, in *invocation) error {
	flags := in.simFlags(span{8, 1, 64}, span{60, 10, tickwire.MaxTickRate})
	record := in.recordFlag()
	var moveAt time.Duration
	for _, f := range moveFlags {
		in.flags.DurationVar(&moveAt, f.name, 0, "the `time`, such as 17s, at which "+f.what)
	}
	if err := flags.parse(); err != nil {
		return err
	}
	config := workload.Config{
		Players: flags.players, Duration: flags.duration, Seed: flags.seed, Net: flags.net,
		Room: tickwire.RoomConfig{TickRate: flags.tickRate, Log: in.log}, MoveAt: moveAt,
	}
	if err := in.chooseMove(&config); err != nil {
		return err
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
