package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReferencesAreFilledByTheRunnerAndNeverShown(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	publish := func(version string) {
		s.publishPreflightChart(version, map[string]string{"templates/own.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: tiny, labels: {pool: {{ toJson .Values.nodeSelector.pool }} }}
data:
  chart: {{ .Chart.Version }}
  token: {{ tpl .Values.token . | toJson }}
  encoded: {{ tpl .Values.token . | b64enc }}
`})
	}
	const first, second, pool = "first-t0ken: \"a\"\n{{ fail 1 }} ${region}", "second-t0ken", "pool-of-the-day"
	setToken := func(token string) {
		s.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: cloudpilot}, data: {token: %s}}",
			base64.StdEncoding.EncodeToString([]byte(token))))
	}
	hidden := []string{"t0ken", "fail 1", "Zmlyc3Qt", "c2Vjb25k", pool}
	publish("1.0.0")
	s.save(object{"autoUpgrade": true, "naValues": "token: ${secret:own/token}\nnodeSelector:\n  pool: ${env:POOL}\n"})

	s.unchangedBy(func() {
		s.run(installNA).fails("${env:POOL}, for the Node Autoscaler: the variable is unset", "${secret:own/token}", "has no Secret own")
		s.run(installNA, useShell).fails("The shell installer cannot fill")
	})
	require.Equal(t, http.StatusUnprocessableEntity, s.console.Call(http.MethodGet, "/clusters/"+s.id+"/values/na", nil).Status)

	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: cloudpilot}}")
	setToken(first)
	s.run(installNA, "POOL="+pool+"!").fails("Kubernetes refuses", "with the stored values", "(masked)").omits(hidden...)
	s.run(installNA, "POOL="+pool).succeeds().omits(hidden...)
	require.Equal(t, first, s.liveField("configmap/tiny", ".data.token"))

	publish("1.1.0")
	s.run(autoUpgrade, planOnly).succeeds("+    chart: 1.1.0", "token: (masked)").omits(hidden...)
	s.run(autoUpgrade, "HELM_MAX_HISTORY=1").succeeds("to 1.1.0")
	require.Equal(t, first, s.liveField("configmap/tiny", ".data.token"))

	setToken(second)
	s.run(upgrade, planOnly, "POOL="+pool).succeeds("-    token: (masked)", "+    token: (masked, changed)").omits(hidden...)
	s.run(upgrade, "POOL="+pool).succeeds().omits("will be dropped")

	// Nothing in the settings says any more which values were filled.
	s.save(object{"naValues": "{token: plain, nodeSelector: {pool: plain}}"})
	s.run(rollBack, planOnly).succeeds("-    token: (masked)", "+    token: (masked, changed)").omits(hidden...)
	journal := result{tb: t, output: s.console.Call(http.MethodGet, "/clusters/"+s.id+"/runs", nil).Body}
	journal.says("Kubernetes refuses", "${env:POOL}").omits(hidden...)
}

func TestShellInstallerGetsTheStoredValuesThatTheRunnerDoes(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{
		"naValues":      "logLevel: debug\nreplicas: 2\ntolerations+: [{key: own, operator: Exists}]\npodAnnotations:\n  a: ${clusterName} $${b}\n",
		"preRunCommand": naValues("replicas: 1"),
	})

	s.run(installNA, useShell).succeeds("shell installer")

	byShell := s.values(naRelease)
	require.Equal(t, []any{"debug", 1.0, "demo ${b}"}, []any{byShell["logLevel"], byShell["replicas"], dig(byShell, "podAnnotations", "a")})
	require.Equal(t, "CriticalAddonsOnly own", s.liveField(optimizerDeployment, ".spec.template.spec.tolerations[*].key"))
	file := s.console.Call(http.MethodGet, "/clusters/"+s.id+"/values/na", nil).Body
	require.Contains(t, file, "a: demo ${b}")
	s.run(upgrade, planOnly).succeeds("The objects of the release stay as they are.", "Stored values, line 2, column 1: Pre Run hides").
		omits("will be dropped", "Only its chart version or its values change")
}
