package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const restrictedValues = `
podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
controller: {securityContext: {capabilities: {drop: [ALL]}}}
`

// apply gives kubectl a manifest.
func (s *scene) apply(manifest string) {
	s.tb.Helper()
	s.paste(`kubectl apply --filename - <<<"$MANIFEST"`, "MANIFEST="+manifest).succeeds()
}

// forbid adds a policy against the objects for which an expression holds, and waits until it refuses kubectl's probe.
func (s *scene) forbid(resource, expression, message, probe string) {
	s.tb.Helper()
	s.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [%[1]s], operations: [CREATE, UPDATE]}]}
  validations: [{expression: %[2]q, message: %[3]q}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, resource, "!("+expression+")", message))
	s.pollUntil("the policy is in force", func() bool { return strings.Contains(s.paste("kubectl "+probe+" --dry-run=server").output, message) })
}

// setQuota waits until the quota's controller has counted.
func (s *scene) setQuota(spec, counted string) {
	s.tb.Helper()
	s.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: cloudpilot}, spec: " + spec + "}")
	s.pollUntil("the quota is counted", func() bool {
		return s.liveField("resourcequota/team", ".status.used.pods")+" of "+s.liveField("resourcequota/team", ".status.hard.pods") == counted
	})
}

func TestPodSecurityRefusesTheControllerAndOnlyWarnsOfNodeAgent(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES="+restrictedValues).succeeds()
	s.tool("kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")

	s.unchangedBy(func() {
		s.run(upgrade).fails("refuses the pods of Deployment cloudpilot-aws-optimizer", `violates PodSecurity "restricted:latest"`, "seccompProfile").
			omits("with the values", "Terraform", "SKIP_PLACEMENT")
		s.run(upgrade, planOnly, "CLOUDPILOT_SKIP_ADMISSION_CHECK=true").succeeds("warning: The API server refuses the pods")
		s.run(upgrade, planOnly, "CLOUDPILOT_NA_HELM_VALUES=replicas: 0").succeeds()
		s.run(upgrade, planOnly, "CLOUDPILOT_NA_HELM_VALUES="+restrictedValues+"serviceAccount: {create: false, name: absent}").
			fails("serviceaccount", "not found")
		s.run(upgrade, planOnly, "CLOUDPILOT_NA_HELM_VALUES="+restrictedValues+"serviceAccount: {create: false}").
			fails("runs as ServiceAccount/cloudpilot-aws-optimizer, which this run would delete")
	})

	s.tool("kubectl", "label", "--overwrite", "namespace", namespace,
		"pod-security.kubernetes.io/enforce=baseline", "pod-security.kubernetes.io/warn=restricted")
	s.run(installWA, "CLOUDPILOT_TIMEOUT=5").succeeds(
		"warning: The API server refuses the pods of DaemonSet cloudpilot-node-agent", "hostPath volumes",
		`warning: The API server warns: would violate PodSecurity "restricted:latest"`, "FailedCreate")
	require.Contains(t, *s.record().Components[1].Problems, "DaemonSet cloudpilot-node-agent (0 of 4 pods ready)")
}

func TestQuotasAreAskedInTheRealNamespace(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.tool("kubectl", "create", "priorityclass", lab.LimitedPriorityClass, "--value", "1000")
	limited := "priorityClassName: " + lab.LimitedPriorityClass
	s.save(object{"preRunCommand": naValues(limited)})

	s.unchangedBy(func() {
		s.run(installNA, planOnly).succeeds("It does not exist, and a plan does not make it")
		s.run(installNA).fails("insufficient quota", "needs a ResourceQuota whose scopeSelector has PriorityClass In ["+lab.LimitedPriorityClass+"]",
			"Namespace cloudpilot was made for this check, and has been removed again.")
	})
	require.Nil(t, s.record().KubeSystemUID)

	s.tool("kubectl", "create", "namespace", namespace)
	scope := ", scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [" + lab.LimitedPriorityClass + "]}]}}"
	s.setQuota("{hard: {pods: 1}"+scope, "0 of 1")
	s.unchangedBy(func() {
		s.run(installNA).fails("would bring pods to 2, and ResourceQuota team in namespace cloudpilot allows 1")
	})

	s.setQuota("{hard: {pods: 2}"+scope, "0 of 2")
	s.run(installNA).succeeds()
	s.setQuota("{hard: {pods: 2}"+scope, "2 of 2")
	// The quota is full, but with the pods that are replaced.
	s.save(object{"preRunCommand": naValues(limited + "\nlogLevel: debug")})
	s.run(upgrade, planOnly).succeeds()
	s.save(object{"preRunCommand": naValues(limited + "\nlogLevel: debug\nstrategy: {rollingUpdate: {maxUnavailable: 0}}")})
	s.run(upgrade, planOnly).fails("exceeded quota: team")
}

