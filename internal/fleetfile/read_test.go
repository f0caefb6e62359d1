package fleetfile

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

const (
	record   = "clusterName: prod\ncloudProvider: aws\nregion: us-west-2\naccountID: 012345678901\n"
	manifest = "kind: NodeOverlay\nmetadata:\n  name: spot\nspec:\n  requirements:\n  - {key: a, operator: Exists}\n"

	recordPath   = "clusters/a/cluster.yaml"
	settingsPath = "clusters/a/settings.yaml"
	overlaysPath = "clusters/a/node-overlays.yaml"
	setPath      = "value-sets/a/set.yaml"
)

func read(files Files) (Fleet, []Finding) {
	all := Files{recordPath: record}
	maps.Copy(all, files)
	return Read(all, catalog.Catalog{})
}

func TestWhatWasTypedIsKept(t *testing.T) {
	fleet, findings := read(Files{
		recordPath: record + "identity: ~\nlabels:\n" +
			"  true: true\n  v: 1.10\n  n: null\n  o: 0x1F\n  no: &a no\n  b: *a\n  e:\n",
		settingsPath: "storageClass: 1.10\nimageSource: ''\nchannel:\nautoUpgrade: False\n",
		setPath:      "name: 007\nselector: '!canary'\npriority: 010\n",
	})
	require.Empty(t, findings)
	found := fleet.Clusters[0]
	require.Equal(t, "012345678901", found.Record.AccountID)
	require.Empty(t, found.Record.Identity)
	require.Equal(t, label.Set{"true": "true", "v": "1.10", "n": "null", "o": "0x1F", "no": "no", "b": "no", "e": ""},
		found.Record.Labels)
	require.Equal(t, new("1.10"), found.Settings.StorageClass)
	require.Equal(t, new(""), found.Settings.ImageSource)
	require.Nil(t, found.Settings.Channel)
	require.Equal(t, new(false), found.Settings.AutoUpgrade)
	require.Equal(t, "007", fleet.Sets[0].Name)
	require.EqualValues(t, 10, fleet.Sets[0].Priority)
}

func TestASwitchMeansWhatItSaysOrIsRefused(t *testing.T) {
	for text, want := range map[string]*bool{
		`yes`: new(true), `"yes"`: new(true), `On`: new(true), `no`: new(false), `"no"`: new(false), `'off'`: new(false),
		`"true"`: nil, `"false"`: nil, `""`: nil, `1`: nil, `0`: nil,
	} {
		fleet, findings := read(Files{settingsPath: "autoUpgrade: " + text + "\n"})
		if want == nil {
			require.Len(t, findings, 1, text)
			require.Contains(t, findings[0].Message, "true or false", text)
			continue
		}
		require.Empty(t, findings, text)
		require.Equal(t, want, fleet.Clusters[0].Settings.AutoUpgrade, text)
	}
}

