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

// excuse notes a contender as missing if that is what err says, and returns any other error.
func excuse(name string, err error, figures ...*figure) error {
	if !errors.Is(err, errMissing) {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, f := range figures {
		f.entry(name).Missing = err.Error()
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
			if e.Missing != "" {
				fmt.Fprintf(w, "  %s\t%s\n", e.Name, e.Missing)
				continue
			}
			fmt.Fprintf(w, "  %s\t%s\t%s to %s", e.Name, short(e.Median), short(slices.Min(e.Rounds)), short(slices.Max(e.Rounds)))
			if e.Ratio > 0 && len(f.Entries) > 1 {
				fmt.Fprintf(w, "\t%.2f×", e.Ratio)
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
