package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
)

// A rival is this program as built with another version of Tickwire. The two take turns.
//
//	rival WORKLOAD ROUNDS WINDOW_MS SHRINK prints an empty line before each round, and then waits
//	for one. At the end it prints its figures as a line of JSON.
const rivalCommand = "rival"

// runBeside runs a workload, and adds the figures of the rival if there is one.
func (w workload) runBeside(ctx context.Context, s settings) ([]*figure, error) {
	if s.against == "" {
		return w.run(ctx, s)
	}
	rival := contender{command: []string{s.against, rivalCommand}}.start(ctx, w.name,
		strconv.Itoa(s.rounds), fmt.Sprint(s.window.Milliseconds()), strconv.Itoa(s.shrink))
	defer rival.stop()
	line := rival.line()
	s.pass = func() {
		if line == "\n" {
			rival.say("")
			line = rival.line()
		}
	}
	figures, err := w.run(ctx, s)
	for line == "\n" && err == nil {
		s.pass()
	}
	if err := errors.Join(err, rival.err); err != nil {
		return nil, err
	}
	var theirs []*figure
	if err := json.Unmarshal([]byte(line), &theirs); err != nil || len(theirs) != len(figures) {
		return nil, fmt.Errorf("%s was not built from the same bench", s.against)
	}
	for i, f := range theirs {
		for _, e := range f.Entries {
			for _, value := range e.Rounds {
				figures[i].add(e.Name+", the other build", value)
			}
		}
	}
	return figures, nil
}

func runAsRival(ctx context.Context, args []string, out io.Writer) error {
	i := slices.IndexFunc(workloads, func(w workload) bool { return len(args) == 4 && w.name == args[0] })
	if i < 0 {
		return fmt.Errorf("%s is for bench's own use", rivalCommand)
	}
	s, turns := settings{alone: true}, bufio.NewScanner(os.Stdin)
	if _, err := fmt.Sscan(args[1]+" "+args[2]+" "+args[3], &s.rounds, &s.window, &s.shrink); err != nil {
		return err
	}
	s.window *= time.Millisecond
	s.pass = func() {
		fmt.Fprintln(out)
		turns.Scan()
	}
	figures, err := workloads[i].run(ctx, s)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(figures)
}
