package app

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// metrics are open to anyone, so no label names a cluster or a person.
type metrics struct {
	gatherer prometheus.Gatherer
	requests *prometheus.HistogramVec
}

// newMetrics gathers those that query the database last, so that the pool's gauges do not show the scrape itself.
func newMetrics(inMemory, querying []prometheus.Collector) *metrics {
	first, last := prometheus.NewRegistry(), prometheus.NewRegistry()
	measured := &metrics{
		gatherer: prometheus.Gatherers{first, last},
		requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "console_http_request_duration_seconds", Help: "Time taken to answer a request.",
		}, []string{"method", "route", "status"}),
	}
	first.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	first.MustRegister(append(inMemory, measured.requests)...)
	last.MustRegister(querying...)
	return measured
}
