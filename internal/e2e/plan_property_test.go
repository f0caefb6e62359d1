package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// valueChoices holds, for each top-level key, values that a round may give it.
var valueChoices = [][]string{
	{"replicas: 1", "replicas: 2"},
	{"logLevel: debug", "logLevel: error"},
	{"podLabels: {team: a}", "podLabels: {team: b, tier: c}"},
	{"podAnnotations: {note: one}", "additionalAnnotations: {owner: platform}"},
	{"nodeSelector: {example.com/pool: apps}", "tolerations: [{operator: Exists}]"},
	{"terminationGracePeriodSeconds: 5", "dnsConfig: {options: [{name: ndots, value: '2'}]}"},
	{"strategy: {type: Recreate, rollingUpdate: null}", "strategy: {rollingUpdate: {maxSurge: 0}}", "revisionHistoryLimit: 3"},
	{"podDisruptionBudget: null", "serviceAccount: {annotations: {role: some}}"},
	{
		"controller: {resources: {limits: {memory: 2Gi, cpu: 2000m}}}", "controller: {env: [{name: EXTRA, value: one}]}",
		"controller: {env: [{name: EXTRA, value: two}, {name: MORE, value: x}], metrics: {port: 9090}}",
	},
}

// handEdits are arguments of kubectl.
var handEdits = [][]string{
	{"scale", optimizerDeployment, "--replicas", "0"},
	{"set", "resources", optimizerDeployment, "--limits", "memory=4Gi"},
	{"set", "resources", optimizerDeployment, "--requests", "cpu=250m"},
	{"set", "env", optimizerDeployment, "LOG_LEVEL=warn"},
	{"set", "env", optimizerDeployment, "EXTRA=mine", "HOTFIX=on"},
	{"set", "env", optimizerDeployment, "BATCH_MAX_DURATION-"},
	{"set", "image", optimizerDeployment, "optimizer=example.com/patched:1"},
	{"label", "--overwrite", "serviceaccount/cloudpilot-aws-optimizer", "app.kubernetes.io/version=mine", "extra=yes"},
	{"patch", optimizerDeployment, "--patch", `{"spec": {"template": {"spec": {"nodeSelector": {"topology.kubernetes.io/region": "region-1"}}}}}`},
	{"patch", optimizerDeployment, "--patch", `{"spec": {"template": {"metadata": {"labels": {"team": "mine"}}}, "minReadySeconds": 0}}`},
	{"delete", "--ignore-not-found", "service/cloudpilot-aws-optimizer"},
}

func TestRunChangesExactlyWhatItsPlanShowed(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		const rounds = 4
		dice := rand.New(rand.NewPCG(12, uint64(helm[len(helm)-1])))
		s := newScene(t, setup{helm: helm})
		// The first round also goes through two minors, changes the CRDs, and drops values that the other Helm wrote.
		s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.7.0", "aws"), "0.17.0",
			"--set", "podLabels.old=x,controller.env[0].name=OLD,controller.env[0].value=x,controller.resources.limits.memory=3Gi")
		for range rounds {
			var values []string
			for _, choices := range valueChoices {
				if at := dice.IntN(2 * len(choices)); at < len(choices) {
					values = append(values, choices[at])
				}
			}
			for _, at := range dice.Perm(len(handEdits))[:dice.IntN(4)] {
				t.Log("kubectl", handEdits[at])
				s.tool("kubectl", handEdits[at]...)
			}
			given := "CLOUDPILOT_NA_HELM_VALUES=" + strings.Join(values, "\n")
			t.Log(given)

			before := s.objectsAsYAML()
			shown := hunksIn(s.run(upgrade, given, planOnly).succeeds().output)
			s.run(upgrade, given).succeeds()
			after := s.objectsAsYAML()

			titles := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(shown)))
			for _, title := range titles {
				// A new object is shown as the chart has it, without defaults.
				if before[title] == "" {
					require.True(t, len(shown[title]) > 0 && after[title] != "", "%s is new in the plan and in the cluster", title)
					continue
				}
				require.Equal(t, after[title], patched(t, before[title], shown[title]), title)
			}
		}
	})
}

// objectsAsYAML returns every object of the cluster but Helm's own records, under the title that a plan gives it.
func (s *scene) objectsAsYAML() map[string]string {
	s.tb.Helper()
	objects := map[string]string{}
	for key, text := range s.cluster.Snapshot(s.tb) {
		var content object
		require.NoError(s.tb, yaml.Unmarshal([]byte(text), &content))
		metadata := content["metadata"].(object)
		delete(metadata, "uid")
		delete(metadata, "creationTimestamp")
		title := fmt.Sprint(content["kind"], "/", metadata["name"])
		if in, has := metadata["namespace"]; has && in != namespace {
			title += fmt.Sprint(" in ", in)
		}
		encoded, err := yaml.Marshal(object{title: content})
		require.NoError(s.tb, err)
		if !strings.Contains(key, "/sh.helm.release.") {
			objects[title] = string(encoded)
		}
	}
	return objects
}

// hunk is a part of a unified diff, which begins at a line of the old text, from 1.
type hunk struct {
	start int
	lines []string
}

var hunkHeading = regexp.MustCompile(`^@@ -(\d+)\S* \S+ @@ (.*)\n`)

// hunksIn returns a plan's diff, by the title of each object.
func hunksIn(output string) map[string][]*hunk {
	hunks := map[string][]*hunk{}
	var current *hunk
	for line := range strings.Lines(output) {
		if heading := hunkHeading.FindStringSubmatch(line); heading != nil {
			current = &hunk{}
			current.start, _ = strconv.Atoi(heading[1])
			hunks[heading[2]] = append(hunks[heading[2]], current)
		} else if current != nil && strings.ContainsAny(line[:1], " +-") && !strings.HasPrefix(line, "    warning: ") {
			current.lines = append(current.lines, line)
		}
	}
	return hunks
}

func patched(t *testing.T, text string, hunks []*hunk) string {
	t.Helper()
	old, next, at := slices.Collect(strings.Lines(text)), []string{}, 0
	for _, each := range hunks {
		next, at = append(next, old[at:each.start-1]...), each.start-1
		for _, line := range each.lines {
			if line[0] != '+' {
				require.Equal(t, old[at], line[1:], "the plan's live side")
				at++
			}
			if line[0] != '-' {
				next = append(next, line[1:])
			}
		}
	}
	return strings.Join(append(next, old[at:]...), "")
}
