//go:build !js

package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/site"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// serveDuel runs a relay and serves the page. The game itself runs only on the peers.
func serveDuel(ctx context.Context, d *demo) error {
	start, err := d.duelPath()
	if err != nil {
		return err
	}
	hostname, _, err := net.SplitHostPort(d.listen)
	if err != nil {
		return usagef("--listen wants host:port or :port, not %q", d.listen)
	}
	for _, addr := range []string{d.listen, d.webTransport} {
		if !d.guests && addr != "" && addr != "off" && !origin.IsLoopback(addr) {
			return usagef("at %s anyone who can reach this machine could use the duel's relay; add --guests if that is meant", addr)
		}
	}
	config := relay.ServerConfig{Config: relay.Config{Log: d.log}}
	if d.webTransport != "off" {
		addr := cmp.Or(d.webTransport, net.JoinHostPort(hostname, "0"))
		datagrams, err := webtransport.Listen(ctx, addr, webtransport.Config{Limits: config.Limits.Connections()})
		if err != nil {
			return fmt.Errorf("WebTransport: %w", err)
		}
		defer datagrams.Close()
		config.WebTransport = datagrams
	}
	server, err := relay.Listen(ctx, d.listen, config)
	if err != nil {
		return err
	}
	game := site.Page()
	game.Log = d.log
	server.Handle("/play/", http.StripPrefix("/play", page.New(ctx, game)))
	server.Handle("/{$}", http.RedirectHandler(start, http.StatusFound))
	server.Handle("/metrics", metrics.Handler(metrics.Relay(server.Relay)))
	_, port, _ := net.SplitHostPort(server.Addr())
	if hostname == "" || net.ParseIP(hostname).IsUnspecified() {
		hostname = "localhost"
	}
	link := "http://" + net.JoinHostPort(hostname, port) + "/" + start
	fmt.Fprintf(d.stderr, "\n  Play at %s\n\n", link)
	if d.open {
		d.openBrowser(link)
	}
	return server.Serve(ctx)
}

// duelPath passes the flags on to the page, where the bots and the simulated network run.
func (d *demo) duelPath() (path string, err error) {
	query := url.Values{}
	d.flags.Visit(func(f *flag.Flag) {
		switch f.Name {
		case "listen", "webtransport", "open", "guests":
		case "bots":
			if query.Set("bots", strconv.Itoa(d.bots)); d.bots >= duel.MaxPlayers {
				err = usagef("--bots is %d; the duel has room for %d", d.bots, duel.MaxPlayers-1)
			}
		case "net":
			query.Set("net", d.net)
			if _, bad := netsim.ParseUntrusted(d.net); bad != nil {
				err = usagef("--net runs in the duel's page, which cannot read files: %v", bad)
			}
		default:
			err = usagef("--%s is for the arena, not the duel", f.Name)
		}
	})
	return strings.TrimSuffix("play/?"+query.Encode(), "?"), err
}
