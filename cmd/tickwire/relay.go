//go:build !js

package main

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport/certificate"
	"github.com/tickwire/tickwire/transport/webtransport"
)

func init() {
	register(&command{
		name:    "relay",
		summary: "forward packets between peers",
		example: "tickwire relay --listen :7778 --key relay.key",
		run:     runRelay,
	})
}

func runRelay(ctx context.Context, in *invocation) error {
	var cfg relay.ServerConfig
	flags, limits := in.flags, &cfg.Limits
	addr := flags.String("listen", "localhost:7778", "`ADDR` for UDP and HTTP; \":7778\" serves every network")
	keyFile := flags.String("key", "", "admit only tickets minted with a key in this `FILE`, from keygen; without it anyone may use the relay")
	flags.StringVar(&cfg.UDP, "advertise", "", "the UDP `ADDR` that peers reach, if it is not the one that they ask over HTTP")
	datagrams := flags.String("webtransport", "", "also take WebTransport, on a UDP `ADDR` of its own")
	datagramURL := flags.String("webtransport-url", "", "the `URL` at which browsers reach that, if its port or host differs")
	certFile := flags.String("tls-cert", "", "serve HTTPS with the PEM certificate chain in this `FILE`")
	certKey := flags.String("tls-key", "", "the `FILE` with the certificate's key, if it is apart")
	origins := flags.String("origins", "", "a `LIST` of other pages that may connect, such as *.example.com, or * for all")
	proxies := flags.String("trusted-proxies", "", "a `LIST` of addresses or networks whose X-Forwarded-For is believed")
	flags.IntVar(&limits.Rooms, "max-rooms", 10_000, "the most rooms at once")
	flags.IntVar(&limits.PeersPerRoom, "max-peers-per-room", 32, "the most peers in a room")
	flags.IntVar(&limits.PeersPerAddress, "max-peers-per-address", 128, "the most peers from one IPv4 address or IPv6 /64")
	flags.IntVar(&limits.PeerBytesPerSecond, "peer-rate", 1<<20, "the most `BYTES` a second forwarded for one peer")
	flags.IntVar(&limits.BytesPerSecond, "total-rate", 0, "the most `BYTES` a second forwarded in all")
	flags.DurationVar(&limits.Idle, "idle", 30*time.Second, "drop a peer that has been silent this long")
	_, err := in.parse(0, 0)
	if err != nil {
		return err
	}
	if _, _, err := net.SplitHostPort(*addr); err != nil {
		return usagef("--listen wants host:port or :port, not %q", *addr)
	}
	if err := limits.Check(); err != nil {
		return usageError{err}
	}
	if *certFile == "" && *certKey != "" || *datagrams == "" && *datagramURL != "" {
		return usagef("--tls-key needs --tls-cert, and --webtransport-url needs --webtransport")
	}
	cfg.Log, cfg.WebSocket.Origins = in.log, relayList(*origins)
	if cfg.WebSocket.TrustedProxies, err = relayProxies(*proxies); err != nil {
		return err
	}
	if *keyFile != "" {
		if cfg.Keys, err = token.LoadKeys(*keyFile); err != nil {
			return err
		}
	}
	if *certFile != "" {
		if cfg.TLS, err = certificate.Load(*certFile, cmp.Or(*certKey, *certFile), in.log); err != nil {
			return err
		}
	}
	if *datagrams != "" {
		listener, err := webtransport.Listen(ctx, *datagrams, webtransport.Config{
			TLS: cfg.TLS, Origins: cfg.WebSocket.Origins, URL: *datagramURL, Limits: limits.Connections(),
		})
		if err != nil {
			return err
		}
		defer listener.Close()
		cfg.WebTransport = listener
	}
	server, err := relay.Listen(ctx, *addr, cfg)
	if err != nil {
		return err
	}
	server.Handle("/metrics", metrics.Handler(metrics.Relay(server.Relay)))
	if *keyFile == "" {
		in.log.Info("this relay is open to anyone who can reach it; --key admits only your own players")
	} else {
		go followRelayKeys(ctx, in, server.Relay, *keyFile, cfg.Keys)
	}
	return server.Serve(ctx)
}

func relayList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func relayProxies(text string) (networks []netip.Prefix, err error) {
	for _, item := range relayList(text) {
		network, err := netip.ParsePrefix(item)
		if ip, ipErr := netip.ParseAddr(item); ipErr == nil {
			network, err = ip.Prefix(ip.BitLen())
		}
		if err != nil {
			return nil, usagef("--trusted-proxies wants addresses or networks such as 10.0.0.0/8, not %q", item)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// followRelayKeys applies a changed key file. A broken one never opens the relay.
func followRelayKeys(ctx context.Context, in *invocation, r *relay.Relay, file string, current token.Keys) {
	for broken := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		keys, err := token.LoadKeys(file)
		switch {
		case err != nil && !broken:
			in.log.Warn("keeping the old keys", "err", err)
		case err == nil && !slices.Equal(keys, current):
			current = keys
			r.SetKeys(keys)
			in.log.Info("keys changed", "count", len(keys))
		}
		broken = err != nil
	}
}
