package httpapi_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

const (
	setClusters = 1000
	// slowestSetCheck is the share of the time of one "helm template" that a set's check may take for each cluster.
	slowestSetCheck = 0.05
	// slowestSaveBeside is the share of a set's check that a save may take meanwhile.
	slowestSaveBeside = 0.25
	helmTurns         = 10
)

// addDifferingCluster adds one whose labels, values and nodes are like no other's.
func addDifferingCluster(b *testing.B, c *apptest.Console, i int) (id string) {
	b.Helper()
	id = apptest.Data[api.Cluster](c.Call("POST", "/clusters", object{
		"clusterName": fmt.Sprint("cluster-", i), "cloudProvider": "aws", "region": "us-east-1", "accountID": "012345678901",
		"labels": object{"env": "prod", "team": fmt.Sprint("team-", i)},
	})).ClusterID
	c.Save(id, object{
		"naValues": fmt.Sprintf("nodeSelector: {pool: pool-%d}\ntolerations+: [{key: own-%[1]d, operator: Exists}]\n"+
			"controller: {resources: {limits: {memory: %dMi}}}", i, 2048+i),
		"waValues": fmt.Sprintf("podAnnotations: {cluster: n%d}", i),
	})
	nodes := make([]placement.Node, 5+i%20)
	for n := range nodes {
		name := fmt.Sprintf("node-%d-%d", i, n)
		nodes[n] = placement.Node{Name: name, Labels: map[string]string{
			"pool": fmt.Sprint("pool-", i), "kubernetes.io/os": "linux", "kubernetes.io/hostname": name,
			"topology.kubernetes.io/zone": fmt.Sprint("zone-", n%3),
		}}
	}
	added := cluster.Cluster{ID: uuid.MustParse(id)}
	require.NoError(b, added.RecordNodes(b.Context(), c.DB.Queries, placement.Pack(nodes)))
	return id
}

// sharedValues returns a set with placeholders, whose values no check has seen before.
func sharedValues(turn int, bothCharts bool) object {
	tolerations := fmt.Sprintf(`tolerations+: [{key: shared-%d, value: "${labels.team}", effect: NoSchedule}]`, turn)
	set := object{
		"selector": "env=prod",
		"naValues": tolerations + "\nsettings:\n  interruptionQueue: Karpenter-${clusterName}",
	}
	if bothCharts {
		set["waValues"] = fmt.Sprintf("%s\ncertGenerator: {%[1]s}\nvictoriaMetrics: {%[1]s}", tolerations)
	}
	return set
}

func timeSetCheck(b *testing.B, c *apptest.Console, set object) time.Duration {
	b.Helper()
	began := time.Now()
	reply := c.Call("PUT", "/value-sets/base?dryRun=true", set)
	took := time.Since(began)
	report := apptest.Data[api.ChangeReport](reply)
	require.Empty(b, report.Findings)
	require.Equal(b, setClusters, report.ValueChanges[0].ClusterCount)
	return took
}

// timeSavesBeside saves one cluster again and again, for as long as a set is being checked.
func timeSavesBeside(b *testing.B, c *apptest.Console, id string, set object) (saves []time.Duration) {
	b.Helper()
	status := make(chan int, 1)
	go func() {
		defer close(status)
		status <- c.Call("PUT", "/value-sets/base?dryRun=true", set).Status
	}()
	for {
		select {
		case got := <-status:
			require.Equal(b, 200, got)
			return saves
		default:
			began := time.Now()
			c.Save(id, object{"naValues": fmt.Sprintf("podAnnotations: {save: n%d}", began.UnixNano())})
			saves = append(saves, time.Since(began))
		}
	}
}

// BenchmarkValueSet times the check of a set against clusters that all differ, over HTTP. It takes turns with
// "helm template" of one cluster's Node Autoscaler, so that a busy machine slows both alike.
func BenchmarkValueSet(b *testing.B) {
	c := apptest.Start(b, apptest.Config{})
	var last string
	for i := range setClusters {
		last = addDifferingCluster(b, c, i)
	}
	other := c.AddCluster("aws", "other")
	chart := tempFile(b, "na.tgz", string(newestSample(b, "aws").Archive))
	file := tempFile(b, "na.yaml", c.Call("GET", "/clusters/"+last+"/values/na", nil).Expect(200).Body)

	var one, both, helm time.Duration
	var saves []time.Duration
	for turn := 0; b.Loop(); turn += 3 {
		one += timeSetCheck(b, c, sharedValues(turn, false))
		began := time.Now()
		for range helmTurns {
			helmTemplate(b, "cloudpilot", chart, file)
		}
		helm += time.Since(began)
		both += timeSetCheck(b, c, sharedValues(turn+1, true))
		saves = append(saves, timeSavesBeside(b, c, other, sharedValues(turn+2, false))...)
	}

	ms := func(took time.Duration, times int) float64 { return 1000 * took.Seconds() / float64(times) }
	perCluster, perHelm, slowest := ms(one, b.N*setClusters), ms(helm, b.N*helmTurns), ms(slices.Max(saves), 1)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perCluster, "ms/cluster")
	b.ReportMetric(perHelm, "ms/helm")
	b.ReportMetric(perCluster/perHelm, "ratio")
	b.ReportMetric(ms(both, b.N*setClusters)/perHelm, "ratio-both-charts")
	b.ReportMetric(float64(len(saves))/float64(b.N), "saves/check")
	b.ReportMetric(slowest, "ms/slowest-save")
	require.LessOrEqual(b, perCluster/perHelm, slowestSetCheck, "%.2f ms a cluster, %.0f ms a helm", perCluster, perHelm)
	require.LessOrEqual(b, slowest, slowestSaveBeside*ms(one, b.N))
}
