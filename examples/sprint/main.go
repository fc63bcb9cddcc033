//go:build !js

// Command sprint is the smallest game that is played through a matchmaker: a
// race to 100. Run each of these in a terminal of its own, the last one twice:
//
//	go run ./cmd/tickwire matchmaker
//	go run ./examples/sprint serve
//	go run ./examples/sprint play -name red -effort 0.9
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/agones"
	"github.com/tickwire/tickwire/match/fleet"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal cuts a drain short
	if len(os.Args) < 2 || os.Args[1] != "serve" && os.Args[1] != "play" {
		fmt.Fprintln(os.Stderr, "usage: sprint serve|play [flags]")
		os.Exit(2)
	}
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	url := flags.String("matchmaker", cmp.Or(os.Getenv("TICKWIRE_MATCHMAKER"), "http://localhost:7780"), "the matchmaker's URL")
	run := play
	if os.Args[1] == "serve" {
		run = serve
	}
	if err := run(ctx, flags, url); err != nil {
		fmt.Fprintln(os.Stderr, "sprint:", err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, flags *flag.FlagSet, url *string) error {
	cfg := fleet.Config{Open: openRace}
	addr := flags.String("listen", "localhost:0", "the address for UDP and WebSocket")
	advertise := flags.String("advertise", "", "the endpoints that players reach, joined by commas, if they differ")
	file := flags.String("credential-file", "tickwire.db.credential", "the server's credential, unless TICKWIRE_SERVER_CREDENTIAL has it")
	onAgones := flags.Bool("agones", false, "run as an Agones GameServer")
	flags.StringVar(&cfg.Region, "region", "", "where this server is")
	flags.StringVar(&cfg.ResultDir, "results", "", "the directory that keeps results through a crash, in place of the default")
	flags.IntVar(&cfg.Capacity, "capacity", 16, "the most matches at once")
	_ = flags.Parse(os.Args[2:])

	cfg.Matchmaker = match.ServerClient{URL: *url, Credential: os.Getenv("TICKWIRE_SERVER_CREDENTIAL")}
	if cfg.Matchmaker.Credential == "" {
		credential, err := fleet.LoadCredential(*file)
		if err != nil {
			return fmt.Errorf("%w; the matchmaker makes that file when it first starts", err)
		}
		cfg.Matchmaker.Credential = credential
	}
	server, err := host.Listen(ctx, *addr, host.Config{
		Advertise: strings.FieldsFunc(*advertise, func(r rune) bool { return r == ',' }),
	})
	if err != nil {
		return err
	}
	if *onAgones {
		return agones.Sidecar{}.Serve(ctx, server, cfg)
	}
	return fleet.Serve(ctx, server, cfg)
}

func play(ctx context.Context, flags *flag.FlagSet, url *string) error {
	name := flags.String("name", "", "the guest's name")
	effort := flags.Float64("effort", 1, "how hard to run, from 0 to 1")
	_ = flags.Parse(os.Args[2:])

	matchmaker := &match.Client{URL: *url}
	login, err := matchmaker.Guest(ctx, *name)
	if err != nil {
		return err
	}
	pings, err := matchmaker.MeasurePings(ctx)
	if err != nil {
		return err
	}
	m, err := race(ctx, matchmaker, pings, float32(*effort))
	for err == nil && m.NeverBegan {
		fmt.Println("a player never arrived")
		m, err = race(ctx, matchmaker, pings, float32(*effort))
	}
	if err != nil {
		return err
	}
	me, _ := m.Find(login.Player.ID)
	fmt.Printf("%s: %s went from %.0f to %.0f\n", m.State, me.Name, me.Rating, me.Rating+me.Change)
	return nil
}

func race(ctx context.Context, matchmaker *match.Client, pings match.Pings, effort float32) (match.Match, error) {
	fmt.Println("looking for a match")
	m, err := matchmaker.Play(ctx, match.Request{Pings: pings})
	if err != nil {
		return m, err
	}
	client, err := host.Dial(ctx, game, host.SourceFunc(matchmaker.Grants(m.ID)))
	if err != nil {
		return m, errors.Join(err, matchmaker.Leave(ctx, m.ID))
	}
	defer client.Close()
	fmt.Println("racing in match", m.ID)
	for frames := time.Tick(time.Second / 30); client.Err() == nil && ctx.Err() == nil; <-frames {
		strides.Set(client, Stride{Effort: effort})
		client.Update()
	}
	return matchmaker.WaitEnd(ctx, m.ID)
}
