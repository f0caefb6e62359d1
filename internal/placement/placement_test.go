package placement

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func node(name, zone, pool string, taints ...corev1.Taint) Node {
	labels := map[string]string{"host": name, "pool": pool}
	if zone != "" {
		labels["zone"] = zone
	}
	return Node{Name: name, Labels: labels, Taints: taints}
}

func taint(key string, effect corev1.TaintEffect) corev1.Taint {
	return corev1.Taint{Key: key, Value: "yes", Effect: effect}
}

func workload(t *testing.T, kind string, replicas int32, pod string) Workload {
	t.Helper()
	made := Workload{Kind: kind, Name: "web", Namespace: "home", Replicas: &replicas, PodLabels: map[string]string{"app": "web"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(pod), &made.Pod))
	return made
}

func nodeAffinity(terms string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}\n"
}

func antiAffinity(term string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}\n"
}

const ownPods = "labelSelector: {matchLabels: {app: web}}"

func zoneSpread(fields string) string {
	return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, " + fields + "}]\n"
}

func TestObstacleNamesWhatKeepsAPodOffANode(t *testing.T) {
	t.Parallel()
	plain, tainted := node("n1", "a", "apps"), node("n1", "a", "apps", taint("infra", corev1.TaintEffectNoSchedule))
	cordoned := Node{Name: "n1", Unschedulable: true}
	const untolerated = "with the untolerated taint infra=yes:NoSchedule"
	for _, c := range []struct {
		name, kind, pod string
		node            Node
		want            string
	}{
		{name: "MatchingSelector", pod: "nodeSelector: {pool: apps, zone: a}", node: plain},
		{name: "SelectorWithAnotherValue", pod: "nodeSelector: {pool: apps, zone: b}", node: plain, want: "without the label zone=b"},
		{name: "EmptyValueStillNeedsTheLabel", pod: `nodeSelector: {spot: ""}`, node: plain, want: "without the label spot="},
		{name: "OtherNodeName", pod: "nodeName: n2", node: plain, want: "not named n2"},
		{name: "AnyAffinityTerm", node: plain, pod: nodeAffinity(
			"{matchExpressions: [{key: pool, operator: In, values: [infra]}]}, {matchExpressions: [{key: zone, operator: Exists}]}")},
		{name: "EveryExpressionOfATerm", node: plain, want: "outside the node affinity (zone Exists and pool NotIn apps,batch)", pod: nodeAffinity(
			"{matchExpressions: [{key: zone, operator: Exists}, {key: pool, operator: NotIn, values: [apps, batch]}]}")},
		{name: "AffinityByName", node: plain, pod: nodeAffinity("{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}")},
		{name: "AffinityBesideASelector", node: plain, want: "outside the node affinity (pool DoesNotExist)",
			pod: "nodeSelector: {zone: a}\n" + nodeAffinity("{matchExpressions: [{key: pool, operator: DoesNotExist}]}")},
		{name: "Taint", node: tainted, want: untolerated},
		{name: "TolerationByValue", pod: `tolerations: [{key: infra, value: "yes"}]`, node: tainted},
		{name: "TolerationOfEverything", pod: "tolerations: [{operator: Exists}]", node: tainted},
		{name: "TolerationOfAnotherValue", pod: "tolerations: [{key: infra, value: maybe}]", node: tainted, want: untolerated},
		{name: "TolerationOfAnotherEffect", pod: "tolerations: [{key: infra, operator: Exists, effect: NoExecute}]", node: tainted, want: untolerated},
		{name: "SoftTaint", node: node("n1", "a", "apps", taint("infra", corev1.TaintEffectPreferNoSchedule))},
		{name: "Cordon", node: cordoned, want: "with the untolerated taint node.kubernetes.io/unschedulable:NoSchedule"},
		{name: "DaemonSetIgnoresACordon", kind: "DaemonSet", node: cordoned},
		{name: "HardSpreadNeedsItsLabel", pod: zoneSpread(ownPods), node: node("n1", "", "apps"), want: "without the label zone, which topologySpreadConstraints needs"},
		{name: "SoftSpreadDoesNot", pod: "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]", node: plain},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			require.Equal(t, c.want, newFilter(workload(t, c.kind, 1, c.pod)).obstacle(c.node))
		})
	}
}

