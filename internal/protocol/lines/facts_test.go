package lines

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChartVersionIsFoundAmongHyphens(t *testing.T) {
	t.Parallel()
	for chart, want := range map[string]string{
		"karpenter-1.2.3": "1.2.3", "aws-optimizer-v0.17.0": "v0.17.0", "my-2-chart-1.0.0": "1.0.0",
		"chart-1.0.0-rc.1": "1.0.0-rc.1", "chart-1.0.0-2.0.0": "1.0.0-2.0.0", "chart-1.0.0+build-5": "1.0.0+build-5", "a-b.c-1.2": "1.2",
	} {
		require.Equal(t, want, chartVersion(chart), chart)
	}
	for _, chart := range []string{"", "MISSING", "chart-", "chart-latest"} {
		require.Empty(t, chartVersion(chart), chart)
	}
}
