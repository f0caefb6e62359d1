package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestStorageClassChoice(t *testing.T) {
	t.Parallel()
	var (
		gp2        = storageClass{name: "gp2", bindingMode: neededBindingMode}
		standard   = storageClass{name: "standard", bindingMode: neededBindingMode, isDefault: true, created: "2024-01-01T00:00:00Z"}
		newerEager = storageClass{name: "eager", bindingMode: "Immediate", isDefault: true, created: "2025-01-01T00:00:00Z"}
		olderEager = storageClass{name: "eager", bindingMode: "Immediate", isDefault: true, created: "2023-01-01T00:00:00Z"}
	)
	for name, c := range map[string]struct {
		classes []storageClass
		// live is the class of the metrics storage, if there is one.
		live                     *string
		given                    inputs.Options
		passes, warning, refusal string
	}{
		"DefaultIsNotPassed":       {classes: []storageClass{gp2, standard}},
		"NamedClassIsPassed":       {classes: []storageClass{gp2, newerEager}, given: inputs.Options{StorageClass: "gp2"}, passes: "gp2"},
		"NamedDefaultIsPassed":     {classes: []storageClass{standard}, given: inputs.Options{StorageClass: "standard"}, passes: "standard"},
		"NoClassAtAll":             {refusal: "Create one with volumeBindingMode WaitForFirstConsumer"},
		"NoDefault":                {classes: []storageClass{gp2}, refusal: "export STORAGE_CLASS=gp2"},
		"UnknownName":              {classes: []storageClass{standard}, given: inputs.Options{StorageClass: "gp3"}, refusal: "STORAGE_CLASS names gp3"},
		"NewestDefaultIsUnfit":     {classes: []storageClass{standard, newerEager}, refusal: "eager has volumeBindingMode Immediate"},
		"OlderDefaultIsUnfit":      {classes: []storageClass{olderEager, standard}},
		"OnlyFitClassesAreOffered": {classes: []storageClass{newerEager, gp2}, refusal: "Choose one with export STORAGE_CLASS=gp2 ("},
		"SkipWaivesTheMode":        {classes: []storageClass{newerEager}, given: inputs.Options{SkipBindingMode: true}},
		"SkipStillNeedsADefault":   {classes: []storageClass{gp2}, given: inputs.Options{SkipBindingMode: true}, refusal: "no default StorageClass"},
		"SkipStillNeedsTheClass":   {given: inputs.Options{SkipBindingMode: true, StorageClass: "gp3"}, refusal: "no such StorageClass"},
		"LiveClassNeedsNoCheck":    {live: new("gone"), passes: "gone"},
		"LiveClassIsNamedAgain":    {live: new("gp2"), given: inputs.Options{StorageClass: "gp2"}, passes: "gp2"},
		"LiveClassWins":            {live: new("gp2"), given: inputs.Options{StorageClass: "gp3"}, passes: "gp2", warning: "STORAGE_CLASS was not applied"},
		"LiveStorageHasNoClass":    {live: new(""), given: inputs.Options{StorageClass: "gp3"}, warning: "STORAGE_CLASS was not applied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := planner{options: c.given, facts: facts{storageClasses: c.classes}}
			if c.live != nil {
				p.facts.objects = map[string]string{metricsStatefulSet: *c.live}
			}
			class, err := p.storageClass()
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.passes, class)
			require.Equal(t, c.warning != "", len(p.reply.lines) > 0)
			require.Contains(t, strings.Join(p.reply.lines, "\n"), c.warning)
		})
	}
}

func TestNodeAgentChoices(t *testing.T) {
	t.Parallel()
	type chosen = map[values.Choice]any
	const debugfs, both = "/sys/kernel/debug", "/sys/kernel/debug /sys/kernel/tracing"
	for name, c := range map[string]struct {
		kind    Kind
		given   inputs.Options
		setting *bool
		// mounts are the host paths of the live NodeAgent, if there is one.
		mounts string
		want   chosen
	}{
		"InstallTurnsItOn":         {kind: InstallWA, want: chosen{values.NodeAgent: true}},
		"UpgradeLeavesItOff":       {kind: Upgrade, want: chosen{values.NodeAgent: false}},
		"UpgradeLeavesItOn":        {kind: Upgrade, mounts: both, want: chosen{values.NodeAgent: true}},
		"SettingBeatsLiveState":    {kind: Upgrade, mounts: both, setting: new(false), want: chosen{values.NodeAgent: false}},
		"EditedLineBeatsSetting":   {kind: InstallWA, setting: new(false), given: inputs.Options{EnableNodeAgent: new(true)}, want: chosen{values.NodeAgent: true}},
		"MissingTracefsStaysOff":   {kind: Upgrade, mounts: debugfs, want: chosen{values.NodeAgent: true, values.Tracefs: false}},
		"SimilarPathIsNotTracefs":  {kind: Upgrade, mounts: "/sys/kernel/tracing/events", want: chosen{values.NodeAgent: true, values.Tracefs: false}},
		"VariableTurnsTracefsOn":   {kind: Upgrade, mounts: debugfs, given: inputs.Options{Tracefs: new(true)}, want: chosen{values.NodeAgent: true, values.Tracefs: true}},
		"EmptySelectorIsASelector": {kind: InstallWA, given: inputs.Options{NodeAgentSelector: map[string]string{}}, want: chosen{values.NodeAgent: true, values.NodeAgentSelector: values.Tree{}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := planner{kind: c.kind, options: c.given, settings: cluster.Settings{EnableNodeAgent: c.setting}}
			if c.mounts != "" {
				p.facts.objects = map[string]string{nodeAgentDaemonSet: c.mounts}
			}
			got, err := p.workloadChoices(values.Recipe{})
			require.NoError(t, err)
			require.Equal(t, c.want, got)
		})
	}
}
