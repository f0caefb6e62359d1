package preview

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

type metrics struct {
	checks   *prometheus.HistogramVec
	findings *prometheus.CounterVec
}

func newMetrics() metrics {
	return metrics{
		checks: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "console_check_duration_seconds", Help: "Time taken to check settings, once it was their turn.",
		}, []string{"outcome"}),
		findings: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "console_check_findings_total", Help: "Findings that checks have made."}, []string{"code"}),
	}
}

// Metrics describe this replica's checks.
func (c *Checker) Metrics() []prometheus.Collector {
	waiting := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "console_checks_waiting", Help: "Checks of drafts that wait for their turn."},
		func() float64 { return float64(c.limiter.waiting.Load()) })
	return []prometheus.Collector{c.metrics.checks, c.metrics.findings, waiting}
}

func (m metrics) checked(began time.Time, findings []check.Finding) {
	outcome := "passed"
	if slices.ContainsFunc(findings, check.Finding.IsError) {
		outcome = "failed"
	}
	m.checks.WithLabelValues(outcome).Observe(time.Since(began).Seconds())
	for _, finding := range findings {
		m.findings.WithLabelValues(string(finding.Code)).Inc()
	}
}
