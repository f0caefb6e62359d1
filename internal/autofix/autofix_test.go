package autofix_test

import (
	"io/fs"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

var record = values.Record{values.CloudProvider: "aws", values.ClusterName: "demo", values.Region: "region-1", values.AccountID: "012345678901"}

var targets = sync.OnceValues(func() (map[component.Name]check.Target, error) {
	folder, _ := fs.Sub(templates.Profiles, "profiles")
	profiles, err := values.ReadProfiles(folder)
	if err != nil {
		return nil, err
	}
	releases, err := samples.Releases()
	if err != nil {
		return nil, err
	}
	found := map[component.Name]check.Target{}
	for _, comp := range values.AWS.Components() {
		slot := values.AWS.Slot(comp)
		chart, err := helmchart.Load(releases[len(releases)-1].Charts[string(slot)].Archive)
		if err != nil {
			return nil, err
		}
		found[comp] = check.Target{Release: comp.Spec().DefaultRelease, Step: check.Step{
			Chart:   check.Chart{Chart: chart, Recipe: profiles[values.DefaultProfile].Recipe(slot, chart.Defaults)},
			Install: values.Install{Record: record},
		}}
	}
	return found, nil
})

// suggestions returns the findings that have one, on an AWS cluster with the newest samples.
func suggestions(t *testing.T, preRun string) []check.Finding {
	t.Helper()
	return suggestionsFor(t, check.Draft{PreRun: preRun})
}

func suggestionsFor(t *testing.T, draft check.Draft) []check.Finding {
	t.Helper()
	charts, err := targets()
	require.NoError(t, err)
	draft.Record, draft.Targets = record, charts
	findings := check.Settings(t.Context(), draft).Findings
	return slices.DeleteFunc(findings, func(finding check.Finding) bool { return finding.Suggestion == "" })
}

const exportNA, exportWA = "export CLOUDPILOT_NA_HELM_VALUES=", "export CLOUDPILOT_WA_HELM_VALUES="

func na(lines ...string) string { return exportNA + "'\n" + strings.Join(lines, "\n") + "\n'\n" }
func wa(lines ...string) string { return exportWA + "'\n" + strings.Join(lines, "\n") + "\n'\n" }

func TestFixKeepsCommentsAndLayout(t *testing.T) {
	t.Parallel()
	const noFix = ""
	for name, test := range map[string]struct{ before, after string }{
		"rename":     {na("# Two.", "replcas:   2 # HA"), na("# Two.", "replicas:   2 # HA")},
		"quoted key": {na(`"replcas": 2`), na(`"replicas": 2`)},
		"wide text":  {"echo é; " + exportNA + "'replcas: 2'", "echo é; " + exportNA + "'replicas: 2'"},
		"up a level": {na("controller: # Ours.", "  replicas: 2"), na("# Ours.", "replicas: 2")},
		"up, out of a parent that stays": {
			na("controller:", "  # Two.", "  replicas: 2", "  env: []", "", "# End."),
			na("controller:", "  env: []", "# Two.", "replicas: 2", "", "# End."),
		},
		"down a level": {
			na("replicas: 2", "", "# Big.", "resources:", "    # More.", "    limits:", "", "        memory: 2Gi # Seen."),
			na("replicas: 2", "", "controller:", "  # Big.", "  resources:", "      # More.", "      limits:", "", "          memory: 2Gi # Seen."),
		},
		"into a parent that exists": {
			na("controller:", "    env: []", "replicas: 2", "resources: {limits: {memory: 2Gi}}"),
			na("controller:", "    env: []", "    resources: {limits: {memory: 2Gi}}", "replicas: 2"),
		},
		"quoted key that moves": {na("# Two.", `"controller":`, `  "replicas": 2`), na("# Two.", `"replicas": 2`)},
		"dots":                  {na("controller.env: [] # None."), na("controller:", "  env: [] # None.")},
		"list level with its key": {
			na("controller:", "  tolerations:", "  - key: a", "    operator: Exists", "  env: []"),
			na("controller:", "  env: []", "tolerations:", "- key: a", "  operator: Exists"),
		},
		"here-document": {
			exportNA + "$(cat <<'EOF'\n# It's two.\ncontroller:\n  replicas: 2\nEOF\n)\n", exportNA + "$(cat <<'EOF'\n# It's two.\nreplicas: 2\nEOF\n)\n",
		},
		"here-document with tabs": {
			exportNA + "$(cat <<-EOF\n\treplicas: 2\n\tresources:\n\t  limits: {memory: 2Gi}\n\tEOF\n)\n",
			exportNA + "$(cat <<-EOF\n\treplicas: 2\n\tcontroller:\n\t  resources:\n\t    limits: {memory: 2Gi}\n\tEOF\n)\n",
		},
		"double quotes that end in a variable": {"N=2\n" + exportNA + "\"\ncontroller:\n  replicas: $N\"", "N=2\n" + exportNA + "\"\nreplicas: $N\""},
		"text from another variable": {
			"OWN='controller:\n  replicas: 2'\n" + exportNA + "\"# Ours.\n$OWN\n\"", "OWN='replicas: 2'\n" + exportNA + "\"# Ours.\n$OWN\n\"",
		},
		"rename in flow style": {exportNA + `'{"replcas": 2}'`, exportNA + `'{"replicas": 2}'`},
		"out of flow style": {
			na("# Ours.", "controller: {replicas: 2, env: [{name: A, value: \"b,}\"}]} # Both."),
			na("# Ours.", "controller: # Both.", "  env: [{name: A, value: \"b,}\"}]", "replicas: 2"),
		},
		"into flow style": {
			na("# Ours.", "controller: {env: []}", "resources: {limits: {memory: 2Gi}}"),
			na("# Ours.", "controller:", "  env: []", "  resources: {limits: {memory: 2Gi}}"),
		},
		"document in flow style":   {exportNA + "'{controller: {replicas: 2}}'", exportNA + "'\nreplicas: 2\n'"},
		"second of two variables":  {na("replicas: 2") + wa("replcas: 2"), na("replicas: 2") + wa("replicas: 2")},
		"first of two alike":       {na("replcas: 2") + wa("replcas: 2"), na("replicas: 2") + wa("replcas: 2")},
		"text that both are given": {"BOTH='resources: {limits: {memory: 2Gi}}'\n" + exportNA + "$BOTH\n" + exportWA + "$BOTH", noFix},
		"misspelt variable": {
			"# CLOUDPILOT_NA_VALUES\nCLOUDPILOT_NA_VALUES=$(cat CLOUDPILOT_NA_VALUES.yaml)\nexport CLOUDPILOT_NA_VALUES",
			"# CLOUDPILOT_NA_VALUES\nCLOUDPILOT_NA_HELM_VALUES=$(cat CLOUDPILOT_NA_VALUES.yaml)\nexport CLOUDPILOT_NA_HELM_VALUES",
		},
		"misspelt variable that is read": {
			"read -r CLOUDPILOT_NA_VALUES <file\nexport CLOUDPILOT_NA_VALUES", "read -r CLOUDPILOT_NA_HELM_VALUES <file\nexport CLOUDPILOT_NA_HELM_VALUES",
		},
		"variable that is set already": {na("replicas: 2") + "export CLOUDPILOT_NA_VALUES='replicas: 3'", noFix},
		"misspelt field":               {na("tolerations:", "- {key: a, efect: NoSchedule} # Ours."), na("tolerations:", "- {key: a, effect: NoSchedule} # Ours.")},
		"field that is set already":    {na("tolerations:", "- {key: a, efect: NoSchedule, effect: NoExecute}"), noFix},
		"key that is set already":      {na("replicas: 3", "replcas: 2"), noFix},
		"key set already, flow style":  {exportNA + "'{replicas: 3, replcas: 2}'", noFix},
		"map that is there already": {
			na("controller:", "  env: []", "controler:", "  # Big.", "  resources: {limits: {memory: 2Gi}}"),
			na("controller:", "  env: []", "  # Big.", "  resources: {limits: {memory: 2Gi}}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := suggestions(t, test.before)
			require.NotEmpty(t, findings)
			fixed, ok := autofix.Apply(test.before, record, findings[0])
			require.Equal(t, test.after, fixed, "%+v", findings[0])
			require.Equal(t, test.after != noFix, ok)
		})
	}
}

func randomPreRun(random *rand.Rand) string {
	parts := []string{
		"replcas: $N", "replicas: 3", "controller:\n  replicas: 2\n  # inner\n  tolerations:\n  - key: a\n    efect: NoSchedule", "controller: {replicas: 2} # flow",
		"resources:\n  limits:\n\n    memory: 2Gi # é", "controler:\n  env: []", "controller.env: []", "tolerations:\n- {key: a, efect: NoSchedule}",
		"kubernetes.io/os: linux", "extra:\n  replicas: 1\n  nodeSelector: {a: b}", "# alone", "",
	}
	var lines []string
	for _, at := range random.Perm(len(parts))[:1+random.Intn(4)] {
		lines = append(lines, parts[at])
	}
	body := strings.Join(lines, "\n")
	forms := []string{
		"'" + body + "'", "\"\n" + body + "\n\"", "$(cat <<EOF\n" + body + "\nEOF\n)", "$(cat <<-EOF\n\t" + strings.ReplaceAll(body, "\n", "\n\t") + "\n\tEOF\n)",
	}
	return "N=2\n" + exportNA + forms[random.Intn(len(forms))] + "\n"
}

func TestOfferedFixRemovesItsFindingAndNoComment(t *testing.T) {
	t.Parallel()
	offered := 0
	config := &quick.Config{MaxCount: 40, Rand: rand.New(rand.NewSource(1)), Values: func(arguments []reflect.Value, random *rand.Rand) {
		arguments[0] = reflect.ValueOf(randomPreRun(random))
	}}
	require.NoError(t, quick.Check(func(text string) bool {
		for _, finding := range suggestions(t, text) {
			if fixed, ok := autofix.Apply(text, record, finding); ok {
				offered++
				require.Equal(t, strings.Count(text, "#"), strings.Count(fixed, "#"), fixed)
				for _, left := range suggestions(t, fixed) {
					require.False(t, left.Path == finding.Path && left.Suggestion == finding.Suggestion, "%s\n%s", text, fixed)
				}
			}
			// A position that is off must not panic.
			for _, finding.Line = range []int{1, finding.Line + 1, 1000} {
				autofix.Apply(text, record, finding)
			}
		}
		return true
	}, config))
	require.Greater(t, offered, 25)
}
