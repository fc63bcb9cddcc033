package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

const ours = "Tickwire"

// errMissing marks a peer or a file that this machine lacks, which fails no run.
var errMissing = errors.New("missing")

type report struct {
	Machine string    `json:"machine"`
	Figures []*figure `json:"figures"`
}

// figure is one quantity, measured for each contender. Less is better.
type figure struct {
	Workload string   `json:"workload"`
	Name     string   `json:"name"`
	Entries  []*entry `json:"entries"`
}

type entry struct {
	Name    string    `json:"name"`
	Missing string    `json:"missing,omitempty"`
	Median  float64   `json:"median"`
	Rounds  []float64 `json:"rounds"`
	// Late counts the rounds that are left out because too few messages came in time.
	Late int `json:"late,omitempty"`
	// Ratio is to the figure's first entry.
	Ratio float64 `json:"ratio,omitempty"`
}

func (f *figure) entry(name string) *entry {
	i := slices.IndexFunc(f.Entries, func(e *entry) bool { return e.Name == name })
	if i < 0 {
		i, f.Entries = len(f.Entries), append(f.Entries, &entry{Name: name})
	}
	return f.Entries[i]
}

func (f *figure) add(name string, value float64) {
	e := f.entry(name)
	e.Rounds = append(e.Rounds, value)
	e.Median = quantile(e.Rounds, 0.5)
	if first := f.Entries[0].Median; first > 0 {
		for _, e := range f.Entries {
			e.Ratio = e.Median / first
		}
	}
}

// excuse notes that a contender is missing or was late, and returns any other error.
func excuse(name string, err error, figures ...*figure) error {
	for _, f := range figures {
		switch e := f.entry(name); {
		case errors.Is(err, errMissing):
			e.Missing = err.Error()
		case errors.Is(err, errLate):
			e.Late++
		default:
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// quantile interpolates between the two nearest values.
func quantile(values []float64, share float64) float64 {
	sorted, place := slices.Sorted(slices.Values(values)), share*float64(len(values)-1)
	below := int(place)
	return sorted[below] + (place-float64(below))*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}

func (r report) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "%s\nEach line has the median, the least and most of the rounds, and the ratio to the first line.\n", r.Machine)
	for _, f := range r.Figures {
		fmt.Fprintf(w, "\n%s: %s\n", f.Workload, f.Name)
		for _, e := range f.Entries {
			fmt.Fprintf(w, "  %s\t%s", e.Name, e.Missing)
			if len(e.Rounds) > 0 {
				fmt.Fprintf(w, "%s\t%s to %s\t", short(e.Median), short(slices.Min(e.Rounds)), short(slices.Max(e.Rounds)))
			}
			if e.Ratio > 0 && len(f.Entries) > 1 {
				fmt.Fprintf(w, "%.2f×", e.Ratio)
			}
			if e.Late > 0 {
				fmt.Fprintf(w, " (fell behind in %d rounds, which are left out)", e.Late)
			}
			fmt.Fprintln(w)
		}
	}
	return w.Flush()
}

func short(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}
