package fleet

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
)

// scrapeTimeout is how long a scrape may wait for a refresh, and then for the counts.
const scrapeTimeout = 500 * time.Millisecond

var (
	clustersMetric  = prometheus.NewDesc("console_clusters", "Clusters that have a record.", nil, nil)
	attentionMetric = prometheus.NewDesc("console_clusters_needing_attention", "Clusters with any condition.", nil, nil)
	conditionMetric = prometheus.NewDesc(
		"console_clusters_by_condition", "Clusters that have a condition.", []string{"condition"}, nil)
)

// Metrics count the clusters. Every replica gives the same numbers, and none while the database is away.
func (f *Fleet) Metrics() []prometheus.Collector { return []prometheus.Collector{&collector{fleet: f}} }

type collector struct {
	fleet *Fleet
	// Anyone may scrape, so concurrent scrapes share one read.
	reads singleflight.Group
}

func (c *collector) Describe(to chan<- *prometheus.Desc) {
	to <- clustersMetric
	to <- attentionMetric
	to <- conditionMetric
}

func (c *collector) Collect(to chan<- prometheus.Metric) {
	read, err, _ := c.reads.Do("", func() (any, error) { return c.count() })
	if err != nil {
		return
	}
	counts := read.(Counts)
	to <- prometheus.MustNewConstMetric(clustersMetric, prometheus.GaugeValue, float64(counts.Total))
	to <- prometheus.MustNewConstMetric(attentionMetric, prometheus.GaugeValue, float64(counts.Attention))
	for condition, clusters := range counts.Conditions {
		to <- prometheus.MustNewConstMetric(conditionMetric, prometheus.GaugeValue, float64(clusters), string(condition))
	}
}

func (c *collector) count() (Counts, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	// During a long refresh, numbers that are seconds old serve an alert better than a gap does.
	_ = c.fleet.Refresh(ctx)

	ctx, cancel = context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	return c.fleet.countStored(ctx, auth.Actor{}, Filter{})
}
