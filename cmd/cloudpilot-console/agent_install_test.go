package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAgentRefusesBadInputAndItsLinesArePrinted(t *testing.T) {
	t.Parallel()
	u, _, id := connect(t)
	u.run(2, "agent --interval 500ms", "from 1s to 24h")
	u.with("CONSOLE_API_KEY=").run(2, "agent", "set CONSOLE_API_KEY")
	u.with("CLOUDPILOT_TIMEOUT=5m").run(2, "agent", "CLOUDPILOT_TIMEOUT must be")

	lines := u.run(0, "command install-agent prod --apply --image example.com/console:v1")

	for _, part := range []string{id, "image.repository=example.com/console,image.tag=v1", "--set apply=true"} {
		require.Contains(t, lines, part)
	}
}
