package spelling_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

func TestNearest(t *testing.T) {
	t.Parallel()
	known := []string{"tag", "env", "enable", "enabled", "nodeSelector"}
	for written, meant := range map[string]string{
		"tga": "tag", "tags": "tag", "Enabled": "enabled", "node_selector": "nodeSelector", "nodSelctor": "nodeSelector",
		"": "", "top": "", "selector": "", strings.Repeat("a", 1000): "",
	} {
		require.Equal(t, meant, spelling.Nearest(written, known), written)
	}
}
