package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

func TestRepairsCountAnewOnceAComponentHasStayedRight(t *testing.T) {
	drift := []plan.Drift{{Object: "Deployment/a", Path: "spec.replicas"}}
	spent := plan.Repairs{}.Next(now).Next(now).Next(now)
	require.False(t, spent.Seen(nil, now.Add(time.Minute)).Due(drift))
	require.False(t, spent.Seen(drift, now.Add(2*time.Hour)).Due(drift))
	require.True(t, spent.Seen(nil, now.Add(2*time.Hour)).Due(drift))

	left := plan.Repairs{Left: drift}
	require.False(t, left.Seen(drift, now).Due(drift))
	require.True(t, left.Seen(nil, now).Due(drift), "it went, and is a new edit when it comes again")
}
