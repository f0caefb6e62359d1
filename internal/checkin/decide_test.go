package checkin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const na, wa = component.NA, component.WA

// story is a cluster that has both components at 1.1.0 with every setting applied, and what then happens to it.
type story struct {
	cluster.Cluster
	settings.Settings
	agent     cluster.Agent
	published catalog.Catalog
}

func newStory() *story {
	s := &story{agent: cluster.Agent{CanApply: true}}
	s.Record, s.TargetRelease = cluster.Record{Name: "demo", Provider: values.AWS}, new("1.1.0")
	for _, version := range []string{"1.3.0", "1.2.0", "1.1.0", "1.0.0"} {
		chart := catalog.Chart{Name: "chart", Version: version}
		s.published = append(s.published, &catalog.Release{
			Version: version, Channel: catalog.Stable,
			Charts: map[values.Slot]catalog.Chart{"aws": chart, values.WASlot: chart},
		})
	}
	s.Installed, s.States = map[component.Name]cluster.Installed{}, map[component.Name]cluster.State{}
	for _, each := range s.desired().Components {
		s.FinishChange(each.Name, 1, "1.1.0", new(s.desired().Inputs(each.Name, *each.Target)))
	}
	return s
}

func (s *story) desired() plan.Desired {
	return settings.Resolve(s.Record, settings.Current{Settings: s.Settings}, s.published)
}

func (s *story) change(name component.Name, edit func(*cluster.State)) {
	state := s.States[name]
	edit(&state)
	s.States[name] = state
}

// fail has run 7 fail on one component, before it gets to the other.
func (s *story) fail(kind plan.Kind, atFault component.Name, handEdits ...plan.Drift) {
	for _, each := range s.desired().Components {
		s.change(each.Name, func(state *cluster.State) {
			state.Attempt = s.desired().Attempt(kind, each, s.Installed[each.Name].Applied)
			state.Attempt.Run, state.Attempt.Bystander, state.Attempt.HandEdits = 7, each.Name != atFault, handEdits
		})
	}
}

var replicas = []plan.Drift{{Object: "Deployment/a", Path: "spec.replicas"}}

var happenings = map[string]func(*story){
	"upgrades":  func(s *story) { s.AutoUpgrade = new(true) },
	"applies":   func(s *story) { s.AutoApply = new(true) },
	"overwrite": func(s *story) { s.OnDrift = new(settings.Overwrite) },
	"newer":     func(s *story) { s.TargetRelease = new("1.2.0") },
	"newest":    func(s *story) { s.TargetRelease = new("1.3.0") },
	"older":     func(s *story) { s.TargetRelease = new("1.0.0") },
	"withdrawn": func(s *story) { s.published[1].Withdrawn = true },
	"edit":      func(s *story) { s.NAValues = new(s.Values(na) + "# more\n") },
	"editWA":    func(s *story) { s.WAValues = new("a: 1") },
	"postRun":   func(s *story) { s.PostRunCommand = new("true") },
	"leaveCRDs": func(s *story) { s.ManageCRDs = new(false) },
	"known":     func(s *story) { s.PreRunCommand = new("export TOKEN=1") },
	"comment":   func(s *story) { s.PreRunCommand = new("# a note") },
	"exportWA":  func(s *story) { s.PreRunCommand = new("export CLOUDPILOT_WA_HELM_VALUES='a: 1'") },
	"exportNA":  func(s *story) { s.PreRunCommand = new("export CLOUDPILOT_NA_HELM_VALUES='a: 1'") },
	"unknown":   func(s *story) { s.PreRunCommand = new("aws sso login") },
	"reference": func(s *story) { s.NAValues = new("a: ${env:TOKEN}") },
	"lacks":     func(s *story) { s.agent.Lacks = []string{"TOKEN"} },
	"readOnly":  func(s *story) { s.agent.CanApply = false },
	"noWA":      func(s *story) { s.FinishChange(wa, 2, "", nil) },
	"stranger":  func(s *story) { s.Installed[na] = cluster.Installed{Version: "1.1.0"} },
	"argo":      func(s *story) { s.change(na, func(state *cluster.State) { state.Seen.ManagedBy = "Argo CD" }) },
	"drift":     func(s *story) { s.change(na, func(state *cluster.State) { state.Seen.Drift = replicas }) },
	"undone":    func(s *story) { s.change(na, func(state *cluster.State) { state.Seen.Drift = nil }) },
	"stays":     func(s *story) { s.change(na, func(state *cluster.State) { state.Repairs.Left = state.Seen.Drift }) },
	"repaired":  func(s *story) { s.change(na, func(state *cluster.State) { state.Repairs.Count++ }) },
	"killed":    func(s *story) { s.BeginChange(na, 7) },
	"upgrading": func(s *story) { s.change(na, func(state *cluster.State) { state.UnfinishedUpgrade = true }) },
	"fails":     func(s *story) { s.fail(plan.AutoApply, na) },
	"failsOnWA": func(s *story) { s.fail(plan.Upgrade, wa) },
	"failsKept": func(s *story) { s.fail(plan.AutoUpgrade, na) },
	"stopped":   func(s *story) { s.fail(plan.AutoApply, na, replicas...) },
	"retry":     func(s *story) { s.AllowRetry() },
	"rollback": func(s *story) {
		own, _ := s.desired().Component(na)
		inputs := []plan.Inputs{s.desired().Inputs(na, *own.Target)}
		hold := plan.Hold{Run: 7, Versions: []string{"1.2.0"}, Inputs: inputs}
		s.SetPast(na, plan.Past{Hold: hold})
	},
}

