package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/internal/text"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/sqlstore"
	"github.com/tickwire/tickwire/rating"
)

func init() {
	register(&command{
		name:    "ratings",
		args:    "FILE",
		summary: "rate past results from a CSV file",
		example: "tickwire ratings results.csv --system elo --score-from 2000-01-01",
		run:     runRatings,
	})
}

type ratingsReport struct {
	System  string `json:"system"`
	Matches int    `json:"matches"`
	// Scored counts the matches behind LogLoss, which is null if there are none.
	Scored  int           `json:"scored"`
	LogLoss *float64      `json:"log_loss"`
	Ratings []namedRating `json:"ratings"`
}

type namedRating struct {
	Name string `json:"name"`
	rating.Rating
}

// ratingFlags declares the flags that choose a rating system.
func ratingFlags(in *invocation) (name *string, system func() (rating.System, error)) {
	name = in.flags.String("system", "glicko2", "the rating `SYSTEM`: elo or glicko2")
	k := in.flags.Float64("k", 32, "for elo, the most `POINTS` that one match can move a rating")
	period := in.flags.Duration("period", 14*24*time.Hour, "for glicko2, the `TIME` away that adds one volatility to a deviation")
	return name, func() (rating.System, error) {
		switch *name = strings.ReplaceAll(strings.ToLower(*name), "-", ""); {
		case !(*k > 0 && *k <= 1000) || *period <= 0:
			return nil, usagef("--k must be above 0 and at most 1000, and --period above 0")
		case *name == "elo":
			return rating.Elo{K: *k}, nil
		case *name == "glicko2":
			return rating.Glicko2{Period: *period}, nil
		}
		return nil, usagef("--system is elo or glicko2, not %q", *name)
	}
}

func runRatings(ctx context.Context, in *invocation) error {
	systemName, chooseSystem := ratingFlags(in)
	columns := resultColumnFlags(in)
	scoreFrom := in.flags.String("score-from", "", "score the predictions of matches from this `DATE` on, as 2000-01-31")
	top := in.flags.Int("top", 0, "list only the best `N`; by default 20 in a table and all in JSON")
	seedDB := in.flags.String("seed-db", "", "also store the ratings in a matchmaker's database, a `FILE|URL`; players who have one there keep it")
	seedMode := in.flags.String("seed-mode", "duel", "the `MODE` that --seed-db fills")
	asJSON := in.jsonFlag()
	args, err := in.parse(1, 1)
	if err != nil {
		return err
	}
	system, err := chooseSystem()
	if err != nil {
		return err
	}
	var from time.Time
	if *scoreFrom != "" {
		if from, err = time.Parse(time.DateOnly, *scoreFrom); err != nil {
			return usagef("--score-from wants year-month-day, such as 2000-01-31, not %q", *scoreFrom)
		}
	}
	if *top < 0 {
		return usagef("--top cannot be negative")
	}
	results, err := loadResults(ctx, args[0], columns, *scoreFrom != "")
	if err != nil {
		return err
	}
	for _, note := range results.notes {
		in.log.Warn(note)
	}
	report, err := ratePast(ctx, system, results, from)
	if err != nil {
		return err
	}
	report.System = *systemName
	if *seedDB != "" {
		if err := seedRatings(ctx, in, *seedDB, *seedMode, report.Ratings); err != nil {
			return err
		}
	}
	if *top > 0 || !*asJSON {
		report.Ratings = report.Ratings[:min(cmp.Or(*top, 20), len(report.Ratings))]
	}
	if *asJSON {
		return in.report(report, true)
	}
	return printRatings(in, report, len(results.names))
}

func loadResults(ctx context.Context, path string, columns *resultColumns, needDates bool) (results *pastResults, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	if results, err = readResults(file, columns, needDates); err != nil {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(context.Cause(ctx), err))
	}
	return results, nil
}

// ratePast predicts each match before it learns from it.
func ratePast(ctx context.Context, system rating.System, results *pastResults, scoreFrom time.Time) (ratingsReport, error) {
	report := ratingsReport{Matches: results.history.matches}
	ratings := make([]rating.Rating, len(results.names))
	var loss float64
	for at, m := range results.history.oldestFirst() {
		if ctx.Err() != nil {
			return report, context.Cause(ctx)
		}
		teams := make([]rating.Team, len(m.sides))
		for i, side := range m.sides {
			teams[i].Score = m.scores[i]
			for _, player := range side {
				teams[i].Players = append(teams[i].Players, ratings[player])
			}
		}
		if winner, loser := teams[0], teams[1]; winner.Score != loser.Score && !at.Before(scoreFrom) {
			if winner.Score < loser.Score {
				winner, loser = loser, winner
			}
			loss -= math.Log(max(system.Predict(winner.Players, loser.Players, at), 1e-15))
			report.Scored++
		}
		after, err := system.Update(teams, at)
		if err != nil {
			return report, err
		}
		for i, side := range m.sides {
			for j, player := range side {
				ratings[player] = after[i][j]
			}
		}
	}
	if report.Scored > 0 {
		report.LogLoss = new(loss / float64(report.Scored))
	}
	for i, name := range results.names {
		report.Ratings = append(report.Ratings, namedRating{name, ratings[i]})
	}
	slices.SortFunc(report.Ratings, func(a, b namedRating) int { return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Name, b.Name)) })
	return report, nil
}

func printRatings(in *invocation, report ratingsReport, players int) error {
	fmt.Fprintf(in.stdout, "%s over %d matches and %d players\n", report.System, report.Matches, players)
	if report.LogLoss != nil {
		fmt.Fprintf(in.stdout, "log loss %.4f over %d matches that were not drawn (guessing gives 0.6931)\n", *report.LogLoss, report.Scored)
	}
	out := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprint(out, "\nrank\tname\trating\tgames\n")
	for i, r := range report.Ratings {
		value := fmt.Sprintf("%.2f", r.Value)
		if r.Deviation > 0 {
			value += fmt.Sprintf(" ± %.0f", r.Deviation)
		}
		fmt.Fprintf(out, "%d\t%s\t%s\t%d\n", i+1, text.Escape(r.Name), value, r.Games)
	}
	return out.Flush()
}

func seedRatings(ctx context.Context, in *invocation, source, mode string, ratings []namedRating) (err error) {
	db, err := sqlstore.Open(ctx, source)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	service, err := matchmaker.New(ctx, matchmaker.Config{Store: db, Modes: []matchmaker.Mode{{Name: mode}}, Log: in.log})
	if err != nil {
		return err
	}
	defer service.Close()
	standings := make([]match.Standing, len(ratings))
	for i, r := range ratings {
		standings[i] = match.Standing{Player: match.Player{ID: r.Name, Name: r.Name}, Rating: r.Rating}
	}
	stored, err := service.Seed(ctx, mode, standings)
	if err == nil {
		in.log.Info("seeded the matchmaker", "mode", mode, "stored", stored, "already_rated", len(standings)-stored)
	}
	return err
}
