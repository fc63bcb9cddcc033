package main

import (
	"os"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
)

// simFlags are the flags that the networked workloads share.
type simFlags struct {
	players, tickRate int
	seed              uint64
	asJSON            *bool
	// These two are set by parse.
	duration time.Duration
	net      netsim.Spec

	in      *invocation
	seconds float64
	spec    string
}

func (in *invocation) simFlags(players, tickRate span) *simFlags {
	f := &simFlags{in: in, asJSON: in.jsonFlag()}
	in.intFlag(&f.players, "players", players, "the `number` of players")
	in.intFlag(&f.tickRate, "tick-rate", tickRate, "ticks a second, in `Hz`")
	in.flags.Uint64Var(&f.seed, "seed", 1, "the `number` that decides every random choice")
	in.flags.Float64Var(&f.seconds, "seconds", 60, "how long to run, in virtual `seconds`")
	in.flags.StringVar(&f.spec, "net", "lan", "the network, as a `spec` such as mobile or rtt=100ms,jitter=10ms,loss=5%")
	return f
}

// parse reads the whole command line, so declare the workload's own flags first.
func (f *simFlags) parse() (err error) {
	const day = 24 * 60 * 60
	if _, err := f.in.parse(0, 0); err != nil {
		return err
	}
	if !(f.seconds > 0 && f.seconds <= day) {
		return usagef("--seconds is %v; it must be above 0 and at most %d", f.seconds, day)
	}
	f.duration = time.Duration(f.seconds * float64(time.Second))
	if f.net, err = netsim.Parse(f.spec); err != nil {
		return usagef("--net: %w", err)
	}
	return nil
}

// recordFlag declares --record. Its result creates that file for a room, which closes it.
func (in *invocation) recordFlag() func(*tickwire.RoomConfig) error {
	path := in.flags.String("record", "", "write a recording of the match to this `file`")
	return func(config *tickwire.RoomConfig) (err error) {
		if *path != "" {
			config.Record, err = os.Create(*path)
		}
		return err
	}
}
