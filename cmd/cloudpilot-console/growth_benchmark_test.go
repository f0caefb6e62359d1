package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	mostGrowth    = 1.5
	mostMegabytes = 150
	// scan is the request that reads every name, so its time is reported and has no bound.
	scan = "Search"
)

// BenchmarkGrowth sends the same kind of request, one at a time and in turns, to a small fleet and a large one.
func BenchmarkGrowth(b *testing.B) {
	small, large := startFleet(b, 1000), startFleet(b, 100_000)
	cursors := map[*fleet][]string{small: small.cursors(b), large: large.cursors(b)}
	random := rand.New(rand.NewPCG(3, 4))
	for _, kind := range []struct {
		name string
		// perTurn gives the quick requests more samples.
		perTurn int
		request func(f *fleet, cluster int) (method, path, body string)
	}{
		{"Command", 100, func(f *fleet, cluster int) (string, string, string) { return "GET", f.commandPath(cluster), "" }},
		{"Save", 10, func(f *fleet, cluster int) (string, string, string) {
			return "PUT", "/clusters/" + f.ids[cluster] + "/setting/pre-run", fmt.Sprintf(fleetPreRun, random.Int32())
		}},
		{"List", 20, func(f *fleet, cluster int) (string, string, string) {
			return "GET", "/clusters?cursor=" + cursors[f][cluster%len(cursors[f])], ""
		}},
		{scan, 1, func(f *fleet, cluster int) (string, string, string) {
			return "GET", "/clusters?search=" + f.clusters[cluster].Name, ""
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			took := map[*fleet][]time.Duration{}
			for b.Loop() {
				for _, f := range slices.Repeat([]*fleet{small, large}, kind.perTurn) {
					method, path, body := kind.request(f, random.IntN(len(f.ids)))
					began := time.Now()
					status, reply, err := f.send(f.key, method, path, body)
					took[f] = append(took[f], time.Since(began))
					require.NoError(b, err)
					require.Equal(b, 200, status, reply)
				}
			}

			growth, megabytes := p99(took[large])/p99(took[small]), large.peakMegabytes(b)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(p99(took[small]), "ms/p99-small")
			b.ReportMetric(p99(took[large]), "ms/p99-large")
			b.ReportMetric(growth, "growth")
			b.ReportMetric(megabytes, "MB")
			require.Less(b, megabytes, float64(mostMegabytes))
			if kind.name != scan {
				require.LessOrEqual(b, growth, mostGrowth)
			}
		})
	}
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