func TestEveryMistakeHasItsPlace(t *testing.T) {
	for name, test := range map[string]struct {
		files Files
		// want has a pattern for each finding, which follows the folder.
		want []string
	}{
		"keys": {Files{recordPath: record + "lables: {}\nregion: x\nchannel: stable\ncolour: red\n"}, []string{
			"cluster.yaml:5:1 .*Did you mean labels", "cluster.yaml:6:1 .*duplicate key region.*line 3",
			"cluster.yaml:7:1 .*Move it to settings.yaml", "cluster.yaml:8:1 .*keys here are clusterName",
		}},
		"a misspelt key is not also missing": {Files{recordPath: strings.Replace(record, "region", "Region", 1)},
			[]string{"cluster.yaml:3:1 .*Did you mean region"}},
		"fields": {Files{
			recordPath: "clusterName: [a]\ncloudProvider: gcp\nregion: us west\nidentity: a b\n",
		}, []string{
			"cluster.yaml:0:0 accountID is needed", "cluster.yaml:0:0 projectID is needed",
			"cluster.yaml:1:14 clusterName must be one piece", "cluster.yaml:3:9 .*region must",
			"cluster.yaml:4:11 identity",
		}},
		"provider": {Files{recordPath: strings.Replace(record, "aws", "AWS", 1)},
			[]string{"cluster.yaml:2:16 cloudProvider"}},
		"releases": {Files{recordPath: record + "helmReleases:\n  na: {name: Big, namspace: a}\n"},
			[]string{"cluster.yaml:6:3 The name", "cluster.yaml:6:19 .*Did you mean namespace"}},
		"labels": {Files{recordPath: record + "labels:\n  a b: c\n  env: pr od\n  x: [1]\n"},
			[]string{"cluster.yaml:6:3 ", "cluster.yaml:7:8 ", "cluster.yaml:8:6 labels.x must"}},
		"settings": {Files{settingsPath: "autoUpgrade: maybe\nstorageClass: GP 3\ntargetRelease: 1.10\n" +
			"discount: .nan\npreRunCommand: x\nautoscalerConfig:\n  expander: price\n" +
			"  maxGracefulTerminationSec: 1.5\nadopted: {}\n"}, []string{
			"settings.yaml:1:14 .*true or false", "settings.yaml:2:15 storageClass", "settings.yaml:3:16 targetRelease",
			"settings.yaml:4:11 .*a number", "settings.yaml:5:1 .*pre-run.sh", "settings.yaml:7:13 On aws, expander",
			"settings.yaml:8:30 .*whole number", "settings.yaml:9:1 .*cluster.yaml",
		}},
		"syntax": {Files{settingsPath: "channel: stable\nautoscalerConfig:\n\texpander: random\n"},
			[]string{"settings.yaml:3:1 .*tab"}},
		"no-break space": {Files{settingsPath: "channel:\u00a0stable\nonDrift: stop\n"},
			[]string{"settings.yaml:1:9 .*no-break"}},
		"not a mapping": {Files{settingsPath: "channel=stable\n"},
			[]string{"settings.yaml:1:1 This file must be keys"}},
		"two documents": {Files{settingsPath: "channel: stable\n---\nonDrift: stop\n"},
			[]string{"settings.yaml:3:1 A second"}},
		"too large": {Files{settingsPath: strings.Repeat("#", maxDocumentBytes+1)},
			[]string{"settings.yaml:0:0 .*64 KiB"}},
		"cluster twice": {Files{"clusters/b/cluster.yaml": record},
			[]string{"b/cluster.yaml:1:14 .*same cluster as in " + recordPath}},
		"set twice": {Files{setPath: "name: a\nselector: a\n", "value-sets/b/set.yaml": "name: a\nselector: b\n"},
			[]string{"b/set.yaml:1:7 .*same value set"}},
		"set": {Files{setPath: "name: A b\nselector: env in (a\npriority: high\n"},
			[]string{"set.yaml:1:7 ", "set.yaml:2:11 ", "set.yaml:3:11 .*whole number"}},
		"no selector":         {Files{setPath: "name: a\nselector:\n"}, []string{"set.yaml:2:10 selector is needed"}},
		"a selector as a tag": {Files{setPath: "name: a\nselector: !canary\n"}, []string{"set.yaml:2:11 .*in quotes"}},
		"a lone tag":          {Files{setPath: "name: a\nselector: ! canary\n"}, []string{"set.yaml:2:11 .*in quotes"}},
		"overlays": {Files{overlaysPath: manifest + "---\n" + manifest + "---\nkind: Pod\n"},
			[]string{"node-overlays.yaml:8:1 .*line 1 is named", "node-overlays.yaml:15:7 .*kind NodeOverlay"}},
		"overlay fields": {Files{overlaysPath: strings.Join([]string{
			manifest + "  wieght: 3\n", manifest + "  priceAdjustment: +10\n",
			manifest + "  - {key: values, values: [a, 1]}\n", manifest + "  - {key: b, values: {a: b}}\n",
			manifest + "  - {key: b, value: a}\n", manifest + "  - {values: [~]}\n",
			manifest + "weight: 3\n", manifest + "  requirements: []\n",
			"kind: List\nitems:\n- kind: NodeOverlay\n  metadata: {name: a}\n  spec: {weight: x}\n",
		}, "---\n")}, []string{
			":7:3 .*wieght", ":15:20 .*wrong type", ":23:31 .*wrong type", ":31:22 .*wrong type", ":39:14 .*unknown",
			":47:15 .*null", ":55:1 .*outside spec", ":63:3 .*duplicate", ":69:18 .*wrong type",
		}},
		"a top folder that hides something": {Files{
			"value_sets/a/set.yaml": "name: a\nselector: a\n", "value_sets/b/set.yaml": "name: b\nselector: a\n",
			"cluster/b/cluster.yaml": strings.Replace(record, "prod", "dev", 1),
		}, []string{"cluster/b/cluster.yaml:0:0 .*Move it to clusters", "a/set.yaml:0:0 .*Move it to value-sets"}},
		"a top folder that hides nothing": {Files{
			"value-tests/a/x.yaml": "", "cluster/a/cluster.yaml": "kind: Other\n", "clusters2/a/cluster.yaml": record,
		}, nil},
		"a top folder that is a file": {Files{"value-sets": "../sets"}, []string{"value-sets:0:0 .*directly under"}},
		"misnamed files": {Files{
			"clusters/a/Pre-Run.SH": "", "clusters/a/na-values.yml": "", "clusters/a/old/pre-run.sh": "",
			"clusters/a/pre-run.sh.txt": "", "clusters/a/pre_run.sh": "", "clusters/a/x.json": "",
			"clusters/b.yaml": "", "clusters/c/pre-run.sh": "",
		}, []string{
			"Pre-Run.SH:0:0 .*Name it pre-run.sh", "yml:0:0 .*Name it na-values.yaml",
			"old/pre-run.sh:0:0 .*directly under",
			"txt:0:0 .*Name it pre-run.sh", "pre_run.sh:0:0 .*Name it pre-run.sh", "x.json:0:0 .*may have cluster.yaml",
			"b.yaml:0:0 .*directly under", "c/pre-run.sh:0:0 .*no cluster.yaml",
		}},
		"other people's files": {Files{
			"README.md": "", "ci/x.yaml": "", "clusters/README": "", "clusters/a/why.md": "",
			"clusters/a/.DS_Store": "",
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			_, findings := read(test.files)
			require.Len(t, findings, len(test.want), "%+v", findings)
			for i, each := range findings {
				require.Regexp(t, test.want[i],
					fmt.Sprintf("%s:%d:%d %s", each.File, each.Line, each.Column, each.Message))
			}
			windows := Files{}
			for file, text := range test.files {
				windows[file] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			_, again := read(windows)
			require.Equal(t, findings, again, "with CRLF and a BOM")
		})
	}
}

func TestAFindingAboutAnOverlayIsLocatedByItsPath(t *testing.T) {
	fleet, _ := read(Files{overlaysPath: "---\n" + manifest})
	for path, want := range map[string][2]int{"spec.requirements[0].operator": {7, 24}, "spec.price": {6, 3}} {
		found := fleet.Clusters[0].LocateOverlay(check.Finding{Message: "NodeOverlay spot: is wrong", Path: path})
		require.Equal(t, want, [2]int{found.Line, found.Column}, path)
		require.Equal(t, overlaysPath, found.File)
	}
}

func TestAnOverlayMayBeLongerAsYAMLThanItsLimit(t *testing.T) {
	const value = "    - a\n"
	values := strings.Repeat(value, overlay.MaxBytes/len(value)+1)
	fleet, findings := read(Files{overlaysPath: manifest + "  - key: b\n    operator: In\n    values:\n" + values})
	require.Empty(t, findings)
	require.Len(t, fleet.Clusters[0].Settings.NodeOverlays["spot"].Requirements, 2)
}
