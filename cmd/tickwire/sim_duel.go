package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/workload"
	"github.com/tickwire/tickwire/rollback"
)

func init() {
	register(&command{
		name:    "sim duel",
		summary: "play the rollback platform fighter in virtual time, and score it",
		example: "tickwire sim duel --net rtt=100ms,jitter=10ms,loss=5% --freeze 7/120 --record duel.replay",
		run:     simDuel,
	})
}

func simDuel(ctx context.Context, in *invocation) (err error) {
	var config workload.Config
	common := in.simFlags(span{2, 2, duel.MaxPlayers}, span{60, 1, rollback.MaxTickRate})
	inputs := in.flags.String("inputs", "", "play a CSV `file` of controller inputs to its end, in place of bots and --seconds")
	record := in.flags.String("record", "", "write the first peer's replay to a `file`")
	in.intFlag(&config.Delay, "delay", span{2, rollback.AutoDelay, rollback.MaxDelay}, "input delay in `frames`, or -1 to follow the round trip")
	in.intFlag(&config.Window, "window", span{8, 0, rollback.MaxWindow}, "the most `frames` to run on guesses; 0 is lockstep")
	in.flags.Func("bridge", "the Lag Bridge's `mode`: off, fixed or settle (default settle, or off in lockstep)", func(text string) error {
		config.Bridge = new(bridge.Config)
		return config.Bridge.Mode.UnmarshalText([]byte(text))
	})
	in.flags.Func("freeze", "hold every peer for `N/M`: N frames in each M", func(text string) (err error) {
		config.Freeze, config.FreezePeriod, err = parseFreeze(text)
		return err
	})
	in.flags.Func("break-at", "corrupt one peer's state on a `frame`", func(text string) error {
		frame, err := strconv.ParseUint(text, 10, 63)
		if config.BreakAt = &frame; err != nil {
			return errors.New("give a frame number, such as 500")
		}
		return nil
	})
	if err := common.parse(); err != nil {
		return err
	}
	config.Players, config.Duration, config.Net = common.players, common.duration, common.net
	config.Seed, config.TickRate = common.seed, common.tickRate
	if *inputs != "" {
		if config.Inputs, err = readDuelInputs(*inputs); err != nil {
			return err
		}
		if in.given("players") && config.Players != len(config.Inputs) {
			return usagef("--players is %d, but %s has %d", config.Players, *inputs, len(config.Inputs))
		}
	}
	if *record != "" {
		if sameFile(*record, *inputs) {
			return usagef("--record would overwrite the --inputs file; name another")
		}
		file, err := os.Create(*record)
		if err != nil {
			return err
		}
		defer file.Close() // the session closes it too, and reports any error
		config.Record = file
	}
	result, err := workload.Run(ctx, config)
	if err != nil {
		return err
	}
	if result.FirstDesync != nil {
		in.log.Warn(*result.FirstDesync)
	}
	return in.report(result, *common.asJSON)
}

func parseFreeze(text string) (length, period int, err error) {
	before, after, _ := strings.Cut(text, "/")
	length, lengthErr := strconv.Atoi(strings.TrimSpace(before))
	period, periodErr := strconv.Atoi(strings.TrimSpace(after))
	if lengthErr != nil || periodErr != nil || length < 0 || length >= period {
		return 0, 0, errors.New("give two numbers of frames with the smaller first, such as 7/120")
	}
	return length, period, nil
}

func readDuelInputs(name string) (workload.Recording, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	recording, err := workload.ReadRecording(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return recording, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
