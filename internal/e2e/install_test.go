package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const (
	installDedicated = "{key: example.com/dedicated, operator: Equal, value: platform, effect: NoSchedule}"
	installSpot      = "{key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}"
	installCritical  = "{key: CriticalAddonsOnly, operator: Exists}"
)

func installTolerating(tolerations string) string {
	list := "tolerations: [" + tolerations + "]"
	return list + "\ncertGenerator:\n  " + list + "\nvictoriaMetrics:\n  " + list + "\n"
}

func installedCRDs(s *scene) []string {
	names := s.tool("kubectl", "get", "crds", "--output", "jsonpath={.items[*].spec.names.plural}")
	return strings.Fields(names)
}

func TestBothAutoscalersLandOnTheChosenNodesWithThePreviewedValues(t *testing.T) {
	t.Parallel()
	const selector = "nodeSelector: {example.com/pool: platform}"
	// Nulls over a default, under one and over nothing, with lists, numbers and strings that look like something else.
	const richNA = `
podDisruptionBudget: null
podAnnotations: {a.b/c: "010", switch: "on", literal: "a,b=c\\d é"}`
	const richWA = `
limiter: {burst: null, windowSeconds: 1234567}
resources: {limits: null, requests: {cpu: 0.25}}
env: [{name: EMPTY, value: ""}]
`
	requests := object{"requests": object{"cpu": "1", "memory": "1Gi"}}
	for _, c := range []struct {
		provider, naHelm, waHelm, identity string
		na, tolerations                    string
		// wantNA holds values by their paths, with a space between the keys.
		wantNA object
	}{
		{
			provider: "aws", naHelm: "helm3", waHelm: "helm4", identity: "arn:aws:iam::012345678901:role/a,b=c", tolerations: installDedicated,
			na: selector + "\ntolerations: [" + installCritical + ", " + installDedicated + "]",
			wantNA: object{
				"nodeSelector": object{"example.com/pool": "platform"}, "settings clusterName": "demo", "controller resources": requests,
				"serviceAccount annotations eks.amazonaws.com/role-arn": "arn:aws:iam::012345678901:role/a,b=c",
			},
		},
		{
			provider: "azure", naHelm: "helm4", waHelm: "helm3", identity: "0123-4567", tolerations: installSpot + ", " + installDedicated,
			na: selector + "\ntolerations: [" + installCritical + ", " + installSpot + ", " + installDedicated + "]",
			wantNA: object{
				"settings": object{"clusterName": "demo", "tags": object{"cluster": "demo"}}, "controller resources": requests,
				"controller env": []any{object{"name": "AZURE_SUBSCRIPTION_ID", "value": "012345678901"}, object{"name": "LOCATION", "value": "region-1"}},
				"serviceAccount annotations azure.workload.identity/client-id": "0123-4567", "podLabels azure.workload.identity/use": "true",
			},
		},
		{
			provider: "gcp", naHelm: "helm3", waHelm: "helm4", identity: "na@demo-project.iam.gserviceaccount.com", tolerations: installDedicated,
			na: "controller:\n  " + selector + "\n  tolerations: [" + installDedicated + "]",
			wantNA: object{
				"controller settings":  object{"projectID": "demo-project", "clusterName": "demo", "clusterLocation": "region-1"},
				"controller resources": requests, "credentials enabled": false,
				"serviceAccount annotations iam.gke.io/gcp-service-account": "na@demo-project.iam.gserviceaccount.com",
			},
		},
	} {
		t.Run(c.provider, func(t *testing.T) {
			t.Parallel()
			// Only tolerations let a pod on to any node, and only the selector keeps the Node Autoscaler from the spare ones.
			nodes := []lab.Node{
				node("platform-a", "a", "platform", dedicated), node("platform-b", "b", "platform", dedicated),
				node("spare-a", "a", "spare", dedicated), node("spare-b", "b", "spare", dedicated),
			}
			s := newScene(t, setup{provider: c.provider, helm: c.naHelm, nodes: nodes})
			s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"identity": c.identity}).Expect(http.StatusOK)
			s.save(object{
				"preRunCommand": "export CLOUDPILOT_REBALANCE_VERSION=0.17.0 CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION=0.3.0\n" +
					"export STORAGE_CLASS=standard\n" + naValues(c.na+richNA) +
					waValues(installTolerating(c.tolerations)+richWA+"nodeAgent:\n  nodeSelector: {example.com/pool: spare}"),
				"imageSource":    "mirror.example/team",
				"postRunCommand": `echo "after $CLUSTER_NAME on $CLOUD_PROVIDER"`,
			})

			preview := apptest.Data[api.Check](s.console.Call(http.MethodPost, "/clusters/"+s.id+"/setting/check", object{})).Values

			s.run(installNA).succeeds("scale nothing", "after demo on "+c.provider).omits("example.com", "warning")
			s.useHelm(c.waHelm)
			s.run(installWA).succeeds("scale nothing", "[empty-output]", "[mangled-output]", "[no-effect]").
				omits("after demo", "example.com", "234567")

			require.Equal(t, []string{"platform-a", "platform-b"}, s.nodesOf("optimizer"))
			require.Equal(t, []string{"spare-a", "spare-b"}, s.nodesOf("node-agent"))
			require.Len(t, slices.DeleteFunc(append(s.nodesOf("controller"), s.nodesOf("victoria-metrics")...), func(n string) bool { return n == "" }), 2)
			require.Equal(t, []string{c.provider + "-optimizer-0.19.0 deployed"}, s.history(naRelease))
			require.Equal(t, []string{"workload-autoscaler-0.5.0 deployed"}, s.history(waRelease))
			require.ElementsMatch(t, []string{
				"capacitybuffers", "nodeclaims", "nodeoverlays", "nodepools", "autoscalingpolicies", "recommendations", "updatewindows",
			}, installedCRDs(s))

			require.Equal(t, s.values(naRelease, "--all"), preview.Na.Effective)
			require.Equal(t, s.values(waRelease, "--all"), preview.Wa.Effective)
			require.Equal(t, "standard", dig(preview.Wa.Effective, "victoriaMetrics", "storageClass"))
			require.Equal(t, "mirror.example/team/pause", dig(preview.Na.Effective, "controller", "image", "repository"))

			na, wa := s.values(naRelease), s.values(waRelease)
			for path, want := range c.wantNA {
				require.Equal(t, want, dig(na, strings.Fields(path)...), path)
			}
			require.NotContains(t, na, "nodeAgent")
			require.NotContains(t, wa, "nodeSelector")
			require.NotContains(t, wa, "controller")
			require.Equal(t, c.provider == "azure", dig(wa, "nodeAgent", "tolerations") != nil, "the Spot toleration")
			require.False(t, s.record().PendingChanges)
		})
	}
}

