package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

func cpus(count string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(count)}
}

func asking(count, more string) string {
	return "pod: {containers: [{name: a, resources: {requests: {cpu: " + count + "}}}], " + more + "}"
}

// requireVerdict takes "" for no warning and for no refusal.
func requireVerdict(t *testing.T, preflight plan.Preflight, made plan.Report, warning, refusal string) {
	t.Helper()
	warnings, err := preflight.Check([]plan.Report{made})
	require.Equal(t, warning == "", len(warnings) == 0, warnings)
	require.Contains(t, fmt.Sprint(warnings), warning)
	require.Equal(t, refusal == "", err == nil, err)
	require.Contains(t, fmt.Sprint(err), refusal)
}

func TestPreflightLooksForRoom(t *testing.T) {
	t.Parallel()
	const (
		high  = "priority: 100"
		apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}, "
	)
	// A node is "CPUs,label=value". Each has four pods of one CPU.
	for name, c := range map[string]struct {
		nodes, workload, warning, refusal string
		unchanged, isWA                   bool
	}{
		"Fits":               {nodes: "16", workload: asking("12", high)},
		"TooLarge":           {nodes: "940m", workload: asking("1", ""), refusal: "1 node with less than 1 cpu allocatable"},
		"LimitIsTheRequest":  {nodes: "16", workload: "pod: {containers: [{name: a, resources: {limits: {cpu: 17}}}]}", refusal: "17 cpu"},
		"OnlyOneIsLarge":     {nodes: "16 4", workload: "replicas: 2, " + asking("8", apart), refusal: "has it for 1"},
		"AgentFitsNowhere":   {nodes: "16", workload: "kind: DaemonSet, " + asking("500", ""), refusal: "DaemonSet app fits no node"},
		"AgentFitsSome":      {nodes: "16 4", workload: "kind: DaemonSet, " + asking("8", ""), warning: "too large for 1 node"},
		"Preempts":           {nodes: "16 16", workload: "replicas: 2, " + asking("15", apart+high), warning: "preempt about 6 pods"},
		"TakesTheFreeNode":   {nodes: "16 32", workload: asking("15", high)},
		"AgentPreemptsOnAll": {nodes: "4 4 8", workload: "kind: DaemonSet, " + asking("1", high), warning: "preempt about 2 pods"},
		"ReplicasAddUp":      {nodes: "16", workload: "replicas: 2, " + asking("7", high), warning: "preempt about 2 pods"},
		"NoHigherPriority":   {nodes: "16", workload: asking("15", ""), warning: "no free room now for 1 pod"},
		"NeverPreempts":      {nodes: "16", workload: asking("15", high+", preemptionPolicy: Never"), warning: "no free room"},
		"StartsNoPod":        {nodes: "16", workload: asking("15", high), unchanged: true},
		"NoNodes":            {workload: asking("1", ""), warning: "has to cover namespace cloudpilot"},
		"Fargate":            {nodes: "2,eks.amazonaws.com/compute-type=fargate", workload: asking("4", ""), warning: "a Fargate profile has"},
		"FargateAndOthers":   {nodes: "2,eks.amazonaws.com/compute-type=fargate 2", workload: asking("4", ""), refusal: "fits no node"},
		"FargatesWebhook":    {nodes: "2", workload: asking("4", "schedulerName: fargate-scheduler"), warning: "a Fargate profile has"},
		"AutoMode":           {nodes: "2,eks.amazonaws.com/compute-type=auto", workload: asking("4", ""), warning: "EKS Auto Mode"},
		"KarpenterForOthers": {nodes: "2,karpenter.sh/nodepool=a", workload: asking("4", ""), isWA: true, warning: "a NodePool has to allow"},
		"NotForItself":       {nodes: "2,karpenter.sh/nodepool=a", workload: asking("4", ""), refusal: "fits no node"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			preflight := plan.Preflight{PodsOn: func(placement.Node, placement.Workload) ([]placement.Resident, error) {
				one := placement.Resident{Requests: cpus("1")}
				return []placement.Resident{one, one, one, one}, nil
			}}
			for i, described := range strings.Fields(c.nodes) {
				size, label, _ := strings.Cut(described, ",")
				key, value, _ := strings.Cut(label, "=")
				each := node(fmt.Sprint("node-", i), "apps")
				each.Allocatable, each.Labels[key] = cpus(size), value
				preflight.Nodes = append(preflight.Nodes, each)
			}
			made := report(t, c.workload)
			if made.Workloads[0].Unchanged = c.unchanged; c.isWA {
				made.Step.Component = wa
			}
			requireVerdict(t, preflight, made, c.warning, c.refusal)
		})
	}
}

func TestQuotaHasToHoldEveryReplicaButNotThoseThatAreReplaced(t *testing.T) {
	t.Parallel()
	const otherClass = ", scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}"
	for name, c := range map[string]struct {
		spec, used, refusal string
		livePods            int
	}{
		"Room":              {spec: "hard: {requests.cpu: 4}"},
		"OnlyOneFits":       {spec: "hard: {requests.cpu: 3}", refusal: "would bring requests.cpu to 4"},
		"OthersUseIt":       {spec: "hard: {cpu: 4}", used: "cpu: 1", refusal: "would bring cpu to 5"},
		"Count":             {spec: "hard: {pods: 1}", refusal: "would bring pods to 2"},
		"FullWithOurOwn":    {spec: "hard: {cpu: 4}", used: "cpu: 4", livePods: 2},
		"OneMoreReplica":    {spec: "hard: {cpu: 3}", used: "cpu: 2", livePods: 1, refusal: "would bring cpu to 4"},
		"OverButNotGrowing": {spec: "hard: {cpu: 1}", used: "cpu: 4", livePods: 2},
		"OtherScope":        {spec: "hard: {pods: 0}" + otherClass},
		"OtherResource":     {spec: "hard: {secrets: 0, limits.cpu: 0}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := report(t, "replicas: 2, "+asking("2", ""))
			for range c.livePods {
				made.Workloads[0].LivePods = append(made.Workloads[0].LivePods, made.Workloads[0].Pod)
			}
			quotas := "[{metadata: {name: team, namespace: cloudpilot}, spec: {" + c.spec + "}, status: {used: {" + c.used + "}}}]"
			require.NoError(t, yaml.UnmarshalStrict([]byte(quotas), &made.Quotas))
			requireVerdict(t, plan.Preflight{Nodes: []placement.Node{node("a", "apps")}}, made, "", c.refusal)
		})
	}
}

func TestSomeNodesSufficeOnlyIfNoOtherCouldChangeTheVerdict(t *testing.T) {
	t.Parallel()
	const spread = "pod: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: pool, whenUnsatisfiable: DoNotSchedule}]}"
	for name, c := range map[string]struct {
		workload            string
		unchanged, suffices bool
	}{
		"Fits":               {suffices: true},
		"MayFitAnother":      {workload: "pod: {nodeSelector: {pool: gpu}}"},
		"UnchangedMisfit":    {workload: "pod: {nodeSelector: {pool: gpu}}", unchanged: true},
		"Spread":             {workload: spread},
		"UnchangedSpread":    {workload: spread, unchanged: true, suffices: true},
		"DaemonSet":          {workload: "kind: DaemonSet"},
		"UnchangedDaemonSet": {workload: "kind: DaemonSet", unchanged: true, suffices: true},
	} {
		made := report(t, c.workload)
		made.Workloads[0].Unchanged = c.unchanged
		require.Equal(t, c.suffices, plan.Preflight{Nodes: []placement.Node{node("a", "apps")}}.NodesSuffice([]plan.Report{made}), name)
	}
}
