//go:build !js

package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/matchmetrics"
	"github.com/tickwire/tickwire/metrics"
)

func serveMatchmaker(ctx context.Context, service *matchmaker.Service, web listen.HTTPConfig, listener net.Listener) error {
	mux, cut := http.NewServeMux(), new(listen.HTTPCounters)
	mux.Handle("/", service)
	mux.Handle("GET /metrics", metrics.Handler(matchmetrics.Collector(service),
		counterMetric("http_connections_evicted", "HTTP connections closed to make room for newer ones.", &cut.Evicted),
		counterMetric("http_answers_stalled", "HTTP answers that a client did not read in time.", &cut.Stalled),
	))
	web.Handler, web.Counters = mux, cut
	server := listen.HTTP(web)
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		service.Run(ctx)
		parting, stop := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer stop()
		if server.Shutdown(parting) != nil {
			_ = server.Close()
		}
	})
	web.Log.Info("listening", "addr", listener.Addr().String())
	var err error
	if server.TLSConfig != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func counterMetric(name, help string, count *atomic.Uint64) prometheus.Collector {
	options := prometheus.CounterOpts{Namespace: "tickwire", Name: name + "_total", Help: help}
	return prometheus.NewCounterFunc(options, func() float64 { return float64(count.Load()) })
}
