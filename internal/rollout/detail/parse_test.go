package detail_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
)

func TestASoakTimeIsShownAsItIsTyped(t *testing.T) {
	t.Parallel()
	for typed, shown := range map[string]string{
		"": "0s", "10s": "10s", "90s": "1m30s", "10m": "10m", "1h 30m": "1h30m",
		"10h": "10h", "1h0m5s": "1h5s", "20ms": "20ms",
	} {
		stage, err := detail.ParseStage(1, "", typed)
		require.NoError(t, err)
		require.Equal(t, shown, detail.SoakText(stage.Soak))
	}
}
