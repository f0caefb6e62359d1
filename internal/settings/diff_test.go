package settings_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestDiffShowsEachSettingThatDiffers(t *testing.T) {
	t.Parallel()
	preRun := func(text string) settings.Settings { return settings.Settings{PreRunCommand: &text} }
	weighted := func(weight int64) settings.Settings {
		return settings.Settings{NodeOverlays: overlay.Set{
			"edited": {Requirements: []overlay.Requirement{{Key: "a", Operator: "In", Values: []string{"b"}}}, Weight: &weight},
			"kept":   {Price: new("1")},
		}}
	}
	for name, test := range map[string]struct {
		before, after settings.Settings
		want          []settings.Change
	}{
		"nothing":            {weighted(1), weighted(1), nil},
		"only line ends":     {preRun("a\r\n"), preRun("a\n"), []settings.Change{{Setting: "preRunCommand"}}},
		"one line, and CRLF": {preRun("a\r\nb\r\n"), preRun("a\nc"), []settings.Change{{Setting: "preRunCommand", Diff: "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"}}},
		"false is not unset": {
			settings.Settings{}, settings.Settings{ManageCRDs: new(false)},
			[]settings.Change{{Setting: "manageCRDs", Diff: "@@ -0,0 +1 @@\n+false\n"}},
		},
		"an adoption, in words": {
			settings.Settings{},
			settings.Settings{Adopted: map[component.Name]*values.Adoption{component.NA: {
				Version: "1.5.0", Rules: []string{"a", "b"}, CRDOwner: "kube-system/karpenter-crd",
				Record: values.Record{values.Region: "us-west-2", values.ClusterName: "prod", values.Identity: ""},
			}}},
			[]settings.Change{{Setting: "adopted", Diff: "@@ -0,0 +1,4 @@\n+Node Autoscaler: adopted at chart version 1.5.0\n" +
				"+  profile rules that it keeps: a, b\n+  CRDs left to kube-system/karpenter-crd\n" +
				"+  the record then: clusterName=prod, region=us-west-2\n"}},
		},
		"an overlay, whole and alone": {weighted(1), weighted(2), []settings.Change{{
			Setting: "nodeOverlays",
			Diff:    "@@ -1,7 +1,7 @@\n edited:\n   requirements:\n   - key: a\n     operator: In\n     values:\n     - b\n-  weight: 1\n+  weight: 2\n",
		}}},
	} {
		require.Equal(t, test.want, settings.Diff(test.before, test.after), name)
	}
}