func TestEachLayerBeatsTheOneBelow(t *testing.T) {
	t.Parallel()
	const customer = `
logLevel: debug
podAnnotations: {literal: "${HOME} $(id) a,b=c\\d"}
controller:
  resources: {requests: {cpu: 250m}}
settings: {clusterName: mine}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: example.com/pool, operator: In, values: [other]}]}]`
	for _, c := range []struct {
		provider, helm string
		lands          []string
	}{
		// AWS clears the node affinity above the customer's layer, and Azure below it.
		{"aws", "helm4", []string{"apps-a", "apps-b"}},
		{"azure", "helm3", []string{"other-a", "other-b"}},
	} {
		t.Run(c.provider, func(t *testing.T) {
			t.Parallel()
			// Azure's generated tolerations open the other nodes, which are closed on AWS.
			spot := corev1.Taint{Key: "kubernetes.azure.com/scalesetpriority", Value: "spot", Effect: corev1.TaintEffectNoSchedule}
			nodes := []lab.Node{node("apps-a", "a", "apps"), node("apps-b", "b", "apps"), node("other-a", "a", "other", spot), node("other-b", "b", "other", spot)}
			s := newScene(t, setup{provider: c.provider, helm: c.helm, nodes: nodes})
			s.save(object{"preRunCommand": naValues(customer)})

			s.run(installNA).succeeds()

			require.Equal(t, c.lands, s.nodesOf("optimizer"))
			all := s.values(naRelease, "--all")
			require.EqualValues(t, 2, all["replicas"])
			require.Equal(t, "debug", all["logLevel"])
			require.Equal(t, `${HOME} $(id) a,b=c\d`, dig(all, "podAnnotations", "literal"))
			require.Equal(t, object{"cpu": "250m", "memory": "1Gi"}, dig(all, "controller", "resources", "requests"))
			require.Equal(t, "demo", dig(all, "settings", "clusterName"))
			require.NotNil(t, dig(all, "affinity", "podAntiAffinity"))
		})
	}
}

