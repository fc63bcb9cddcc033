// Command bench measures Tickwire beside the libraries that a studio would use in its
// place, all in one run. docs/performance.md has the method. It runs on Linux.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// settings is the size of a run. Only tests make a workload smaller than it is named.
type settings struct {
	rounds int
	// window is the measured part of a round in virtual time or under load, and the unit
	// of the other lengths.
	window time.Duration
	// shrink divides the number of clients.
	shrink int
	// peerDir holds the npm packages and the ENet driver.
	peerDir string
	inputs  string
	against string
	// pass lets another build have its round, if there is one.
	pass func()
	// alone leaves out the other libraries.
	alone bool
}

// turns yields the number of each round.
func (s settings) turns(yield func(int) bool) {
	for round := range s.rounds {
		if s.pass != nil {
			s.pass()
		}
		if !yield(round) {
			return
		}
	}
}

type workload struct {
	name string
	run  func(context.Context, settings) ([]*figure, error)
}

var workloads = []workload{
	{"bytes", swarmBytes},
	{"public", publicBytes},
	{"swarm", swarmCPU},
	{"crowd", crowdCPU},
	{"heap", heapHeld},
	{"echo", echoCPU},
	{"server", serverCPU},
	{"reliable", reliableDelay},
	{"rollback", rollbackBytes},
	{"arena", arenaTick},
	{"scale", scaling},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) > 0 && args[0] == driveCommand {
		return runDriver(args[1:])
	}
	if len(args) > 0 && args[0] == rivalCommand {
		return runAsRival(ctx, args[1:], out)
	}
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	s := settings{window: 3 * time.Second, shrink: 1}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.IntVar(&s.rounds, "rounds", 5, "how many `times` each contender runs, in turn with the others")
	flags.StringVar(&s.peerDir, "peers", ".peers", "the `folder` in which to install Colyseus and build the ENet driver")
	flags.StringVar(&s.inputs, "inputs", "", "a `folder` of recorded controllers, as CSV files; the rollback workload needs it")
	flags.StringVar(&s.against, "against", "", "this `program`, as built with another version of Tickwire, to take turns with")
	only := flags.String("only", strings.Join(names, ","), "the `workloads` to run")
	asJSON := flags.Bool("json", false, "print JSON")
	profile := flags.String("profile", "", "write a CPU profile of this process to a `file`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if s.rounds < 1 || flags.NArg() > 0 {
		return errors.New("--rounds must be 1 or more, and there are no arguments besides flags")
	}
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(names, ","))
		}
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	r, err := measure(ctx, s, chosen)
	if *asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return errors.Join(err, encoder.Encode(r))
	}
	return errors.Join(err, r.print(out))
}

// measure goes on after a workload fails, so that one failure does not cost the rest.
func measure(ctx context.Context, s settings, chosen []string) (r report, failures error) {
	r.Machine = describeMachine()
	for _, w := range workloads {
		if !slices.Contains(chosen, w.name) || ctx.Err() != nil {
			continue
		}
		fmt.Fprintln(os.Stderr, "running", w.name)
		figures, err := w.runBeside(ctx, s)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
			continue
		}
		for _, f := range figures {
			f.Workload = w.name
		}
		r.Figures = append(r.Figures, figures...)
	}
	return r, errors.Join(failures, ctx.Err())
}
