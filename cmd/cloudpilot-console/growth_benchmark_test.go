package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	mostGrowth = 1.5
	// mostFilteredGrowth is for a filtered list and a search.
	mostFilteredGrowth = 3
	// mostCountRatio compares the counts with a bare count of the table.
	mostCountRatio = 2
	mostMegabytes  = 150
)

// request is one kind of request about a cluster, which is given by its number.
type request func(f *fleet, cluster int) (method, path, body string)

// BenchmarkGrowth sends the same kind of request, one at a time and in turns, to a small fleet and a large one.
func BenchmarkGrowth(b *testing.B) {
	small, large := startFleet(b, 1000), startFleet(b, 100_000)
	cursors := map[*fleet][]string{small: small.cursors(b), large: large.cursors(b)}
	random := rand.New(rand.NewPCG(3, 4))
	// perTurn gives the quick requests more samples.
	measure := func(name string, perTurn int, bound float64, request request) {
		b.Run(name, func(b *testing.B) {
			took := map[*fleet][]time.Duration{}
			for b.Loop() {
				for _, f := range slices.Repeat([]*fleet{small, large}, perTurn) {
					method, path, body := request(f, random.IntN(len(f.ids)))
					took[f] = append(took[f], f.timed(b, method, path, body))
				}
			}

			growth := p99(took[large]) / p99(took[small])
			b.ReportMetric(p99(took[small]), "ms/p99-small")
			b.ReportMetric(p99(took[large]), "ms/p99-large")
			b.ReportMetric(growth, "growth")
			large.reportMemory(b)
			require.LessOrEqual(b, growth, bound)
		})
	}
	measure("Command", 100, mostGrowth, func(f *fleet, cluster int) (string, string, string) {
		return "GET", f.commandPath(cluster), ""
	})
	measure("Save", 10, mostGrowth, func(f *fleet, cluster int) (string, string, string) {
		return "PUT", "/clusters/" + f.ids[cluster] + "/setting/pre-run", fmt.Sprintf(fleetPreRun, random.Int32())
	})
	measure("List", 20, mostGrowth, func(f *fleet, cluster int) (string, string, string) {
		return "GET", "/clusters?cursor=" + cursors[f][cluster%len(cursors[f])], ""
	})
	measure("Search", 5, mostFilteredGrowth, func(f *fleet, cluster int) (string, string, string) {
		return "GET", "/clusters?search=" + f.clusters[cluster].Name, ""
	})
	for _, filtered := range [][2]string{
		{"CommonSearch", "/clusters?search=us-west"},
		{"CommonSelector", "/clusters?selector=env%3Dprod"},
		{"MiddlingSelector", "/clusters?selector=tier%3Dedge"},
		{"RareSelector", "/clusters?selector=canary%3Dtrue"},
		{"LateSelector", "/clusters?selector=zone%3Dlast"},
		{"LateSelectorAndCondition", "/clusters?selector=zone%3Dlast&condition=drifted"},
		{"RareKey", "/clusters?selector=canary"},
		{"CommonCondition", "/clusters?condition=drifted"},
		{"MiddlingCondition", "/clusters?condition=unhealthy"},
		{"RareCondition", "/clusters?condition=failed"},
		{"SelectorAndCondition", "/clusters?selector=env%3Ddev&condition=drifted"},
		{"ByAttention", "/clusters?sort=attention&selector=env%3Dprod"},
		{"BySeen", "/clusters?sort=-seen&condition=any"},
		{"RunsBySelector", "/runs?selector=canary%3Dtrue"},
		{"RunsByStatus", "/runs?status=failed"},
	} {
		measure(filtered[0], 3, mostFilteredGrowth, func(*fleet, int) (string, string, string) {
			return "GET", filtered[1], ""
		})
	}
	// No index leads to the first page of these. They miss the bound, and docs/performance.md says by how much.
	for _, filtered := range [][2]string{
		{"Unindexed/LateSearch", "/clusters?search=cluster-f"},
		{"Unindexed/LateKey", "/clusters?selector=zone"},
		{"Unindexed/OnlyNegative", "/clusters?selector=%21env"},
	} {
		measure(filtered[0], 1, math.Inf(1), func(*fleet, int) (string, string, string) { return "GET", filtered[1], "" })
	}
	b.Run("Counts", func(b *testing.B) { large.measureCounts(b, "/fleet") })
	b.Run("CountsBySelector", func(b *testing.B) { large.measureCounts(b, "/fleet?selector=env%3Dprod") })
	b.Run("Refresh", large.measureRefresh)
}

func (f *fleet) timed(b *testing.B, method, path, body string) time.Duration {
	b.Helper()
	began := time.Now()
	status, reply, err := f.send(f.key, method, path, body)
	took := time.Since(began)
	require.NoError(b, err)
	require.Equal(b, 200, status, reply)
	return took
}

func (f *fleet) reportMemory(b *testing.B) {
	b.Helper()
	megabytes := f.peakMegabytes(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(megabytes, "MB")
	require.Less(b, megabytes, float64(mostMegabytes))
}

// measureCounts takes turns between a request for counts, over HTTP, and a bare count on a connection of its own.
func (f *fleet) measureCounts(b *testing.B, path string) {
	b.Helper()
	conn, err := pgx.Connect(b.Context(), f.databaseURL)
	require.NoError(b, err)
	defer func() { _ = conn.Close(b.Context()) }()
	// The bare count is at its fastest after a vacuum.
	_, err = conn.Exec(b.Context(), "VACUUM cluster")
	require.NoError(b, err)
	var counts, bare time.Duration
	for b.Loop() {
		counts += f.timed(b, "GET", path, "")
		began := time.Now()
		_, err := conn.Exec(b.Context(), "SELECT count(*) FROM cluster")
		bare += time.Since(began)
		require.NoError(b, err)
	}

	ratio := counts.Seconds() / bare.Seconds()
	b.ReportMetric(counts.Seconds()*1000/float64(b.N), "ms/counts")
	b.ReportMetric(bare.Seconds()*1000/float64(b.N), "ms/bare")
	b.ReportMetric(ratio, "ratio")
	f.reportMemory(b)
	require.LessOrEqual(b, ratio, float64(mostCountRatio))
}

// measureRefresh times the first counts after a change of the catalog, which wait for every cluster's status.
// It takes seconds, so it is done once. Its time has no bound, and its memory has.
func (f *fleet) measureRefresh(b *testing.B) {
	newest := dataOf[api.ReleasePage](f.process, "GET", "/releases", "").Items[0]
	f.call(200, adminKey, "PATCH", "/releases/"+newest.Version, `{"withdrawn": true}`)
	took := f.timed(b, "GET", "/fleet", "")
	for b.Loop() {
		f.timed(b, "GET", "/fleet", "")
	}
	b.ReportMetric(took.Seconds(), "s/refresh")
	f.reportMemory(b)
}

// cursors walks the whole list, and returns where each page starts.
func (f *fleet) cursors(b *testing.B) (cursors []string) {
	b.Helper()
	listed := 0
	for cursor := new(""); cursor != nil; {
		cursors = append(cursors, *cursor)
		var reply struct{ Data api.ClusterPage }
		require.NoError(b, json.Unmarshal([]byte(f.call(200, f.key, "GET", "/clusters?cursor="+*cursor, "")), &reply))
		listed, cursor = listed+len(reply.Data.Items), reply.Data.NextCursor
	}
	require.Len(b, f.ids, listed)
	return cursors
}

// p99 is in milliseconds.
func p99(took []time.Duration) float64 {
	slices.Sort(took)
	return took[len(took)*99/100].Seconds() * 1000
}
