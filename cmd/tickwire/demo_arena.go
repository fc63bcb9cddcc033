//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena/server"
	demos "github.com/tickwire/tickwire/examples/demo"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match/matchmetrics"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/transport"
)

func serveArena(ctx context.Context, d *demo) error {
	rooms := metrics.NewRooms()
	d.arena.Room.Saving = d.state != ""
	d.arena.Room.Log, d.arena.Room.DebugControls, d.arena.Prepare = d.log, true, rooms.Add
	s, err := d.listenForRooms(ctx, func(name string) (*tickwire.Room, error) {
		if !strings.HasPrefix(name, botRoomPrefix) {
			return nil, tickwire.ErrNoSuchRoom
		}
		return server.NewRoom(d.arena)
	})
	if err != nil {
		return err
	}
	arena, err := demos.AddArena(d.botContext(ctx), s, demos.ArenaConfig{Game: d.arena, Bots: d.bots, MatchRound: d.matchRound, Guests: d.guests, Log: d.log})
	if err != nil {
		return errors.Join(err, s.Close())
	}
	defer arena.Close()
	s.Handle("/metrics", metrics.Handler(metrics.Server(s), rooms, matchmetrics.Collector(arena.Matchmaker)))
	return d.serveWithDebugger(ctx, s)
}

// serveWithDebugger says where to play and to debug, and serves until the context ends.
func (d *demo) serveWithDebugger(ctx context.Context, s *host.Server) error {
	return demos.Serve(ctx, s, demos.Greeting{Page: "/", Open: d.open, Out: d.stderr, Log: d.log})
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
	if d.state != "" {
		config.Store = save.Folder(d.kept(d.game))
	}
	if d.webTransport != "off" {
		listener, err := d.listenForWebTransport(ctx, hostname)
		if err != nil {
			return nil, fmt.Errorf("WebTransport: %w", err)
		}
		config.Transports = []transport.Transport{listener}
	}
	return host.Listen(ctx, d.listen, config)
}
