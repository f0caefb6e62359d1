package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestAReportSaysWhatItSumsUpAndKeepsKeysAsText(t *testing.T) {
	t.Parallel()
	names := strings.Fields("a b c d e f g h i")
	require.Equal(t,
		"na key\uFFFD[2J: unset -> \"<a>\\n\"\n"+
			"  in 300 clusters: a, b, c, d, e, f, g, h and 292 more (as in the first; the others differ)\n"+
			"wa list: gains [1], loses [2]\n  in 1 cluster: a\n",
		valueChangeLines([]api.ValueChange{
			{Component: "na", Path: "key\x1b[2J", After: "<a>\n", Varies: new(true), Clusters: names, ClusterCount: 300},
			{
				Component: "wa", Path: "list", Added: &[]any{1}, Removed: &[]any{2}, Varies: new(true),
				Clusters: names[:1], ClusterCount: 1,
			},
		}))
	require.Equal(t, "<set base waValues>:1:1: error: Two\uFFFDlines. [code]\n",
		groupedFindingLines([]api.ClusterFinding{
			{Code: "code", Severity: "error", Message: "Two\nlines.", Set: new("base"), Field: new("waValues")},
		}, nil))
}
