package main

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a release.
var version string

func init() {
	register(&command{
		name:    "version",
		summary: "print the version",
		example: "tickwire version --json",
		run:     runVersion,
	})
}

type versionReport struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func runVersion(_ context.Context, in *invocation) error {
	asJSON := in.jsonFlag()
	if _, err := in.parse(0, 0); err != nil {
		return err
	}
	report := versionReport{version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		report.Version = cmp.Or(version, info.Main.Version)
	}
	return in.report(report, *asJSON)
}
