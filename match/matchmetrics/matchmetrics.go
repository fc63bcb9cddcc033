// Package matchmetrics shows a matchmaker's figures to Prometheus. Only a
// program that imports it links the Prometheus client.
package matchmetrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/match/matchmaker"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("tickwire_match_"+name, help, labels, nil)
}

var (
	tickets  = describe("tickets", "Tickets waiting, over all replicas.", "mode")
	lobbies  = describe("lobbies", "Lobbies, over all replicas.")
	matches  = describe("active_matches", "Matches starting or being played, over all replicas.")
	servers  = describe("servers", "Game servers that are alive, over all replicas.")
	streams  = describe("streams", "Event streams open on this replica.")
	events   = describe("events_total", "What this replica has done.", "event")
	refusals = describe("refusals_total", "Requests that this replica has refused.", "code")
	evicted  = describe("http_connections_evicted_total", "HTTP connections closed to make room for newer ones.")
	stalled  = describe("http_answers_stalled_total", "HTTP answers that a client did not read in time.")
	waits    = describe("wait_seconds", "How long tickets waited for a match.")
	passes   = describe("pass_seconds", "How long passes over the queues took.")
)

type collector struct{ service *matchmaker.Service }

// Collector reads the service at each scrape. Give it to metrics.Handler, or to
// a registry of your own. No label names a player.
func Collector(service *matchmaker.Service) prometheus.Collector { return collector{service} }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{tickets, lobbies, matches, servers, streams, events, refusals, evicted, stalled, waits, passes} {
		out <- d
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	stats := c.service.Stats()
	for mode, n := range stats.Tickets {
		out <- prometheus.MustNewConstMetric(tickets, prometheus.GaugeValue, float64(n), mode)
	}
	for d, n := range map[*prometheus.Desc]int{lobbies: stats.Lobbies, matches: stats.Matches, servers: stats.Servers, streams: stats.Streams} {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n))
	}
	for event, n := range stats.Events {
		out <- prometheus.MustNewConstMetric(events, prometheus.CounterValue, float64(n), event)
	}
	for code, n := range stats.Refusals {
		out <- prometheus.MustNewConstMetric(refusals, prometheus.CounterValue, float64(n), string(code))
	}
	out <- prometheus.MustNewConstMetric(evicted, prometheus.CounterValue, float64(stats.Evicted))
	out <- prometheus.MustNewConstMetric(stalled, prometheus.CounterValue, float64(stats.Stalled))
	for d, h := range map[*prometheus.Desc]matchmaker.Histogram{waits: stats.Waits, passes: stats.Passes} {
		out <- prometheus.MustNewConstHistogram(d, h.Count, h.Sum, h.AtMost)
	}
}
