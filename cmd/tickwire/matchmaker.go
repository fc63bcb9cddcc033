//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/agones"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/matchmetrics"
	"github.com/tickwire/tickwire/match/sqlstore"
	"github.com/tickwire/tickwire/metrics"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport/certificate"
)

func init() {
	register(&command{
		name:    "matchmaker",
		summary: "lobbies, queues and ratings; describes itself at /openapi.json",
		example: "tickwire matchmaker --db game.db --mode duel=1v1 --mode squads=5v5",
		run:     runMatchmaker,
	})
}

func runMatchmaker(ctx context.Context, in *invocation) (err error) {
	cfg, flags := matchmaker.Config{Log: in.log}, in.flags
	addr := flags.String("listen", "localhost:7780", "`ADDR` for HTTP; \":7780\" serves every network")
	source := flags.String("db", "", "the `DATABASE`: a SQLite file, or PostgreSQL's URL or keywords (default $TICKWIRE_DB, or tickwire.db)")
	certFile := flags.String("tls-cert", "", "serve HTTPS with the PEM certificate chain in this `FILE`")
	certKey := flags.String("tls-key", "", "the `FILE` with the certificate's key, if it is apart")
	origins := flags.String("origins", "", "a `LIST` of other pages that may call, such as *.example.com, or * for all")
	proxies := flags.String("trusted-proxies", "", "a `LIST` of addresses or networks whose X-Forwarded-For is believed")
	_, chooseSystem := ratingFlags(in)
	clusters := matchmakerPlaceFlags(in, &cfg)
	logins := matchmakerLoginFlags(in, &cfg.Auth)
	matchmakerLimitFlags(in, &cfg)
	stray, err := in.parse(0, -1)
	if err != nil {
		return err
	}
	if len(stray) > 0 { // it is not shown, since it may be the password of a --db
		return usagef("unexpected argument; put quotes around a value that has spaces, as in --db 'host=HOST dbname=NAME'")
	}
	if _, _, err := net.SplitHostPort(*addr); err != nil {
		return usagef("--listen wants host:port or :port, not %q", *addr)
	}
	if *certFile == "" && *certKey != "" {
		return usagef("--tls-key needs --tls-cert")
	}
	if cfg.Rating, err = chooseSystem(); err != nil {
		return err
	}
	cfg.Origins = relayList(*origins)
	if cfg.TrustedProxies, err = relayProxies(*proxies); err != nil {
		return err
	}
	if len(*clusters) > 0 {
		if cfg.Allocator, err = agones.NewAllocator(*clusters...); err != nil {
			return err
		}
	}
	if err := logins.resolve(*addr); err != nil {
		return err
	}
	if err := cfg.Check(); err != nil {
		return usageError{err}
	}
	var web matchmaker.ServeConfig
	if *certFile != "" {
		if web.TLS, err = certificate.Load(*certFile, cmp.Or(*certKey, *certFile), in.log); err != nil {
			return err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *addr)
	if err != nil {
		return err
	}
	defer listener.Close()

	*source = cmp.Or(*source, strings.TrimSpace(os.Getenv("TICKWIRE_DB")), "tickwire.db")
	if cfg.Store, err = sqlstore.Open(ctx, *source); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cfg.Store.Close()) }()
	if err := logins.ensureCredential(*source); err != nil {
		return err
	}
	service, err := matchmaker.New(ctx, cfg)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", service)
	mux.Handle("GET /metrics", logins.guardMetrics(metrics.Handler(matchmetrics.Collector(service))))
	web.Handler = mux
	in.log.Info("listening", "addr", listener.Addr().String())
	return service.Serve(ctx, listener, web)
}

// matchmakerPlaceFlags declares the flags for what is played, and where.
func matchmakerPlaceFlags(in *invocation, cfg *matchmaker.Config) *[]agones.Cluster {
	in.flags.Func("mode", "add a `MODE` (default duel=1v1): "+modeSyntax, func(text string) error {
		mode, err := parseMode(text)
		cfg.Modes = append(cfg.Modes, mode)
		return err
	})
	in.flags.Func("relay", "add a `RELAY` for peer matches: ADDR[,region=NAME][,key=FILE]", func(text string) error {
		parts := strings.Split(text, ",")
		relay, keyFile := matchmaker.Relay{Address: strings.TrimSpace(parts[0])}, ""
		if err := parseSettings(parts[1:], map[string]any{"region": &relay.Region, "key": &keyFile}); err != nil {
			return err
		}
		if keyFile != "" {
			keys, err := token.LoadKeys(keyFile)
			if err != nil {
				return err
			}
			relay.Key = keys[0]
		}
		cfg.Relays = append(cfg.Relays, relay)
		return nil
	})
	in.flags.Func("region", "tell clients where to ping a region, as `NAME=URL`", func(text string) error {
		name, url, _ := strings.Cut(text, "=")
		if name == "" || !strings.HasPrefix(url, "http") {
			return errors.New("want NAME=URL, as eu=https://eu.example.com/healthz")
		}
		cfg.Regions = append(cfg.Regions, match.Region{Name: name, PingURL: url})
		return nil
	})
	clusters := new([]agones.Cluster)
	in.flags.Func("agones", "get servers from an Agones `CLUSTER`: URL,fleet=NAME,cert=FILE,key=FILE[,ca=FILE][,namespace=NAME][,region=NAME]", func(text string) error {
		parts := strings.Split(text, ",")
		c := agones.Cluster{URL: strings.TrimSpace(parts[0])}
		err := parseSettings(parts[1:], map[string]any{
			"fleet": &c.Fleet, "cert": &c.CertFile, "key": &c.KeyFile, "ca": &c.CAFile, "namespace": &c.Namespace, "region": &c.Region,
		})
		*clusters = append(*clusters, c)
		return err
	})
	return clusters
}

func matchmakerLimitFlags(in *invocation, cfg *matchmaker.Config) {
	flags, limits := in.flags, &cfg.Limits
	flags.DurationVar(&cfg.Interval, "interval", 250*time.Millisecond, "the `TIME` between passes over the queues")
	flags.DurationVar(&cfg.ClientTimeout, "client-timeout", 20*time.Second, "the `TIME` for which a silent client keeps its ticket and lobby")
	flags.DurationVar(&cfg.ServerTimeout, "server-timeout", 10*time.Second, "the `TIME` for which a silent game server gets matches")
	flags.DurationVar(&cfg.StartTimeout, "start-timeout", 10*time.Second, "the `TIME` that a game server has to accept a match")
	flags.Float64Var(&limits.PlayerRate, "player-rate", 10, "`N` requests a second for each player")
	flags.Float64Var(&limits.AddressRate, "address-rate", 20, "`N` requests a second without a login, for each address")
	flags.Float64Var(&limits.GuestRate, "guest-rate", 0.2, "`N` new guests a second for each address")
	flags.IntVar(&limits.Tickets, "max-tickets", 200_000, "the most tickets waiting")
	flags.IntVar(&limits.Lobbies, "max-lobbies", 50_000, "the most lobbies")
	flags.IntVar(&limits.Streams, "max-streams", 50_000, "the most event streams on this replica")
	flags.IntVar(&limits.Connections, "max-connections", 65_536, "the most HTTP connections on this replica; keep it above --max-streams")
}