func TestDecide(t *testing.T) {
	for _, row := range []struct{ story, run, waits string }{
		{"applies upgrades", "", ""},
		{"newer edit drift overwrite", "", ""},
		{"upgrades newer edit", "auto-upgrade [na wa]", ""},
		{"upgrades edit", "", ""},
		{"upgrades newer noWA", "auto-upgrade [na]", ""},
		{"upgrades newer argo", "auto-upgrade [wa]", ""},
		{"applies edit", "auto-apply [na]", ""},
		{"applies postRun", "", ""},
		{"applies newer", "auto-apply [na wa]", ""},
		{"applies known", "auto-apply [na wa]", ""},
		{"applies edit readOnly", "", "may only read"},
		{"applies older edit", "", "never downgrades"},
		{"applies newer withdrawn", "", "is withdrawn"},

		{"applies unknown edit", "", "A manual run is needed"},
		{"applies unknown newer", "auto-upgrade [na wa]", "A manual run is needed"},
		{"applies reference", "auto-apply [na]", ""},
		{"applies reference lacks", "", "refer to TOKEN"},
		{"applies reference lacks known", "auto-apply [na wa]", ""},
		{"applies reference lacks newer", "auto-upgrade [na]", "refer to TOKEN"},
		{"applies stranger edit", "", "does not know the live values"},
		{"applies stranger newer noWA", "auto-upgrade [na]", ""},

		{"applies drift", "", ""},
		{"upgrades drift overwrite", "", ""},
		{"applies drift overwrite repaired repaired", "auto-apply [na] repairs [na]", ""},
		{"applies drift overwrite repaired repaired repaired", "", "stay or come back"},
		{"applies drift overwrite stays", "", "stay or come back"},
		{"applies drift overwrite stays edit", "auto-apply [na]", ""},
		{"applies drift overwrite stays retry", "auto-apply [na] repairs [na]", ""},
		{"applies drift overwrite unknown", "", "A manual run is needed"},
		{"applies drift edit stopped", "", "has hand edits"},
		{"applies drift edit stopped undone", "auto-apply [na]", ""},
		{"applies drift edit stopped overwrite", "auto-apply [na]", ""},

		{"applies edit fails postRun upgrades overwrite", "", "Run 7 failed"},
		{"applies edit fails editWA", "auto-apply [wa]", "Run 7 failed"},
		{"applies noWA edit fails comment", "", "Run 7 failed"},
		{"applies noWA exportNA fails comment", "auto-apply [na]", ""},
		{"applies noWA edit fails exportNA", "auto-apply [na]", ""},
		{"applies noWA unknown fails comment", "auto-apply [na]", ""},
		{"applies edit rollback exportWA", "auto-apply [wa]", "was rolled back"},
		{"applies edit fails edit", "auto-apply [na]", ""},
		{"applies edit fails leaveCRDs", "auto-apply [na]", ""},
		{"applies edit fails retry", "auto-apply [na]", ""},
		{"applies newer failsOnWA", "", "Run 7 failed to apply the change to the Workload"},
		{"applies newer failsOnWA editWA", "auto-apply [na wa]", ""},
		{"upgrades newer failsKept edit", "", "Run 7 failed"},
		{"upgrades newer failsKept newest", "auto-upgrade [na wa]", ""},
		{"upgrades newer failsKept applies", "", "Run 7 failed"},
		{"upgrades newer edit fails edit", "auto-upgrade [na wa]", ""},
		{"applies noWA newer rollback", "", "was rolled back"},
		{"applies noWA newer rollback retry", "auto-apply [na]", ""},
		{"applies edit rollback", "", "was rolled back"},
		{"applies edit rollback edit", "auto-apply [na]", ""},
		{"applies noWA edit rollback newest", "auto-upgrade [na]", "was rolled back"},
		{"applies killed", "auto-apply [na]", ""},
		{"upgrades killed", "", ""},
		{"upgrades killed upgrading", "auto-upgrade [na]", ""},
	} {
		s := newStory()
		for _, word := range strings.Fields(row.story) {
			happenings[word](s)
		}
		made, run := situationOf(s.Cluster, s.desired(), s.agent).decide(), ""
		if made.kind != "" {
			run = fmt.Sprint(made.kind, " ", made.Components, " repairs ", made.Repairs)
			run = strings.TrimSuffix(run, " repairs []")
		}
		assert.Equal(t, row.run, run, row.story)
		assert.Equal(t, row.waits == "", len(made.waiting) == 0, "%s: %v", row.story, made.waiting)
		assert.Contains(t, strings.Join(made.waiting, " "), row.waits, row.story)
	}
}

func TestWhyNoAgentWouldApply(t *testing.T) {
	s := newStory()
	expect := func(upgrade, apply string) {
		t.Helper()
		assert.Regexp(t, upgrade, WhyNoUpgrade(s.agent, s.desired()))
		assert.Regexp(t, apply, WhyNoApply(s.agent, s.Cluster, s.desired()))
	}
	expect("no agent", "no agent")
	s.agent.ReportedAt = s.ObservedAt()
	expect("no new target", "no edit")
	s.AutoUpgrade = new(true)
	expect("^$", "no edit")
	s.AutoApply = new(true)
	expect("^$", "^$")
	happenings["unknown"](s)
	expect("^$", "manual run")
	s.agent.CanApply = false
	expect("only read", "only read")
	s.agent.Silent = true
	expect("silent", "silent")
}
