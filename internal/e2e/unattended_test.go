package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestUnattendedUpgradeKeepsOverridesWhileDefaultsMove(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"targetRelease": "0.7.0", "preRunCommand": naValues(`{logLevel: debug, podAnnotations: {account: "012345678901"}}`)})
	s.run(installNA).succeeds()
	overrides := s.values(naRelease)
	s.save(object{
		"targetRelease": nil, "autoUpgrade": true, "imageSource": "mirror.example.com",
		"preRunCommand": countedPreRun + naValues("logLevel: error"), "postRunCommand": countedPostRun,
	})
	upgrader := s.console.As(*s.console.NewKey("upgrader", s.id).Key)
	command := apptest.Data[string](upgrader.Call(http.MethodGet, "/clusters/"+s.id+"/auto-upgrade/sh", nil))

	s.paste(command, "CLOUDPILOT_NA_HELM_VALUES=replicas: 1").succeeds().omits("will be dropped")

	require.Equal(t, []string{"aws-optimizer-0.17.0 superseded", "aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
	require.Equal(t, overrides, s.values(naRelease))
	require.Regexp(t, `^registry\.k8s\.io/pause:3\.10@sha256:`, s.liveField(optimizerDeployment, ".spec.template.spec.containers[0].image"))
	require.Empty(t, s.liveField(optimizerDeployment, ".spec.template.spec.affinity.nodeAffinity"), "a default that was cleared stays so")
	require.Empty(t, s.hooksThatRan())
	record := s.record()
	require.Equal(t, "0.19.0", *record.Components[0].InstalledVersion)
	require.True(t, record.PendingChanges, "the edit is still to be applied")

	s.unchangedBy(func() { s.paste(command).succeeds("The Node Autoscaler is current.") })
}

func TestUnattendedUpgradeIgnoresEditedWorkloadSettings(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "universal"})
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.8.1", "workloadAutoscaler"), "0.4.2", "--set", "nodeAgent.enable=false")
	s.save(object{"autoUpgrade": true, "enableNodeAgent": true, "storageClass": "absent"})

	s.run(autoUpgrade, "ENABLE_NODE_AGENT=true").succeeds("from 0.4.2 to 0.5.0")

	require.Equal(t, object{"nodeAgent": object{"enable": false}}, s.values(waRelease))
	require.True(t, s.record().PendingChanges)
}
