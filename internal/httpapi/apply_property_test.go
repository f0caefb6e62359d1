package httpapi_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// choices holds the values that each field of a body may get.
type choices map[string][]any

// draw gives about two in three of the fields a value.
func (c choices) draw(random *rand.Rand) object {
	body := object{}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if random.IntN(3) > 0 {
			body[name] = c[name][random.IntN(len(c[name]))]
		}
	}
	return body
}

var (
	switches   = []any{true, false}
	shellTexts = []any{"", "\n", "\uFEFF", "echo 'é 100%s'", "\uFEFFecho a\r\n\ttrue  \r\n\r\n", "true\r\necho b\n"}
	// The last has an error, and is forced.
	valueTexts = []any{
		"", "# none", "\uFEFFpodAnnotations:\r\n  a: b\r\n", "podAnnotations: {a: '1.10'}\n\n", "a: 1\na: 2\n",
	}
	oddWords = []any{"true", "1.10", "012", "null", "no", "0x1F", "1e3", "2026-01-02", "1_0"}
	oddNames = []string{
		"prod", "Prod", "prod", "..", "CON", "a b: #c", "東京 🚀", "~", "!a", "'\"", "- a", "*", "<<", "=", "012",
	}

	recordChoices = choices{
		"identity": {"arn:aws:iam::012345678901:role/a", "null"}, "providerClusterID": oddWords,
		"clusterLocation": {"region-1", "1.0"},
		"helmReleases": {
			object{"wa": object{"name": "123"}}, object{"wa": object{"name": "on", "namespace": "cloudpilot"}},
		},
	}
	labelChoices   = choices{"env": oddWords, "true": {"", "y"}, "1.10": oddWords, "example.com/null": {"a"}}
	settingChoices = choices{
		"preRunCommand": shellTexts, "postRunCommand": shellTexts, "naValues": valueTexts, "waValues": valueTexts,
		"enableNodeAgent": switches, "autoUpgrade": switches, "upgradeOnChange": switches, "manageCRDs": switches,
		"storageClass": {"", "1.10", "null", "no"}, "imageSource": {"", "10.0.0.1:50"}, "channel": {"", "stable"},
		"targetRelease": {""}, "onDrift": {"", "stop"}, "discount": {0, 0.1234567890123456, 1e21, -1e-7},
		"enableNodeRepair": switches, "enableDiskMonitor": switches, "enableNodePoolDecommission": switches,
		"enableWorkloadMinNonSpot": switches, "maintenanceEnabled": switches, "autoApply": switches,
	}
	autoscalerChoices = choices{
		"scaleDownDisabled": switches, "scaleDownDelayAfterAdd": {"0", "1h30m"}, "expander": {"random"},
		"scaleDownUtilizationThreshold": {0.5, 1e-9}, "expendablePodsPriorityCutoff": {0, -2147483648},
		"maxGracefulTerminationSec": {0, 4294967295},
	}
	overlayChoices = choices{
		"priceAdjustment": {"+1", "-10%"}, "weight": {1, 10},
		"capacity": {object{}, object{"example.com/a": 9007199254740993, "example.com/b": "1e3", "example.com/c": "2"}},
	}
	setChoices = choices{
		"selector": {"", "!canary", " env in (true, 1.10) ", "true", "env=012"}, "priority": {0, -5, 10},
		"naValues": valueTexts[:4], "waValues": valueTexts[:4],
	}
)

func fillAtRandom(c *apptest.Console, random *rand.Rand) {
	for _, name := range []string{"base", "con", "1.10"} {
		c.Call("PUT", "/value-sets/"+name+"?force=true", setChoices.draw(random)).Expect(200)
	}
	for i, name := range oddNames {
		record := recordChoices.draw(random)
		record["clusterName"], record["cloudProvider"], record["labels"] = name, "universal", labelChoices.draw(random)
		record["region"], record["accountID"] = oddWords[i%len(oddWords)], "012345678901"
		if i < 3 {
			record["cloudProvider"] = "aws"
		}
		path := "/clusters/" + apptest.Data[api.Cluster](c.Call("POST", "/clusters?force=true", record)).ClusterID
		c.Call("POST", path+"/setting?force=true", settingChoices.draw(random)).Expect(200)
		c.Call("PATCH", path+"/autoscaler-config", autoscalerChoices.draw(random)).Expect(200)
		for n := 0; i < 3 && n <= i; n++ {
			spec := overlayChoices.draw(random)
			spec["requirements"] = []object{{"key": "a", "operator": "In", "values": append(oddWords, "")}}[:n%2]
			c.Call("PUT", fmt.Sprintf("%s/node-overlays/%d", path, n), object{"spec": spec}).Expect(200)
		}
	}
}

func TestWhateverIsStoredSurvivesExportAndApply(t *testing.T) {
	t.Parallel()
	c, other := start(t), start(t)
	require.Empty(t, actionsOf(applyFiles(c, "", exportedFiles(c), true)), "an empty console")
	fillAtRandom(c, rand.New(rand.NewPCG(1, 15)))
	files, before := exportedFiles(c), fleetRows(t, c)
	require.Equal(t, len(oddNames), get[api.Export](c, "/export").Clusters)

	unix, windows := fleetFiles{}, fleetFiles{}
	for name, text := range files {
		require.Regexp(t, `^[a-z-]+/[a-z0-9_][a-z0-9._@-]*/[a-z.-]+$`, name)
		unix[name] = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
		windows[name] = "\uFEFF" + strings.ReplaceAll(unix[name], "\n", "\r\n")
	}
	for _, form := range []fleetFiles{files, unix, windows} {
		require.Empty(t, actionsOf(applyFiles(c, "", form, true)))
	}
	require.Equal(t, before, fleetRows(t, c))
	require.Equal(t, files, exportedFiles(c))

	applyFiles(other, "?force=true", windows, false).Expect(200)
	require.Empty(t, actionsOf(applyFiles(other, "", files, true)))
	require.Equal(t, unix, exportedFiles(other))
}
