package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const systemPool = "/placement?label=pool%3Dsystem&taint=dedicated%3Dtrue%3ANoSchedule"

func TestPlacementKeepsTheSavedValuesAndSavesOnce(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.reportNodes(id)
	own := "POOL=apps\r\nexport CLOUDPILOT_NA_HELM_VALUES=\"\r\nfullnameOverride: ours\r\nnodeSelector: {pool: $POOL} # Ours.\r\n" +
		"tolerations:\r\n  - {key: CriticalAddonsOnly, operator: Exists}\r\n  - {key: $POOL}\r\n\"\r\n"
	v.Save(id, object{"preRunCommand": own})

	page := v.get(path+systemPool).expect(200, "with this change")
	for range 2 {
		page.submit("NoSchedule").expect(200, "Saved.", "Nothing more to save")
	}
	stored := v.stored(path)
	require.EqualValues(t, 2, stored["revision"])
	require.Equal(t, page.copyable("snippet"), stored["preRunCommand"])
	require.Contains(t, stored["preRunCommand"], strings.Join([]string{
		"fullnameOverride: ours", "nodeSelector: {pool: system} # Ours.", "tolerations:", "  - {key: CriticalAddonsOnly, operator: Exists}",
		"  - {key: $POOL}", "  - effect: NoSchedule", "    key: dedicated", "    operator: Equal", `    value: \"true\"`, `"`,
	}, "\n"))
}

func TestPlacementSaysWhatItCannotMerge(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.reportNodes(id)
	const fromFile = "export CLOUDPILOT_NA_HELM_VALUES=\"$(cat na.yaml)\"\n"
	v.Save(id, object{"preRunCommand": fromFile})
	page := v.get(path+systemPool).expect(200, "Node Autoscaler's values were not merged", "comes from a command or a file")
	require.NotRegexp(t, "do not reach[^.]*optimizer", page.text())
	require.Contains(t, page.copyable("unmerged-na"), "pool: system")
	require.NotContains(t, page.copyable("unmerged-na"), "export")
	require.True(t, strings.HasPrefix(page.copyable("snippet"), fromFile+"export CLOUDPILOT_WA_HELM_VALUES="))
	require.Equal(t, 1, strings.Count(page.copyable("snippet"), "CLOUDPILOT_NA_HELM_VALUES"))
}
