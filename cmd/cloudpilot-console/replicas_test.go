package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestTwoReplicasShareADatabase(t *testing.T) {
	t.Parallel()
	for way, reach := range map[string]func(testing.TB, string) string{
		"Directly":         func(_ testing.TB, address string) string { return address },
		"ThroughPgBouncer": pgtest.ThroughPgBouncer,
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			settings := []string{"CONSOLE_DATABASE_URL=" + reach(t, pgtest.EmptyURL(t)), "CONSOLE_ADMIN_KEY=" + adminKey, "CONSOLE_SAMPLES=true"}
			// Both migrate, publish the samples and set up the keys at the same moment.
			replicas := []*process{launch(t, settings...), launch(t, settings...)}
			for _, replica := range replicas {
				replica.awaitWelcome()
			}
			require.Len(t, dataOf[api.KeyPage](replicas[0], "GET", "/keys", "").Items, 1)
			replicas[0].call(200, adminKey, "POST", "/clusters", demoCluster)
			require.Equal(t, 1, dataOf[api.Fleet](replicas[1], "GET", "/fleet?selector=console/region", "").Total)
			saveAtOnce := func(bodies []string) map[int]int {
				var editors sync.WaitGroup
				var mu sync.Mutex
				statuses := map[int]int{}
				for i, body := range bodies {
					editors.Go(func() {
						status, _, err := replicas[i%2].send(adminKey, "POST", demoSetting, body)
						assert.NoError(t, err)
						mu.Lock()
						defer mu.Unlock()
						statuses[status]++
					})
				}
				editors.Wait()
				return statuses
			}

			var rivals []string
			for editor := range 50 {
				rivals = append(rivals, fmt.Sprintf(`{"baseRevision": 0, "preRunCommand": "echo %d"}`, editor))
			}
			require.Equal(t, map[int]int{200: 1, 409: 49}, saveAtOnce(rivals))

			fields := []string{
				`{"postRunCommand": "echo done"}`, `{"enableNodeAgent": false}`, `{"storageClass": "fast"}`, `{"imageSource": "registry.example"}`,
				`{"targetRelease": "0.9.0"}`, `{"autoUpgrade": true}`, `{"upgradeOnChange": true}`,
			}
			require.Equal(t, map[int]int{200: len(fields)}, saveAtOnce(fields))
			saved := dataOf[map[string]any](replicas[1], "GET", demoSetting, "")
			for _, body := range fields {
				var field map[string]any
				require.NoError(t, json.Unmarshal([]byte(body), &field))
				require.Subset(t, saved, field)
			}
			revisions := dataOf[api.RevisionPage](replicas[0], "GET", demoSetting+"/revisions", "").Items
			require.Len(t, revisions, 1+len(fields))
			for i, revision := range revisions {
				require.EqualValues(t, len(revisions)-i, revision.Revision)
			}

			key := dataOf[api.Key](replicas[0], "POST", "/keys", `{"name": "ci", "role": "operator"}`)
			command := replicas[1].call(200, *key.Key, "GET", demoCommand, "")
			replicas[0].startRun(200, command)
			replicas[0].call(200, adminKey, "DELETE", "/keys/"+key.ID, "")
			replicas[1].call(401, *key.Key, "GET", demoCommand, "")
			replicas[1].startRun(401, command)
			for _, replica := range replicas {
				require.NotRegexp(t, `"level":"(warn|error)"`, replica.stop())
			}
		})
	}
}
