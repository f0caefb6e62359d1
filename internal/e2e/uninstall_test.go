package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestUninstallWaitsForNodeClaimsAndSaysWhatStays(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.9.0", "workloadAutoscaler"), "0.5.0")
	s.apply(strings.NewReplacer("example.com", "karpenter.sh", "Widget", "NodeClaim", "widgets", "nodeclaims").Replace(widgets("v1", "size", "")))
	s.tool("kubectl", "wait", "--for", "condition=established", "crd/nodeclaims.karpenter.sh")
	s.apply("{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: anothers}}")
	s.run(uninstall, planOnly).succeeds("Would uninstall Workload Autoscaler")
	s.run(installNA).succeeds()
	s.paste(`echo '{"apiVersion": "samples.cloudpilot-console.example/v1alpha1", "kind": "NodeClaim", "metadata": {"name": "spot-x7k2p"}}' |
			kubectl create --filename -`).succeeds()
	s.save(object{"preRunCommand": countedPreRun, "postRunCommand": countedPostRun})

	s.unchangedBy(func() { s.run(uninstall).fails("still has NodeClaims", "(1, such as spot-x7k2p)") })
	s.tool("kubectl", "delete", "nodeclaims.samples.cloudpilot-console.example", "spot-x7k2p")
	s.unchangedBy(func() {
		s.run(uninstall, "CLOUDPILOT_PLAN=true").succeeds("Would uninstall Workload Autoscaler", "Would uninstall Node Autoscaler")
	})

	s.run(uninstall).succeeds("namespace/cloudpilot", "persistentvolumeclaim/data-cloudpilot-victoria-metrics-0", "nodepools.samples", "recommendations.samples")

	require.Empty(t, s.tool("helm", "list", "--short"))
	require.Empty(t, s.tool("kubectl", "get", "deployments,statefulsets,daemonsets", "--output", "name"))
	require.Equal(t, "pre\npre\npre\n", s.hooksThatRan())
	require.Equal(t, api.RunStatusSucceeded, s.runs()[0].Status)
	for _, component := range s.record().Components {
		require.Nil(t, component.InstalledVersion, component.Name)
	}
	s.run(uninstall).succeeds("The Node Autoscaler is not installed.")
}
