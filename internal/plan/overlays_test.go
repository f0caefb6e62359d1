package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func overlays(names ...string) overlay.Set {
	set := overlay.Set{}
	for _, name := range names {
		set[name] = overlay.Spec{Requirements: []overlay.Requirement{}, PriceAdjustment: new("-10%")}
	}
	return set
}

func TestOverlaysAreAppliedAndOnlyOursArePruned(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ wanted, pruned []string }{
		"AllKept":  {[]string{"a", "b"}, nil},
		"Replaced": {[]string{"b", "c"}, []string{"a"}},
		"NoneLeft": {nil, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(plan.InstallNA, "1.2.0")
			asked.Desired.Overlays = overlays(c.wanted...)
			asked.Facts.Overlays = map[string]string{"a": overlay.Owner, "b": overlay.Owner, "by-hand": "", "by-helm": "Helm"}
			step := mustMake(t, asked).Steps[0]
			require.Equal(t, overlayCRD, step.Overlays.Resource)
			require.Equal(t, c.wanted, step.Overlays.Names)
			require.Equal(t, c.pruned, step.Overlays.Pruned)
			require.Equal(t, c.wanted != nil, step.Layers.Explicit["gate"] == true)
			for _, name := range c.wanted {
				require.Contains(t, step.Overlays.Manifest, "name: "+name+"\n")
				require.Contains(t, step.Overlays.Manifest, overlay.OwnerLabel+": "+overlay.Owner)
			}

			asked.Kind = plan.InstallWA
			require.Zero(t, mustMake(t, asked).Steps[0].Overlays)
		})
	}
}

func TestOverlaysThatCannotBeAppliedAreRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit func(*plan.Request)
		kind refusal.Kind
		says string
	}{
		"NameTaken": {
			func(r *plan.Request) { r.Facts.Overlays = map[string]string{"spot": "Helm"} },
			refusal.Conflict, "kubectl label --overwrite nodeoverlays.karpenter.sh spot app.kubernetes.io/managed-by=cloudpilot-console",
		},
		"NoCRD": {
			func(r *plan.Request) { r.Desired.Components[0].Target.OverlayCRD = nil }, refusal.Invalid, "nodes 1.2.0 has no NodeOverlay CRD",
		},
		"NoGate": {
			func(r *plan.Request) { r.Desired.Components[0].Target.OverlayGate = false }, refusal.Invalid, "has no NodeOverlay feature gate",
		},
		"RefusedByTheTargetsCRD": {
			func(r *plan.Request) {
				r.Desired.Components[0].Target.OverlayCRD.SpecSchema = []byte(`{"required": ["weight"]}`)
			},
			refusal.Invalid, "refused by the CRD of the target release",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := request(plan.InstallNA, "1.2.0")
			asked.Desired.Overlays = overlays("spot")
			c.edit(&asked)
			requireRefused(t, asked, c.kind, c.says)
		})
	}
}

func TestOverlaysArePrunedUnderATargetWithNoCRD(t *testing.T) {
	t.Parallel()
	asked := request(plan.InstallNA, "1.2.0")
	asked.Desired.Components[0].Target.OverlayCRD, asked.Facts.Overlays = nil, map[string]string{"old": overlay.Owner}
	require.Equal(t, plan.Overlays{Resource: overlayCRD, Pruned: []string{"old"}}, mustMake(t, asked).Steps[0].Overlays)
}

func TestOverlaysStayPendingUntilTheTarget(t *testing.T) {
	t.Parallel()
	asked := request(plan.Upgrade, "1.2.0")
	asked.Facts.Histories[na], asked.Desired.Overlays = history("1.0.0"), overlays("spot")
	asked.Applied = map[component.Name]plan.Inputs{na: {OverlaysSHA256: "earlier"}}
	steps := mustMake(t, asked).Steps
	require.Zero(t, steps[0].Overlays)
	require.Equal(t, "earlier", steps[0].Inputs.OverlaysSHA256)
	require.Equal(t, []string{"spot"}, steps[1].Overlays.Names)
	require.False(t, asked.Desired.EditedSince(*steps[1].Inputs, asked.Desired.Components[0]))
	require.False(t, steps[1].Overlays.CRDIsCurrent)

	asked.Facts.Histories[na] = history("1.2.0")
	require.True(t, mustMake(t, asked).Steps[0].Overlays.CRDIsCurrent)
}
