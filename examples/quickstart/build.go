//go:build !js

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const progressEvery = 2 * time.Second

// build is one run of "go build".
type build struct {
	name      string
	args, env []string
	compiled  atomic.Int32
}

// runBuilds runs them all at once, since one alone often leaves a core idle.
func runBuilds(ctx context.Context, builds ...*build) (first error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error)
	for _, b := range builds {
		go func() { ended <- b.run(ctx) }()
	}
	start, ticks := time.Now(), time.Tick(progressEvery)
	for left := len(builds); left > 0; {
		select {
		case err := <-ended:
			left--
			first = cmp.Or(first, err)
			if err != nil {
				stop()
			}
		case <-ticks:
			say(progress(time.Since(start), builds))
		}
	}
	return first
}

func progress(elapsed time.Duration, builds []*build) string {
	var counts []string
	for _, b := range builds {
		counts = append(counts, strconv.Itoa(int(b.compiled.Load()))+" for the "+b.name)
	}
	return "  " + elapsed.Round(time.Second).String() + ": packages compiled: " + strings.Join(counts, ", ")
}

func (b *build) run(ctx context.Context) error {
	cmd := command(ctx, "go", append([]string{"build", "-v", "-buildvcs=false"}, b.args...)...)
	// The compiler is quicker when it collects less garbage.
	cmd.Env = append(append(cmd.Environ(), "GOGC=400"), b.env...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if line := lines.Text(); strings.ContainsAny(line, " \t") {
			say(line) // a download, or an error
		} else {
			b.compiled.Add(1)
		}
	}
	if cmd.Wait() != nil {
		return cmp.Or(ctx.Err(), errors.New("the "+b.name+" could not be built"))
	}
	return nil
}
