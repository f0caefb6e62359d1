package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const systemPool = "/placement?label=pool%3Dsystem&taint=dedicated%3Dtrue%3ANoSchedule"

func TestPlacementKeepsTheSavedValuesAndSavesOnce(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.reportNodes(id)
	own := "POOL=apps\r\nexport CLOUDPILOT_NA_HELM_VALUES=\"\r\nfullnameOverride: ours\r\nnodeSelector: {pool: $POOL} # Ours.\r\n" +
		"tolerations:\r\n  - {key: CriticalAddonsOnly, operator: Exists}\r\n  - {key: $POOL}\r\n\"\r\n"
	v.Save(id, object{"preRunCommand": own})

	page := v.get(path+systemPool).expect(200, "with this change",
		"Pre Run sets the Node Autoscaler's nodeSelector.pool, tolerations")
	for range 2 {
		page.submit("NoSchedule").expect(200, "Saved.", "Nothing more to save")
	}
	stored := v.stored(path)
	require.EqualValues(t, 2, stored["revision"])
	require.Equal(t, page.copyable("snippet"), stored["preRunCommand"])
	require.Equal(t, page.copyable("snippet-waValues"), stored["waValues"])
	require.NotContains(t, stored, "naValues")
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
	page := v.get(path+systemPool+"&in=pre-run").expect(200,
		"Node Autoscaler's values were not merged", "comes from a command or a file")
	require.NotRegexp(t, "do not reach[^.]*optimizer", page.text())
	require.Contains(t, page.copyable("unmerged-na"), "pool: system")
	require.NotContains(t, page.copyable("unmerged-na"), "export")
	require.True(t, strings.HasPrefix(page.copyable("snippet"), fromFile+"export CLOUDPILOT_WA_HELM_VALUES="))
	require.Equal(t, 1, strings.Count(page.copyable("snippet"), "CLOUDPILOT_NA_HELM_VALUES"))
}

func TestPlacementWritesTheSameValuesInEitherPlace(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	for _, provider := range []string{"aws", "azure"} {
		id := v.AddCluster(provider, "placed")
		path := "/clusters/" + id
		v.reportNodes(id)
		v.Save(id, object{"naValues": "fullnameOverride: ours\r\nnodeSelector: {pool: apps}\r\ntolerations+: [{key: a}]\r\n"})
		effective := func(draft object) any {
			result := apptest.Data[api.Check](v.Call("POST", path+"/setting/check", draft))
			return []any{result.Values.Na.Effective, result.Values.Wa.Effective}
		}
		inPreRun := effective(object{"preRunCommand": v.get(path + systemPool + "&in=pre-run").copyable("snippet")})
		v.get(path+systemPool).submit("NoSchedule").expect(200, "Saved.", "Nothing more to save")
		require.NotContains(t, v.stored(path), "preRunCommand")
		require.Equal(t, inPreRun, effective(object{}), provider)
	}
}

func TestPlacementCopiesNoReferenceIntoPreRun(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.reportNodes(id)
	v.Save(id, object{"naValues": "tolerations+:\n- key: ${env:TEAM}\n"})
	page := v.get(path+systemPool+"&in=pre-run").expect(200, "cannot repeat its references")
	require.NotContains(t, page.copyable("snippet"), "CLOUDPILOT_NA_HELM_VALUES")
}