func TestCheckCountsThePodsThatFindANode(t *testing.T) {
	t.Parallel()
	// Zone b has only a node that is tainted, and in another pool.
	nodes := []Node{node("n1", "a", "apps"), node("n2", "a", "apps"), node("n3", "b", "infra", taint("infra", corev1.TaintEffectNoSchedule))}
	const tolerant = "tolerations: [{operator: Exists}]\n"
	for _, c := range []struct {
		name, pod string
		placed    int
	}{
		{"PodsShareNodes", "", 5},
		{"OneForEachHost", antiAffinity("topologyKey: host, " + ownPods), 2},
		{"OneForEachZone", antiAffinity("topologyKey: zone, " + ownPods), 1},
		{"AntiAffinityOverAnAbsentLabel", antiAffinity("topologyKey: rack, " + ownPods), 5},
		{"AntiAffinityToOtherPods", antiAffinity("topologyKey: host, labelSelector: {matchLabels: {app: db}}"), 5},
		{"AntiAffinityWithNoSelector", antiAffinity("topologyKey: host"), 5},
		{"AntiAffinityInItsOwnNamespace", antiAffinity("topologyKey: host, namespaces: [home], " + ownPods), 2},
		{"AntiAffinityInEveryNamespace", antiAffinity("topologyKey: host, namespaces: [away], namespaceSelector: {}, " + ownPods), 2},
		{"AntiAffinityInAnotherNamespace", antiAffinity("topologyKey: host, namespaces: [away], " + ownPods), 5},
		{"AntiAffinityToOtherTenants", antiAffinity("topologyKey: host, mismatchLabelKeys: [app], labelSelector: {}"), 5},
		{"TaintedZoneCountsForSpread", zoneSpread(ownPods), 1},
		{"UnlessTaintsAreHonoured", zoneSpread(ownPods + ", nodeTaintsPolicy: Honor"), 5},
		{"UnselectedZoneDoesNotCount", "nodeSelector: {pool: apps}\n" + zoneSpread(ownPods), 5},
		{"UnlessAffinityIsIgnored", "nodeSelector: {pool: apps}\n" + zoneSpread(ownPods+", nodeAffinityPolicy: Ignore"), 1},
		{"SpreadAlternates", tolerant + zoneSpread(ownPods), 5},
		{"TooFewDomains", tolerant + zoneSpread(ownPods+", minDomains: 3"), 2},
		{"SpreadWithAnEmptySelectorCountsNoPods", zoneSpread("labelSelector: {}"), 5},
		{"SpreadAndAntiAffinity", tolerant + zoneSpread(ownPods) + antiAffinity("topologyKey: host, "+ownPods), 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			fit := Check(workload(t, "Deployment", 5, c.pod), nodes)
			require.Equal(t, c.placed, fit.Placed)
			require.Equal(t, c.placed == 5, fit.OK())
		})
	}
}

func TestCheckTakesAnyNumberOfReplicas(t *testing.T) {
	t.Parallel()
	require.True(t, Check(workload(t, "Deployment", 0, ""), nil).OK())
	require.True(t, Check(workload(t, "Deployment", 1<<31-1, ""), []Node{{Name: "n1"}}).OK())
	require.False(t, Check(Workload{Kind: "Job"}, nil).OK())
}

func TestExplainNamesTheWorkloadAndTheCommonestObstacles(t *testing.T) {
	t.Parallel()
	nodes := []Node{node("n1", "a", "apps"), node("n2", "a", "apps"), node("n3", "b", "infra", taint("infra", corev1.TaintEffectNoExecute))}
	require.Equal(t, "Job web fits no node, since the cluster has none.", Check(workload(t, "Job", 1, ""), nil).Explain())
	require.Equal(t, "Job web fits no node: 2 nodes without the label pool=infra; 1 node with the untolerated taint infra=yes:NoExecute.",
		Check(workload(t, "Job", 1, "nodeSelector: {pool: infra}"), nodes).Explain())
	require.Equal(t, "Deployment web needs room for 3 pods and has it for 2, on 2 eligible nodes: required anti-affinity allows one pod for each host.",
		Check(workload(t, "Deployment", 3, antiAffinity("topologyKey: host, "+ownPods)), nodes[:2]).Explain())

	var various []Node
	for i := range 9 {
		various = append(various, node("n", "a", "apps", taint(fmt.Sprint("team-", i), corev1.TaintEffectNoSchedule)))
	}
	explanation := Check(workload(t, "Job", 1, ""), various).Explain()
	require.Contains(t, explanation, "team-4")
	require.NotContains(t, explanation, "team-5")
}
