package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/tickwire/tickwire/determinism"
)

func init() {
	register(&command{
		name:    "vet",
		args:    "PACKAGES",
		summary: "find what breaks determinism in and below functions marked //tickwire:deterministic",
		example: "tickwire vet ./...",
		run:     runVet,
	})
}

// serveGoVet takes over the process if "go vet -vettool" started it.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	cmd, _ := findCommand(args)
	if cmd == nil && (args[0] == "-V=full" || args[0] == "-flags" || strings.HasSuffix(args[len(args)-1], ".cfg")) {
		unitchecker.Main(determinism.Analyzer)
	}
}

func runVet(ctx context.Context, in *invocation) error {
	asJSON := in.jsonFlag()
	patterns, err := in.parse(0, -1)
	if err != nil {
		return err
	}
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	report, err := determinism.Check(ctx, "", patterns...)
	if err != nil {
		return err
	}
	here, _ := os.Getwd()
	for i := range report.Findings {
		f := &report.Findings[i]
		if short, err := filepath.Rel(here, f.File); err == nil && filepath.IsLocal(short) {
			f.File = short
		}
		if !*asJSON {
			fmt.Fprintln(in.stdout, f)
		}
	}
	if *asJSON {
		if err := in.report(report, true); err != nil {
			return err
		}
	}
	switch {
	case len(report.Findings) > 0:
		return fmt.Errorf("findings: %d", len(report.Findings))
	case report.Marked == 0:
		in.log.Warn("nothing was checked; put //tickwire:deterministic on the line above your step function")
	default:
		in.log.Info("no findings", "marked_functions", report.Marked)
	}
	return nil
}
