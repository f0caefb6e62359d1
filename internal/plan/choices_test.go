package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var workloadAutoscaler = Component{Name: component.WA, Release: component.WA.Spec().DefaultRelease, Target: &catalog.Pin{}}

func TestStorageClassChoice(t *testing.T) {
	t.Parallel()
	in := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	var (
		gp2        = StorageClass{Name: "gp2", BindingMode: neededBindingMode}
		standard   = StorageClass{Name: "standard", BindingMode: neededBindingMode, IsDefault: true, Created: in(2024)}
		newerEager = StorageClass{Name: "eager", BindingMode: "Immediate", IsDefault: true, Created: in(2025)}
		olderEager = StorageClass{Name: "eager", BindingMode: "Immediate", IsDefault: true, Created: in(2023)}
	)
	for name, c := range map[string]struct {
		classes []StorageClass
		// live is the class of the metrics storage, if there is one.
		live                     *string
		given                    inputs.Options
		passes, warning, refusal string
	}{
		"DefaultIsNotPassed":       {classes: []StorageClass{gp2, standard}},
		"NamedClassIsPassed":       {classes: []StorageClass{gp2, newerEager}, given: inputs.Options{StorageClass: "gp2"}, passes: "gp2"},
		"NamedDefaultIsPassed":     {classes: []StorageClass{standard}, given: inputs.Options{StorageClass: "standard"}, passes: "standard"},
		"NoClassAtAll":             {refusal: "Create one with volumeBindingMode WaitForFirstConsumer"},
		"NoDefault":                {classes: []StorageClass{gp2}, refusal: "export STORAGE_CLASS=gp2"},
		"UnknownName":              {classes: []StorageClass{standard}, given: inputs.Options{StorageClass: "gp3"}, refusal: "STORAGE_CLASS names gp3"},
		"NewestDefaultIsUnfit":     {classes: []StorageClass{standard, newerEager}, refusal: "eager has volumeBindingMode Immediate"},
		"OlderDefaultIsUnfit":      {classes: []StorageClass{olderEager, standard}},
		"OnlyFitClassesAreOffered": {classes: []StorageClass{newerEager, gp2}, refusal: "Choose one with export STORAGE_CLASS=gp2 ("},
		"SkipWaivesTheMode":        {classes: []StorageClass{newerEager}, given: inputs.Options{SkipBindingMode: true}},
		"SkipStillNeedsADefault":   {classes: []StorageClass{gp2}, given: inputs.Options{SkipBindingMode: true}, refusal: "no default StorageClass"},
		"SkipStillNeedsTheClass":   {given: inputs.Options{SkipBindingMode: true, StorageClass: "gp3"}, refusal: "no such StorageClass"},
		"LiveClassNeedsNoCheck":    {live: new("gone"), passes: "gone"},
		"LiveClassIsNamedAgain":    {live: new("gp2"), given: inputs.Options{StorageClass: "gp2"}, passes: "gp2"},
		"LiveClassWins":            {live: new("gp2"), given: inputs.Options{StorageClass: "gp3"}, passes: "gp2", warning: "STORAGE_CLASS was not applied"},
		"LiveStorageHasNoClass":    {live: new(""), given: inputs.Options{StorageClass: "gp3"}, warning: "STORAGE_CLASS was not applied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := planner{Request: Request{Options: c.given, Facts: Facts{StorageClasses: c.classes}}}
			if c.live != nil {
				live := map[string][]string{"cloudpilot-victoria-metrics": strings.Fields(*c.live)}
				p.Facts.Namespaces = map[string]Namespace{component.DefaultNamespace: {StatefulSets: live}}
			}
			class, err := p.storageClass(workloadAutoscaler)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.passes, class)
			require.Equal(t, c.warning != "", len(p.plan.Messages) > 0)
			require.Contains(t, fmt.Sprint(p.plan.Messages), c.warning)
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
			p := planner{Request: Request{Kind: c.kind, Options: c.given, Desired: Desired{EnableNodeAgent: c.setting}}}
			if c.mounts != "" {
				live := map[string][]string{"cloudpilot-node-agent": strings.Fields(c.mounts)}
				p.Facts.Namespaces = map[string]Namespace{component.DefaultNamespace: {DaemonSets: live}}
			}
			got, err := p.workloadChoices(workloadAutoscaler)
			require.NoError(t, err)
			require.Equal(t, c.want, got)
		})
	}
}