func TestImageSourceMovesEveryImageButNotOfADevelopmentRelease(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "gcp"})
	images := func() []string {
		var repositories []string
		for image := range strings.FieldsSeq(s.tool("kubectl", "get", "deployments,statefulsets,daemonsets", "--output", "jsonpath={..image}")) {
			repositories = append(repositories, image[:strings.IndexAny(image, ":@")])
		}
		return repositories
	}
	const mirrored = "mirror.example/team/pause"
	s.save(object{"imageSource": "mirror.example/team", "preRunCommand": naValues("controller: {image: {repository: mine.example/na}}")})

	s.run(installNA).succeeds()
	s.run(installWA).succeeds()
	require.Equal(t, slices.Repeat([]string{mirrored}, 4), images())
	require.Equal(t, mirrored, dig(s.values(waRelease), "image", "certGenerator", "repository"))

	releases, err := samples.Releases()
	require.NoError(t, err)
	chart := releases[len(releases)-1].Charts["gcp"]
	s.console.Call(http.MethodPut, "/releases/0.10.0-dev.1", object{"channel": "development", "charts": object{
		"gcp": object{"repository": repotest.HTTP(t, "", "", chart.Archive), "name": chart.Name, "version": chart.Version},
	}}).Expect(http.StatusOK)
	s.save(object{"channel": "development"})

	s.run(installNA).succeeds()
	require.Equal(t, "mine.example/na", dig(s.values(naRelease), "controller", "image", "repository"))
}

func TestOnlyTheCommandsOwnLineTurnsNodeAgentOff(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "universal", helm: "helm3"})
	enabled := func() any { return dig(s.values(waRelease), "nodeAgent", "enable") }
	const on, off = "\nexport ENABLE_NODE_AGENT=true\n", "\nexport ENABLE_NODE_AGENT=false\n"
	s.save(object{"preRunCommand": "export ENABLE_NODE_AGENT=FALSE\n" + waValues("nodeAgent: {enable: false}")})
	text := s.command(installWA)

	s.paste(text, "ENABLE_NODE_AGENT=false").succeeds()
	require.Equal(t, true, enabled())
	require.Equal(t, []string{"apps-a", "apps-b", "platform-a", "platform-b"}, s.nodesOf("node-agent"))
	require.Subset(t, []string{"apps-a", "apps-b"}, append(s.nodesOf("controller"), s.nodesOf("victoria-metrics")...))

	s.paste(strings.Replace(text, on, "\nexport ENABLE_NODE_AGENT=False\n", 1)).succeeds()
	require.Equal(t, false, enabled())
	require.Empty(t, s.tool("kubectl", "get", "daemonsets", "--output", "name"))

	require.NotContains(t, s.command(upgrade), on)
	s.save(object{"enableNodeAgent": false})
	require.Contains(t, s.command(installWA), off)
	require.Contains(t, s.command(upgrade), off)
}

func TestNodeAgentSelectorVariableReplacesTheCustomersWhole(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "universal"})
	values := "CLOUDPILOT_WA_HELM_VALUES=nodeAgent: {nodeSelector: {topology.kubernetes.io/zone: a}}"

	s.run(installWA, values, `NODE_AGENT_NODE_SELECTOR={"example.com/pool": "platform"}`).succeeds()

	require.Equal(t, object{"example.com/pool": "platform"}, dig(s.values(waRelease), "nodeAgent", "nodeSelector"))
	require.Equal(t, []string{"platform-a", "platform-b"}, s.nodesOf("node-agent"))
}

func TestTracefsStaysOffUntilItsVariableTurnsItOn(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "scaleway", nodes: usualNodes()[:1]})
	mounts := func() string {
		return s.tool("kubectl", "get", "daemonset", "cloudpilot-node-agent", "--output", "jsonpath={..hostPath.path}")
	}
	s.save(object{"preRunCommand": waValues("nodeAgent: {tracefs: {enabled: true}}")})

	s.run(installWA, "NODE_AGENT_TRACEFS_ENABLED=FALSE").succeeds()
	s.run(installWA).succeeds()
	require.Equal(t, "/sys/kernel/debug", mounts())

	s.run(installWA, "NODE_AGENT_TRACEFS_ENABLED=True").succeeds()
	require.Equal(t, "/sys/kernel/debug /sys/kernel/tracing", mounts())
}

func TestUnreadyNodeAgentOnlyWarns(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "universal"})
	s.cluster.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		if pod.Spec.NodeName == "apps-b" && pod.Labels["app.kubernetes.io/component"] == "node-agent" {
			return lab.ImagePullBackOff
		}
		return lab.Ready
	})

	s.run(installWA).succeeds("warning: Not ready yet: DaemonSet cloudpilot-node-agent", "ImagePullBackOff")

	run := s.runs()[0]
	require.EqualValues(t, "succeeded", run.Status)
	require.EqualValues(t, "warned", run.Steps[len(run.Steps)-1].Status)
}
