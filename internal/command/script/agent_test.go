package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
)

func TestImageNeedsATagOrADigest(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + sha256Of("a")
	for reference, want := range map[string]script.Image{
		"console:v1":                     {Repository: "console", Tag: "v1"},
		"example.com:5000/a/b:v1":        {Repository: "example.com:5000/a/b", Tag: "v1"},
		"example.com/a@" + digest:        {Repository: "example.com/a", Digest: digest},
		"example.com/a:v1@" + digest:     {Repository: "example.com/a", Tag: "v1", Digest: digest},
		"example.com:5000/a":             {},
		"a:v1,apply=true":                {},
		"a:v1\nCLOUDPILOT_AGENT\necho 1": {},
	} {
		image, err := script.ParseImage(reference)
		require.Equal(t, want, image, reference)
		require.Equal(t, want == script.Image{}, err != nil, reference)
	}
}

func TestAgentsLinesPassShellcheckWhateverTheClustersName(t *testing.T) {
	t.Parallel()
	text, err := script.AgentInstall{ClusterName: "it's\nCLOUDPILOT_AGENT\n"}.Render()
	require.NoError(t, err)
	_, steps, _ := strings.Cut(text, "\n")
	steps, rest, _ := strings.Cut(steps, "\nCLOUDPILOT_AGENT\n")
	require.Empty(t, rest)
	require.NotRegexp(t, newerThanBash3, steps)
	shellcheck(t, map[string]string{"agent": steps})
}
