//go:build !js

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/bind"
)

type bindReport struct {
	Files []string `json:"files"`
}

func init() {
	register(&command{
		name:    "bind",
		args:    "ts|csharp|c PACKAGE",
		summary: "build the game in a Go package as a library, with typed bindings",
		example: "tickwire bind ts ./game --out web/game",
		run:     runBind,
	})
}

func runBind(ctx context.Context, in *invocation) error {
	c := bind.Config{Log: in.log}
	in.flags.StringVar(&c.Out, "out", "", "the `folder` to write to")
	in.flags.StringVar(&c.Name, "name", "", "the `name` of the package, namespace or prefix; by default the game's")
	in.flags.StringVar(&c.Game, "game", "", "the `variable` or function that has the game, if the package has several")
	in.flags.StringVar(&c.Target, "target", "", "the native library's `os/arch`, such as android/arm64; by default this machine's")
	in.flags.StringVar(&c.CC, "cc", "", "the C compiler's `command`; by default the usual one for the target")
	in.flags.BoolVar(&c.Matchmaker, "matchmaker", false, "add the matchmaker's client")
	in.flags.BoolVar(&c.PlayerHosted, "player-hosted", false, "add the joining of rooms that a player hosts")
	asJSON := in.jsonFlag()
	args, err := in.parse(2, 2)
	if err != nil {
		return err
	}
	c.Language = strings.ToLower(args[0])
	c.Package = args[1]
	if err := c.Check(); err != nil {
		return usageError{err}
	}
	paths, err := bind.Run(ctx, c)
	if err != nil {
		return err
	}
	if *asJSON {
		return in.report(bindReport{paths}, true)
	}
	_, err = fmt.Fprintln(in.stdout, strings.Join(paths, "\n"))
	return err
}
