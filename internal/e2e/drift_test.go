package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	optimizer   = "Deployment/cloudpilot-aws-optimizer"
	memoryLimit = "spec.template.spec.containers[optimizer].resources.limits.memory"
)

// drift returns the hand edits that the console knows of, each as "object path".
func (s *scene) drift() (edits []string) {
	s.tb.Helper()
	for _, component := range s.record().Components {
		for _, drift := range component.Drift {
			edits = append(edits, drift.Object+" "+drift.Path)
		}
	}
	return edits
}

func TestHandEditIsShownThenRefusedThenUndoneByName(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": naValues("controller: {resources: {limits: {memory: 1Gi}}}")})
	s.run(installNA).succeeds()
	s.tool("kubectl", "set", "resources", optimizerDeployment, "--limits", "memory=4Gi")
	s.tool("kubectl", "set", "env", optimizerDeployment, "ADDED=s3cr3t-w0rd")
	s.tool("kubectl", "rollout", "restart", optimizerDeployment)
	s.tool("kubectl", "rollout", "status", optimizerDeployment)
	const added = optimizer + " spec.template.spec.containers[optimizer].env[ADDED]"

	s.unchangedBy(func() {
		s.run(upgrade, planOnly).succeeds(
			"-              memory: 4Gi\n+              memory: 1Gi\n", "! undoes a hand edit: "+optimizer+" "+memoryLimit+": 4Gi to 1Gi",
		).omits("stay as they are", "env[ADDED]")
		require.Equal(t, []string{optimizer + " " + memoryLimit, added}, s.drift())
		s.requireConditions("drifted")

		s.save(object{"onDrift": "stop"})
		s.run(upgrade, planOnly).fails("4Gi to 1Gi", "onDrift is stop")
		s.run(upgrade).fails("onDrift is stop", optimizer+" "+memoryLimit)
		s.run(upgrade, "CLOUDPILOT_INSTALLER=shell").fails("The shell installer cannot find hand edits")
		// An edit that the values now explain is not undone.
		s.save(object{"preRunCommand": naValues("controller: {resources: {limits: {memory: 4Gi}}}")})
		s.run(upgrade, planOnly).succeeds().omits("undoes")
	})

	s.save(object{"preRunCommand": naValues("controller: {resources: {limits: {memory: 1Gi}}}"), "onDrift": nil})
	s.run(upgrade).succeeds("This undoes a hand edit: " + optimizer + " " + memoryLimit)
	require.Equal(t, "1Gi", s.liveField(optimizerDeployment, ".spec.template.spec.containers[0].resources.limits.memory"))
	require.Contains(t, s.recorded(), "This undoes a hand edit: "+optimizer+" "+memoryLimit)
	require.NotContains(t, s.recorded(), "4Gi")
	require.NotContains(t, s.recorded(), "s3cr3t-w0rd")
	require.Equal(t, []string{added}, s.drift(), "a field that the chart does not set stays")
}

func TestHelmRunByHandAndEditsBesideTheReleaseAreDrift(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.putOverlay("spot", pricedAt("1"))
	s.putOverlay("gone", object{"requirements": []any{}, "price": "3", "weight": 5})
	// kubectl manages the defaults of a CRD that it has made.
	s.apply(strings.NewReplacer("example.com", "samples.cloudpilot-console.example", "Widget", "NodePool", "widgets", "nodepools").
		Replace(widgets("v1alpha1", "maxNodes", "")))
	s.run(installNA).succeeds()
	chart := sampleToUpgrade(t, "0.9.0", "aws")
	s.installWithPlainHelm(naRelease, chart, chart.Version, "--reuse-values")
	s.run(getStatus).succeeds("It is ready, and as it was last applied.")

	s.installWithPlainHelm(naRelease, chart, chart.Version, "--reuse-values", "--set", "logLevel=debug")
	s.tool("kubectl", "delete", "service", "cloudpilot-aws-optimizer")
	s.tool("kubectl", "delete", "nodeoverlay", "gone")
	s.tool("kubectl", "patch", "nodeoverlay", "spot", "--type", "merge", "--patch", `{"spec": {"price": "2"}}`)
	s.tool("kubectl", "patch", "crd", sampleNodePools, "--type", "json", "--patch",
		`[{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema/description", "value": "mine"}]`)
	edits := []string{
		"Release/cloudpilot values.logLevel", "Service/cloudpilot-aws-optimizer .",
		"CustomResourceDefinition/" + sampleNodePools + " spec.versions", "NodeOverlay/spot spec.price", "NodeOverlay/gone .",
	}
	s.run(getStatus).succeeds("Edited by hand: Service/cloudpilot-aws-optimizer (deleted)")
	require.Equal(t, edits, s.drift())

	undone := s.run(upgrade).succeeds()
	for _, edit := range edits {
		undone.says("This undoes a hand edit: " + strings.TrimSuffix(edit, " ."))
	}
	s.requireConditions()
}

