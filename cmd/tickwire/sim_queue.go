package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func init() {
	register(&command{
		name:    "sim queue",
		summary: "send players through the matchmaker in virtual time, and weigh waiting against fairness",
		example: "tickwire sim queue --players 2000 --seconds 600 --mode 5v5 --party 3 --sweep",
		run:     runSimQueue,
	})
}

type queueWorkload struct {
	players, largestParty, regions int
	seconds, spread                float64
	seed                           uint64
	mode                           matchmaker.Mode
}

type queueReport struct {
	Seed           uint64  `json:"seed"`
	Players        int     `json:"players"`
	MinQuality     float64 `json:"min_quality"`
	Matches        int     `json:"matches"`
	MatchedPercent float64 `json:"matched_percent"`
	MatchedTwice   int     `json:"matched_twice"`
	WaitMean       float64 `json:"wait_seconds_mean"`
	WaitP95        float64 `json:"wait_seconds_p95"`
	// RatingGap is between a match's best and worst player, and TeamGap between
	// the means of its best and worst team.
	RatingGap float64       `json:"rating_gap_mean"`
	TeamGap   float64       `json:"team_gap_mean"`
	Ping      float64       `json:"ping_ms_mean"`
	Sweep     []queueReport `json:"sweep,omitempty"`
}

func runSimQueue(ctx context.Context, in *invocation) (err error) {
	var w queueWorkload
	shared := in.simFlags(span{1000, 1, 1_000_000}, span{60, 1, tickwire.MaxTickRate})
	for _, name := range []string{"net", "tick-rate"} {
		in.flags.Lookup(name).Usage += "; unused here, as no game is played"
	}
	in.flags.IntVar(&w.largestParty, "party", 1, "the largest party; smaller ones are likelier")
	in.flags.IntVar(&w.regions, "regions", 1, "how many regions, each 70 ms from the next")
	in.flags.Float64Var(&w.spread, "spread", 300, "the standard deviation of skill, in rating points")
	mode := in.flags.String("mode", "1v1", "the `MODE`: "+modeSyntax)
	sweep := in.flags.Bool("sweep", false, "also run the same arrivals under a range of minimum qualities")
	if err := shared.parse(); err != nil {
		return err
	}
	w.players, w.seconds, w.seed = shared.players, shared.seconds, shared.seed
	if w.mode, err = parseMode(*mode); err != nil {
		return usagef("--mode: %v", err)
	}
	w.mode.Peer, w.mode.Rules = false, w.mode.WithDefaults()
	switch {
	case w.largestParty < 1 || w.largestParty > w.mode.TeamSize:
		return usagef("--party must be from 1 to the size of a team, %d", w.mode.TeamSize)
	case w.regions < 1 || w.regions > 32 || !(w.spread >= 0 && w.spread <= 10_000):
		return usagef("--regions must be from 1 to 32, and --spread from 0 to 10,000")
	}
	if err := (matchmaker.Config{Modes: []matchmaker.Mode{w.mode}}).Check(); err != nil {
		return usageError{err}
	}
	report, err := w.run(ctx)
	if err != nil {
		return err
	} else if !*sweep {
		return in.report(report, *shared.asJSON)
	}
	for _, w.mode.MinQuality = range []float64{0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 1} {
		row, err := w.run(ctx)
		if err != nil {
			return err
		}
		report.Sweep = append(report.Sweep, row)
	}
	if *shared.asJSON {
		return in.report(report, true)
	}
	out := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(out, "min quality\tmatched %\twait mean s\twait p95 s\trating gap\tteam gap\tping ms")
	for _, r := range report.Sweep {
		fmt.Fprintf(out, "%.2f\t%.1f\t%.1f\t%.1f\t%.0f\t%.0f\t%.0f\n", r.MinQuality, r.MatchedPercent, r.WaitMean, r.WaitP95, r.RatingGap, r.TeamGap, r.Ping)
	}
	return out.Flush()
}
