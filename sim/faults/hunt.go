package faults

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Config says which runs to play. The zero value is the one run of seed 0.
type Config struct {
	// Seed is the first run's. Each later run takes the next number.
	Seed uint64
	// Connected is how much play to reach, summed over the clients. A client's time
	// counts while it is in the game, and neither cut off nor frozen.
	Connected time.Duration
	// Length is how long the faults of each run last. By default it is drawn: mostly 1
	// to 5 minutes, and now and then 20 or more.
	Length time.Duration
	// Progress, if set, gets the totals so far after each run.
	Progress func(*Report)
	// Log, if set, gets each fault as it is injected.
	Log *slog.Logger
}

// Report is the totals of some runs.
type Report struct {
	Runs int
	// Connected is as in Config. Mix splits it by the way to play and the tick rate, as
	// in "room 30 Hz".
	Connected time.Duration
	Mix       map[string]time.Duration
	// Faults counts what was injected, and Events what was seen and checked.
	Faults, Events map[string]uint64
	// Failures has one for each run that failed.
	Failures []*Failure
}

func newReport() Report {
	return Report{Mix: map[string]time.Duration{}, Faults: map[string]uint64{}, Events: map[string]uint64{}}
}

func (r *Report) add(other Report) {
	r.Runs += other.Runs
	r.Connected += other.Connected
	r.Failures = append(r.Failures, other.Failures...)
	addAll(r.Mix, other.Mix)
	addAll(r.Faults, other.Faults)
	addAll(r.Events, other.Events)
}

func addAll[N uint64 | time.Duration](to, from map[string]N) {
	for key, n := range from {
		to[key] += n
	}
}

// maxFailures ends a hunt in which every run fails before it adds any play.
const maxFailures = 100

// Hunt plays one seed after another, and at least one, until it has reached
// config.Connected, the context ends, or 100 runs have failed.
func Hunt(ctx context.Context, game Game, config Config) Report {
	total := newReport()
	for seed := config.Seed; ; seed++ {
		if total.add(play(game, seed, config)); config.Progress != nil {
			config.Progress(&total)
		}
		if total.Connected >= config.Connected || len(total.Failures) >= maxFailures || ctx.Err() != nil {
			return total
		}
	}
}

// TB is the part of testing.TB that Test needs.
type TB interface {
	Context() context.Context
	Errorf(format string, args ...any)
	Helper()
	Logf(format string, args ...any)
	Name() string
}

// Test is Hunt for a test. It reports each failure with the command that repeats it.
//
// Two environment variables replace the config. TICKWIRE_SEED plays that seed alone,
// and logs its faults. TICKWIRE_HOURS plays so many client-hours, from that seed if
// both are set.
func Test(t TB, game Game, config Config) Report {
	t.Helper()
	seedText, hoursText := os.Getenv("TICKWIRE_SEED"), os.Getenv("TICKWIRE_HOURS")
	seed, badSeed := strconv.ParseUint(cmp.Or(seedText, "0"), 10, 64)
	hours, badHours := strconv.ParseFloat(cmp.Or(hoursText, "0"), 64)
	if badSeed != nil || badHours != nil || !(hours >= 0 && hours <= 1e6) {
		t.Errorf("TICKWIRE_SEED is %q and TICKWIRE_HOURS %q; they must be a whole number, and 0 to a million", seedText, hoursText)
		return newReport()
	}
	if seedText != "" {
		config.Seed, config.Connected = seed, 0
	}
	if hoursText != "" {
		config.Connected = time.Duration(hours * float64(time.Hour))
	} else if seedText != "" && config.Log == nil {
		config.Log = slog.New(slog.NewTextHandler(testLog{t}, &slog.HandlerOptions{ReplaceAttr: withoutWallTime}))
	}
	config.Progress = narrate(t, config.Progress)
	return Hunt(t.Context(), game, config)
}

// narrate returns a Config.Progress that reports each failure as it comes, and the totals every
// ten client-hours. It calls next, if that is set.
func narrate(t TB, next func(*Report)) func(*Report) {
	const every = 10 * time.Hour
	var failures int
	due := every
	return func(r *Report) {
		for _, failure := range r.Failures[failures:] {
			t.Errorf("%v\nrepeat it with: TICKWIRE_SEED=%d %s", failure, failure.Seed, testCommand(t.Name()))
		}
		failures = len(r.Failures)
		if r.Connected >= due {
			due = r.Connected.Truncate(every) + every
			t.Logf("%.0f client-hours in %d runs, of which %d failed", r.Connected.Hours(), r.Runs, failures)
		}
		if next != nil {
			next(r)
		}
	}
}

func testCommand(name string) string {
	parts := strings.Split(name, "/")
	for i := range parts {
		parts[i] = "^" + regexp.QuoteMeta(parts[i]) + "$"
	}
	folder, _ := os.Getwd() // go test runs in the package's folder
	return "go test -C " + shellQuote(cmp.Or(folder, ".")) + " -run " + shellQuote(strings.Join(parts, "/"))
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

type testLog struct{ t TB }

func (l testLog) Write(line []byte) (int, error) {
	l.t.Logf("%s", line)
	return len(line), nil
}

func withoutWallTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
