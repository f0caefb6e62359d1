package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const rollBack = "/clusters/{id}/rollback/sh"

func (s *scene) terraformUpgrades() bool {
	s.tb.Helper()
	reply := s.console.Call(http.MethodGet, "/costs/clusters/"+s.id+"/summary", nil)
	return apptest.Data[api.Summary](reply).NeedUpgrade
}

func TestRollbackUndoesAWholeUpgradeAndHoldsIt(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.7.0", "aws"), "0.16.3", "--set", "logLevel=debug")
		values, pods := s.values(naRelease), s.liveField(optimizerDeployment, ".spec.template")
		s.run(adopt).succeeds("from 0.16.3 to 0.17.0, then 0.18.1, then 0.19.0")
		s.save(object{
			"autoUpgrade":   true,
			"preRunCommand": countedPreRun + naValues("logLevel: error"), "postRunCommand": countedPostRun,
		})
		// With so short a history, Helm would forget revision 1 on the way.
		const shortHistory = "HELM_MAX_HISTORY=2"
		s.run(upgrade, shortHistory).succeeds("from 0.16.3 to 0.17.0", "from 0.18.1 to 0.19.0")
		readCRDs := func() string { return s.tool("kubectl", "get", "crd", "--output", "jsonpath={.items[*].spec}") }
		crds := readCRDs()

		s.unchangedBy(func() {
			planned := s.startClient("A=b", "run rollback demo --plan --detailed-exit-code").wait()
			planned.says("Changes for Node Autoscaler 0.16.3", "value: debug").omits("CustomResourceDefinition")
			require.Equal(t, 4, planned.status)
		})
		s.run(rollBack, shortHistory).succeeds("Roll back Node Autoscaler from 0.19.0 to 0.16.3, as in revision 1")

		require.Equal(t, []string{
			"aws-optimizer-0.16.3 superseded", "aws-optimizer-0.19.0 superseded", "aws-optimizer-0.16.3 deployed",
		}, s.history(naRelease))
		require.Equal(t, values, s.values(naRelease))
		require.JSONEq(t, pods, s.liveField(optimizerDeployment, ".spec.template"))
		require.Equal(t, crds, readCRDs())
		require.Equal(t, "pre\npost\npre\npre\n", s.hooksThatRan())
		s.run(autoUpgrade).succeeds("stays at 0.16.3", "was rolled back")
		require.Equal(t, "0.16.3", *s.record().Components[0].InstalledVersion)
		s.requireConditions("behind", "pending")
		require.False(t, s.terraformUpgrades())
	})
}

func TestRollbackIsCheckedAndLeavesTemplatedCRDsAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	publish := func(version, fields string) {
		s.publishPreflightChart(version, map[string]string{
			"templates/widgets.yaml": widgets("v1", fields, ""),
			"templates/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: tiny}, " +
				"stringData: {token: {{ .Values.token }} }}",
			"templates/own.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tiny-" + version + "}, " +
				"data: {a: {{ .Values.token }} }}",
		})
	}
	publish("1.0.0", "size weight")
	s.save(object{"onDrift": "stop", "naValues": "token: ${env:TOKEN}"})
	s.run(installNA, "TOKEN=old-password").succeeds()
	s.run(rollBack).fails("was the first install of the Node Autoscaler")
	publish("1.1.0", "size color")
	s.run(upgrade, "TOKEN=new-password").succeeds()
	s.run(upgrade, "TOKEN=new-password").succeeds("Reapply")
	s.apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: first}, spec: {color: 3}}")
	s.tool("kubectl", "patch", "secret/tiny", "--patch", `{"stringData": {"token": "by-hand"}}`)

	s.run(rollBack, planOnly).fails("(masked, changed)", "! undoes a hand edit: Secret/tiny", "onDrift is stop").
		omits("-password", "widgets")
	s.save(object{"onDrift": "overwrite"})
	s.run(rollBack).succeeds("from 1.1.0 to 1.0.0", "This undoes a hand edit")

	require.Equal(t, "old-password", s.values(naRelease)["token"])
	require.Equal(t, "3", s.liveField("widget/first", ".spec.color"))
	require.Contains(t, s.tool("helm", "get", "manifest", naRelease), "color")
	s.requireConditions("behind")

	s.forbid("configmaps", "object.metadata.name == 'tiny-1.1.0'", "not that one", "create configmap tiny-1.1.0")
	s.unchangedBy(func() {
		s.run(rollBack).fails("was itself a rollback",
			"Kubernetes refuses Node Autoscaler 1.1.0 as it was in revision 3", "not that one")
	})
}
