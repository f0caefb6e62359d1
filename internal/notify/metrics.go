package notify

import "github.com/prometheus/client_golang/prometheus"

type metrics struct{ attempts, finished *prometheus.CounterVec }

func newMetrics() metrics {
	m := metrics{
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "console_webhook_attempts_total", Help: "Requests to the receivers of webhooks.",
		}, []string{"status"}),
		finished: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "console_webhook_deliveries_total", Help: "Deliveries that were made or given up.",
		}, []string{"type", "status"}),
	}
	// An alert on increase() would miss the first of a series that did not start at zero.
	for _, status := range []Status{Delivered, Failed} {
		m.attempts.WithLabelValues(string(status))
		for _, each := range append([]Type{Test}, Types...) {
			m.finished.WithLabelValues(string(each), string(status))
		}
	}
	return m
}

// count takes a delivery that has just had an attempt.
func (m metrics) count(delivery Delivery) {
	outcome := Failed
	if delivery.Status == Delivered {
		outcome = Delivered
	}
	m.attempts.WithLabelValues(string(outcome)).Inc()
	if delivery.Status != Pending {
		m.finished.WithLabelValues(string(delivery.Type), string(delivery.Status)).Inc()
	}
}

// Metrics count what this replica has sent.
func (w *Worker) Metrics() []prometheus.Collector {
	return []prometheus.Collector{w.metrics.attempts, w.metrics.finished}
}