func TestSecondPasteOfAFirstInstallLeavesTheNamespaceToTheFirst(t *testing.T) {
	t.Parallel()
	var approvals atomic.Int32
	secondIsApproved, firstHasEnded := make(chan struct{}), make(chan struct{})
	s := newScene(t, setup{console: apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case !strings.HasSuffix(r.URL.Path, "/installer/approve"):
				console.ServeHTTP(w, r)
			case approvals.Add(1) == 1:
				<-secondIsApproved
				console.ServeHTTP(w, r)
			default:
				// Its answer is sent when this returns, so it has yet to store a release.
				console.ServeHTTP(w, r)
				close(secondIsApproved)
				<-firstHasEnded
			}
		})
	}}})
	maker := s.start(s.command(installNA))
	s.pollUntil("the namespace is made", func() bool { return approvals.Load() == 1 })
	winner := s.start(s.command(installNA))

	turnedAway := maker.wait()
	close(firstHasEnded)

	turnedAway.fails("Another run is in progress", "It stays, since another run may be using it")
	winner.wait().succeeds()
	s.requireConditions()
}

func TestOnlyThePoliciesOfTheRealNamespaceDecide(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.forbid("deployments", "request.namespace == 'default' || has(object.metadata.labels) && 'banned' in object.metadata.labels",
		"not here", "create deployment probe --image pause")
	s.forbid("pods", "has(object.metadata.labels) && 'strict' in object.metadata.labels && "+
		"(!has(object.metadata.ownerReferences) || object.spec.serviceAccountName == 'default')",
		"a pod needs an owner and its own service account", "run probe --image pause --labels strict=yes")

	s.run(installNA, planOnly).succeeds()
	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=podLabels: {strict: 'yes'}").succeeds("That trial had the default ServiceAccount")
	s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=podLabels: {strict: 'yes'}").succeeds().omits("warning")

	s.unchangedBy(func() {
		s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=additionalLabels: {banned: 'yes'}").
			fails("Kubernetes refuses Node Autoscaler 0.19.0 with the values in CLOUDPILOT_NA_HELM_VALUES", "not here")
	})
}

func TestRefusalBlamesTheValuesOnlyWhenTheyAreTheCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.tool("kubectl", "create", "clusterrole", "cloudpilot-aws-optimizer", "--verb", "get", "--resource", "pods")
	nowhere := "CLOUDPILOT_NA_HELM_VALUES={fullnameOverride: mine, nodeSelector: {example.com/pool: absent}}"

	s.unchangedBy(func() {
		for _, values := range []string{"", "logLevel: debug"} {
			s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES="+values).
				fails("Helm refuses Node Autoscaler 0.19.0. Nothing was changed.", "invalid ownership metadata").omits("values")
		}
		s.run(installNA, nowhere).fails("fits no node").omits("Terraform")
		s.run(installNA+"?provider=aws", nowhere).fails("fits no node", "Terraform saves pre_run_command")
	})
}

func TestCapacityIsRefusedAndPreemptionIsCounted(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{nodes: []lab.Node{node("apps-a", "a", "apps"), node("apps-b", "b", "apps")}})
	// Four pods on each node hold 16 of its 64 CPUs.
	for i := range 8 {
		s.apply(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: app-%d}, "+
			"spec: {nodeName: apps-%c, containers: [{name: a, image: a, resources: {requests: {cpu: 4}}}]}}", i, 'a'+i%2))
	}
	const greedy, warning = "CLOUDPILOT_NA_HELM_VALUES=controller: {resources: {requests: {cpu: 60}}}", "will preempt about 6 pods"

	s.unchangedBy(func() {
		s.run(installWA, "CLOUDPILOT_WA_HELM_VALUES=nodeAgent: {resources: {requests: {cpu: 500}}}").
			fails("DaemonSet cloudpilot-node-agent fits no node: 2 nodes with less than 500 cpu allocatable, even when empty")
		s.run(installNA, planOnly).succeeds().omits("preempt")
		s.run(installNA, greedy, planOnly).succeeds(warning)
	})

	s.run(installNA, greedy).succeeds(warning)
	require.Len(t, strings.Fields(s.paste("kubectl get pods --output name").output), 2, "the scheduler left what the warning said")
	s.run(upgrade, greedy).succeeds().omits("preempt", "no free room")
}

func TestClusterThatMakesNodesOnDemandGoesOn(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{nodes: []lab.Node{}})
	s.run(installNA, planOnly).succeeds("warning: Deployment cloudpilot-aws-optimizer gets no node", "has to cover namespace cloudpilot")

	fargate := node("fargate-a", "a", "none", dedicated)
	fargate.Labels["eks.amazonaws.com/compute-type"] = "fargate"
	s.cluster.AddNode(t, fargate)
	running := s.start(s.command(installNA))
	s.pollUntil("the pods wait for nodes", func() bool { return len(s.nodesOf("optimizer")) == 2 })
	s.cluster.AddNode(t, node("made-a", "a", "none"))
	s.cluster.AddNode(t, node("made-b", "b", "none"))

	running.wait().succeeds("a Fargate profile has to cover namespace cloudpilot").omits("tolerations")
}

func TestObjectThatIsLeftOutForWantOfItsAPIIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.publishPreflightChart("1.0.0", map[string]string{
		"values.yaml":             "serviceMonitor: {enabled: false}\nlevel: info\n",
		"templates/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tiny}, data: {level: {{ .Values.level }} }}",
		"templates/optional.yaml": `
{{- if and .Values.serviceMonitor.enabled (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: tiny}}
{{- end }}
---
{{- if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: tiny}}
{{- end }}`,
	})

	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=level: debug").succeeds().omits("left out")
	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=serviceMonitor: {enabled: true}").
		succeeds("warning: ServiceMonitor/tiny is left out, since the cluster has no API monitoring.coreos.com/v1").omits("Route")
}
