package run

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

type metrics struct{ started, finished *prometheus.CounterVec }

func newMetrics() metrics {
	m := metrics{
		started:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "console_runs_started_total", Help: "Runs that have started."}, []string{"kind"}),
		finished: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "console_runs_finished_total", Help: "Runs that have reported their end."}, []string{"kind", "status"}),
	}
	// Runs are rare, and an alert on increase() would miss the first of a series that did not start at zero.
	for _, kind := range append([]plan.Kind{plan.AutoApply}, plan.RunKinds...) {
		m.started.WithLabelValues(string(kind))
		for _, status := range []Status{Succeeded, Failed, Planned} {
			m.finished.WithLabelValues(string(kind), string(status))
		}
	}
	return m
}

// Metrics count the runs that reported to this replica.
func (s *Service) Metrics() []prometheus.Collector {
	return []prometheus.Collector{s.metrics.started, s.metrics.finished}
}
