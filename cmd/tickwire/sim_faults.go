package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/examples/medley"
	"github.com/tickwire/tickwire/sim/faults"
)

func init() {
	register(&command{
		name:    "sim faults",
		summary: "play random games through random faults in virtual time, and check every promise",
		example: "tickwire sim faults --seed 1 --hours 10",
		run:     simFaults,
	})
}

type faultsReport struct {
	Seed        uint64             `json:"seed"`
	Runs        int                `json:"runs"`
	ClientHours float64            `json:"client_hours"`
	Mix         map[string]float64 `json:"client_hours_by_game"`
	Faults      map[string]uint64  `json:"faults"`
	Events      map[string]uint64  `json:"events"`
	Failures    []faultsFailure    `json:"failures"`
}

type faultsFailure struct {
	Seed      uint64 `json:"seed"`
	Invariant string `json:"invariant"`
	Error     string `json:"error"`
	Repeat    string `json:"repeat"`
}

func simFaults(ctx context.Context, in *invocation) error {
	seed := in.flags.Uint64("seed", 1, "the `number` that decides the first run; later runs take the next numbers")
	hours := in.flags.Float64("hours", 1, "go on until clients have been connected for so many `hours` in all; 0 is one run")
	trace := in.flags.Bool("trace", false, "log each fault as it is injected")
	asJSON := in.jsonFlag()
	if _, err := in.parse(0, 0); err != nil {
		return err
	}
	if !(*hours >= 0 && *hours <= 1e6) {
		return usagef("--hours is %v; it must be 0 to a million", *hours)
	}
	config := faults.Config{Seed: *seed, Connected: time.Duration(*hours * float64(time.Hour))}
	if *trace {
		config.Log = slog.New(slog.NewTextHandler(in.stderr, nil))
	}
	told, toldAt := 0, time.Now()
	config.Progress = func(r *faults.Report) {
		for ; told < len(r.Failures); told++ {
			fmt.Fprintf(in.stderr, "failed: %v\n", r.Failures[told])
		}
		if time.Since(toldAt) >= 10*time.Second {
			toldAt = time.Now()
			fmt.Fprintf(in.stderr, "%.1f of %v client-hours, %d runs, %d failed\n", r.Connected.Hours(), *hours, r.Runs, told)
		}
	}
	total := faults.Hunt(ctx, medley.Games(), config)
	report := newFaultsReport(*seed, total)
	var err error
	if *asJSON {
		err = in.report(report, true)
	} else {
		err = report.print(in)
	}
	switch {
	case err != nil:
		return err
	case len(total.Failures) > 0:
		return fmt.Errorf("%d of %d runs failed", len(total.Failures), total.Runs)
	case total.Connected < config.Connected:
		return fmt.Errorf("stopped early; go on with --seed %d", *seed+uint64(total.Runs))
	}
	return nil
}

func newFaultsReport(seed uint64, total faults.Report) faultsReport {
	hours := func(d time.Duration) float64 { return math.Floor(d.Hours()*100) / 100 }
	report := faultsReport{
		Seed: seed, Runs: total.Runs, ClientHours: hours(total.Connected), Mix: map[string]float64{},
		Faults: total.Faults, Events: total.Events, Failures: []faultsFailure{},
	}
	for game, d := range total.Mix {
		report.Mix[game] = hours(d)
	}
	for _, f := range total.Failures {
		repeat := fmt.Sprintf("tickwire sim faults --seed %d --hours 0 --trace", f.Seed)
		report.Failures = append(report.Failures, faultsFailure{f.Seed, string(f.Invariant), f.Error(), repeat})
	}
	return report
}

func (r faultsReport) print(in *invocation) error {
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "seeds\t%d to %d\nclient-hours\t%v\nfailures\t%d\n", r.Seed, r.Seed+uint64(r.Runs)-1, r.ClientHours, len(r.Failures))
	printCounts(table, "client-hours by game", r.Mix)
	printCounts(table, "faults injected", r.Faults)
	printCounts(table, "events", r.Events)
	if err := table.Flush(); err != nil {
		return err
	}
	for _, f := range r.Failures {
		fmt.Fprintf(in.stdout, "\n%s\nrepeat it with: %s\n", f.Error, f.Repeat)
	}
	return nil
}

func printCounts[N uint64 | float64](table *tabwriter.Writer, title string, counts map[string]N) {
	fmt.Fprintf(table, "\n%s\n", title)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(table, "  %s\t%v\n", name, counts[name])
	}
}
