package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// slowestCheck is the share of the time of "helm template" that a check may take.
const slowestCheck = 0.2

// BenchmarkCheck times a check of both charts over HTTP, with values that it has not seen before. It takes turns
// with "helm template" of the same charts and values, so that a busy machine slows both alike.
func BenchmarkCheck(b *testing.B) {
	const (
		dedicated = "{key: example.com/dedicated, operator: Equal, value: platform, effect: NoSchedule}"
		na        = "podAnnotations: {call: n%d}\nnodeSelector: {example.com/pool: platform}\ntolerations: [{key: CriticalAddonsOnly, operator: Exists}, " + dedicated + "]"
		wa        = "podAnnotations: {call: n%d}\nnodeAgent: {nodeSelector: {example.com/pool: apps}}\ntolerations: [" + dedicated + "]\n" +
			"certGenerator: {tolerations: [" + dedicated + "]}\nvictoriaMetrics: {tolerations: [" + dedicated + "]}"
	)
	c := apptest.Start(b, apptest.Config{})
	path := "/clusters/" + c.AddCluster("aws", "demo")
	naChart := tempFile(b, "na.tgz", string(newestSample(b, "aws").Archive))
	waChart := tempFile(b, "wa.tgz", string(newestSample(b, "workloadAutoscaler").Archive))
	// With no Pre Run saved, these hold the other layers.
	naBase := tempFile(b, "na.yaml", c.Call("GET", path+"/values/na", nil).Expect(200).Body)
	waBase := tempFile(b, "wa.yaml", c.Call("GET", path+"/values/wa", nil).Expect(200).Body)

	var ours, theirs time.Duration
	for call := 0; b.Loop(); call++ {
		naText, waText := fmt.Sprintf(na, call), fmt.Sprintf(wa, call)
		naFile, waFile := tempFile(b, "na.yaml", naText), tempFile(b, "wa.yaml", waText)

		began := time.Now()
		reply := c.Call("POST", path+"/setting/check", preRun(naValues(naText)+waValues(waText)))
		ours += time.Since(began)

		began = time.Now()
		helmTemplate(b, "cloudpilot", naChart, naBase, naFile)
		helmTemplate(b, "workload-autoscaler", waChart, waBase, waFile)
		theirs += time.Since(began)

		checked := apptest.Data[api.Check](reply)
		require.Empty(b, checked.Findings)
		for _, preview := range []*api.Preview{checked.Values.Na, checked.Values.Wa} {
			require.Equal(b, object{"call": fmt.Sprint("n", call)}, preview.Effective["podAnnotations"])
		}
	}

	ratio := ours.Seconds() / theirs.Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*ours.Seconds()/float64(b.N), "ms/check")
	b.ReportMetric(1000*theirs.Seconds()/float64(b.N), "ms/helm")
	b.ReportMetric(ratio, "ratio")
	require.LessOrEqual(b, ratio, slowestCheck)
}
