//go:build !js

package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/examples/arena/server"
	demos "github.com/tickwire/tickwire/examples/demo"
)

// demoGames has what "tickwire demo" can serve. Each runs until its context ends.
var demoGames = map[string]func(context.Context, *demo) error{
	"arena": serveArena, "duel": serveDuel, "frontier": serveFrontier,
}

func init() {
	register(&command{
		name:    "demo",
		args:    "[arena|duel|frontier]",
		summary: "serve a game with bots, and open its page",
		example: "tickwire demo --bots 5 --net rtt=100ms,jitter=10ms,loss=5%",
		run:     runDemo,
	})
}

// demo is one run of the command, with its flags.
type demo struct {
	*invocation
	listen, webTransport, net string
	game, state               string
	bots                      int
	matchRound                time.Duration
	open, guests              bool
	arena                     server.Config
}

func runDemo(ctx context.Context, in *invocation) error {
	d := &demo{invocation: in}
	in.flags.StringVar(&d.listen, "listen", "localhost:7777", "the `address` for UDP and HTTP")
	in.flags.StringVar(&d.webTransport, "webtransport", "", "the UDP `address` for WebTransport, or off; by default a free port on the same host")
	in.flags.StringVar(&d.net, "net", "", "a simulated network for each player, as a `spec` such as mobile")
	in.flags.StringVar(&d.state, "state", "", "keep the arena's or the frontier's rooms in this `folder`, and go on from it at the next start")
	in.flags.IntVar(&d.bots, "bots", demos.ArenaBots, "the `number` of bots")
	in.flags.BoolVar(&d.open, "open", true, "open the page in a browser")
	in.flags.BoolVar(&d.guests, "guests", false, "let in players from other machines too, with no login")
	in.flags.IntVar(&d.arena.Room.TickRate, "tick-rate", 60, "a room's ticks a second, in `Hz`")
	in.arenaFlags(&d.arena, demos.ArenaRound)
	in.flags.DurationVar(&d.matchRound, "match-round", demos.ArenaMatchRound, "the `length` of a match from the front page")
	args, err := in.parse(0, 1)
	if err != nil {
		return err
	}
	name := append(args, "arena")[0]
	switch rate := d.arena.Room.TickRate; {
	case demoGames[name] == nil:
		return usagef("there is no demo %q; choose %s", name, strings.Join(slices.Sorted(maps.Keys(demoGames)), " or "))
	case name == "duel" && d.given("state"):
		return usagef("--state is for the arena and the frontier; a duel runs in its players' browsers")
	case d.matchRound <= 0:
		return usagef("--match-round must be above 0")
	case d.bots < 0 || d.bots > 200:
		return usagef("--bots is %d; it must be from 0 to 200", d.bots)
	case rate < 10 || rate > 1000:
		return usagef("--tick-rate is %d; it must be from 10 to 1000", rate)
	}
	if err := checkNet(d.net); err != nil {
		return err
	}
	d.game = name
	return demoGames[name](ctx, d)
}

func (in *invocation) openBrowser(url string) { demos.OpenBrowser(url, in.log) }
