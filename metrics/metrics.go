// Package metrics shows a server's figures to Prometheus. Only a program that imports
// it links the Prometheus client.
//
// Every name starts with "tickwire_". No label names a player or a room, so the number
// of series stays fixed however many there are.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const namespace = "tickwire"

// Handler serves these collectors, and the process's CPU time, memory and open files.
// Mount it at /metrics. It panics if two collectors share a name.
func Handler(all ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	registry.MustRegister(all...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// sampler reports a collector's figures, each declared where it is read.
type sampler func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels)

// collector is a function that reports the same series at each scrape.
type collector func(sampler)

func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c collector) Collect(out chan<- prometheus.Metric) {
	c(func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(namespace+"_"+name, help, nil, labels), kind, value)
	})
}

func (s sampler) gauge(name, help string, value int, labels prometheus.Labels) {
	s(prometheus.GaugeValue, name, help, float64(value), labels)
}

func (s sampler) counter(name, help string, value uint64, labels prometheus.Labels) {
	s(prometheus.CounterValue, name+"_total", help, float64(value), labels)
}