func TestRollbackByHandIsAnEditAndAnUpgradeByHandIsNotUndone(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"targetRelease": "0.8.0", "autoUpgrade": true, "onDrift": "stop"})
	s.run(installNA).succeeds()
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.8.1", "aws"), "0.18.1", "--reuse-values")
	s.save(object{"targetRelease": nil})
	s.run(upgrade).succeeds("from 0.18.1 to 0.19.0")

	s.tool("helm", "rollback", naRelease)

	s.unchangedBy(func() { s.run(autoUpgrade).fails("onDrift is stop", "Release/cloudpilot chart.version") })
}

func TestPlanShowsWhatARecoveryDeletes(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0")
	commandHomeFile(s, "chart.tgz", string(sampleToUpgrade(t, "0.9.0", "aws").Archive))
	// The other objects are made before the API server refuses the Deployment.
	s.paste("helm upgrade cloudpilot chart.tgz --namespace cloudpilot --reuse-values --set fullnameOverride=extra,dnsPolicy=wrong").fails()

	s.run(upgrade, planOnly).succeeds("needs recovery", "-ServiceAccount/extra:").omits("hand edit")
	s.run(upgrade).succeeds()

	require.Empty(t, s.tool("kubectl", "get", "serviceaccount", "extra", "--ignore-not-found"))
}

// addMutatingWebhook stamps each Deployment with an annotation that is new each time, and moves its image to a mirror.
func (s *scene) addMutatingWebhook() {
	s.tb.Helper()
	var calls atomic.Int32
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(s.tb, json.NewDecoder(r.Body).Decode(&review))
		patch := fmt.Sprintf(`[{"op": "add", "path": "/metadata/annotations/stamp", "value": "%d"},
			{"op": "add", "path": "/spec/template/spec/containers/0/image", "value": "mirror.example.com/pause"}]`, calls.Add(1))
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		assert.NoError(s.tb, json.NewEncoder(w).Encode(review))
	}))
	s.tb.Cleanup(webhook.Close)
	authority, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))
	require.NoError(s.tb, err)
	s.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: stamp}
webhooks:
  - name: stamp.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]`, webhook.URL, authority))
	s.pollUntil("the webhook is called", func() bool {
		s.paste("kubectl create deployment probe --image pause --dry-run=server")
		return calls.Load() > 0
	})
}

func TestDefaultsWebhooksAndControllersAreNoDrift(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.addMutatingWebhook()
		s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0", "--set", "controller.resources.limits.cpu=1000m")
		s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.9.0", "workloadAutoscaler"), "0.5.0")
		s.tool("kubectl", "annotate", optimizerDeployment, "example.com/endpoints=some", "--field-manager", "some-controller")
		require.NotEmpty(t, s.liveField(optimizerDeployment, ".metadata.annotations.stamp"))

		s.run(getStatus).succeeds()

		require.Equal(t, api.ComponentStateInstalled, s.record().Components[0].State)
		require.Empty(t, s.drift())
	})
}
