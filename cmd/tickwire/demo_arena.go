//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/site"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/match/matchmetrics"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

func serveArena(ctx context.Context, d *demo) error {
	rooms := metrics.NewRooms()
	d.arena.Room.Log, d.arena.Room.DebugControls, d.arena.Prepare = d.log, true, rooms.Add
	room, err := server.NewRoom(d.arena)
	if err != nil {
		return err
	}
	s, err := d.listenForRooms(ctx, func(name string) (*tickwire.Room, error) {
		if !strings.HasPrefix(name, botRoomPrefix) {
			return nil, tickwire.ErrNoSuchRoom
		}
		return server.NewRoom(d.arena)
	})
	if err != nil {
		return err
	}
	if err := s.AddRoom("", room); err != nil {
		return errors.Join(err, s.Close())
	}
	var bots sync.WaitGroup
	defer bots.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	game := page.New(ctx, page.Config{Package: site.Package, Files: site.Files(), Log: d.log})
	s.Handle("/play/", http.StripPrefix("/play", game))
	service, err := d.serveFrontPage(ctx, s, &bots)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	s.Handle("/metrics", metrics.Handler(metrics.Server(s), rooms, matchmetrics.Collector(service)))
	for n := range d.bots {
		bots.Go(func() { d.playArenaBot(ctx, n, s.Local(token.Claims{Player: fmt.Sprint("bot-", n+1)})) })
	}
	return d.serveWithDebugger(ctx, s)
}

// serveWithDebugger says where to play and to debug, and serves until the context ends.
func (d *demo) serveWithDebugger(ctx context.Context, s *host.Server) error {
	debug := debugger.New(func(room string) host.Source {
		return s.Local(token.Claims{Player: "debugger", Room: room, Roles: token.Admin})
	})
	defer debug.Close()
	s.Handle("/debug/", http.StripPrefix("/debug", debug))
	d.announce(s.URL()+"/", s.LoginURL("/"))
	fmt.Fprintf(d.stderr, "  The debugger is at %s\n\n", s.LoginURL("/debug/"))
	return s.Serve(ctx)
}

func (d *demo) listenForRooms(ctx context.Context, open func(name string) (*tickwire.Room, error)) (*host.Server, error) {
	config := host.Config{Net: d.net, Log: d.log, Open: open}
	if d.guests {
		config.DevTokens = host.DevTokensAnyone
	}
	hostname, _, err := net.SplitHostPort(d.listen)
	if err != nil {
		return nil, usagef("--listen %q is not an address like localhost:7777", d.listen)
	}
	if d.webTransport == "" {
		d.webTransport = net.JoinHostPort(hostname, "0")
	}
	if d.webTransport != "off" {
		listener, err := webtransport.Listen(ctx, d.webTransport, webtransport.Config{})
		if err != nil {
			return nil, fmt.Errorf("WebTransport: %w", err)
		}
		config.Transports = []transport.Transport{listener}
	}
	return host.Listen(ctx, d.listen, config)
}

// playArenaBot runs one bot in this process, until the context ends.
func (d *demo) playArenaBot(ctx context.Context, n int, source host.Source) {
	client, err := (&host.Dialer{Client: bot.Config(n)}).Dial(ctx, arena.Game, source)
	if err == nil {
		defer client.Close()
		err = bot.New(client, rand.Uint64()).Run(ctx, 60)
	}
	if err != nil && ctx.Err() == nil {
		d.log.Warn("a bot has left", "name", bot.Name(n), "err", err)
	}
}
