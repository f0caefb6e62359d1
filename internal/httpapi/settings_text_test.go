package httpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

var valuesRoutes = map[string]string{"/setting/na-values": "naValues", "/setting/wa-values": "waValues"}

func TestStoredValuesComeBackByteForByte(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	for route, field := range valuesRoutes {
		for _, text := range []string{"", "\uFEFF# 生产 <a>&b\r\n\r\ntolerations+:  \r\n- key: ${env:TEAM}\r\n", "{}"} {
			saved := apptest.Data[api.SavedSettings](c.Call("PUT", path+route, text))
			require.Equal(t, text, c.Call("GET", path+route, nil).Expect(200).Body)
			require.Equal(t, text, get[object](c, path+"/setting")[field])
			require.Equal(t, saved, c.Save(id, object{field: text}), "the same text makes no revision")
		}
		c.Call("PUT", path+route+"?baseRevision=1", "").Expect(409)
	}
}

func TestBadStoredValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	for route, field := range valuesRoutes {
		for _, twice := range []string{"a: 1\na: 2\n", "\uFEFFa: 1\r\na: 2\r\n"} {
			c.Call("PUT", path+route, twice).Expect(422, "In "+field+", at line 2, column 1: ")
		}
		for cause, text := range map[string]string{
			"UTF-16": "\xff\xfea\x00:\x00", "UTF-8": "# caf\xe9", "NUL": "a\x00:\x00", "limit": strings.Repeat("#", 1<<20),
		} {
			reply := c.Call("PUT", path+route+"?force=true", text).Expect(422, field, cause)
			require.Equal(t, field, *firstFinding(t, reply).Field)
		}
	}
	require.Zero(t, get[api.Settings](c, path+"/setting").Revision)
}

func TestAStoredErrorBlocksOnlyASaveOfItsOwnText(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	for i, broken := range []string{"a: 1\na: 2\n", "replicas: many\n", "logLevel: ${colour}\n", "controller: null\n"} {
		c.Call("PUT", path+"/setting/na-values", broken).Expect(422)
		c.Call("PUT", path+"/setting/na-values?force=true", broken).Expect(200)
		comment := fmt.Sprintln("#", i)
		for _, field := range []string{"waValues", "preRunCommand", "postRunCommand"} {
			require.NotEmpty(t, c.Save(id, object{field: comment}).Findings, field)
		}
		c.Call("PUT", path+"/setting/na-values", broken+comment).Expect(422)
	}
}

func TestStoredValuesHaveRevisionsAndTerraformLeavesThem(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"naValues": "logLevel: debug # hunter2\r\n", "waValues": "# Ours."})
	c.Save(id, object{"naValues": "logLevel: error\n"})
	c.Do(newRequest(t, c, "POST", api.BasePath+path+"/setting", `{"preRunCommand": "", "discount": 1}`,
		"X-API-KEY", c.Key, "X-CloudPilot-Client", "terraform-provider-cloudpilotai")).Expect(200)
	require.Subset(t, get[object](c, path+"/setting"), object{"naValues": "logLevel: error\n", "waValues": "# Ours."})

	require.Contains(t, get[api.RestorePreview](c, path+"/setting/revisions/1/restore").Changes,
		api.SettingChange{Setting: "naValues", Diff: "@@ -1 +1 @@\n-logLevel: error\n+logLevel: debug # hunter2\n"})
	c.Call("POST", path+"/setting/revisions/1/restore/pre-run", nil).Expect(200)
	require.Equal(t, "logLevel: error\n", c.Call("GET", path+"/setting/na-values", nil).Body)
	c.Call("POST", path+"/setting/revisions/1/restore", nil).Expect(200)
	require.Equal(t, "logLevel: debug # hunter2\r\n", c.Call("GET", path+"/setting/na-values", nil).Body)
	events := c.Call("GET", "/audit", nil).Body
	require.Contains(t, events, "naValues, waValues")
	require.NotContains(t, events, "hunter2")
}

func TestOnlyOperatorsSeeStoredValuesOnAnyRoute(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"naValues": "hunter2-earlier: 1", "waValues": "# hunter2", "autoUpgrade": true})
	const broken = "hunter2: ${hunter2}\nreplicas: hunter2"
	c.Call("POST", path+"/setting?force=true", object{"naValues": broken, "waValues": broken}).Expect(200)
	credentialOf(t, c, id)
	fill := strings.NewReplacer(
		"{id}", id, "{revision}", "1", "{component}", "na", "{version}", "0.9.0", "{kind}", "upgrade")
	showing := func(key string) (shown []string) {
		for route, row := range routes {
			pattern, isRead := strings.CutPrefix(route, "GET ")
			if isRead && strings.Contains(c.As(key).Call("GET", fill.Replace(pattern+row.query), nil).Body, "hunter2") {
				shown = append(shown, pattern)
			}
		}
		return shown
	}
	require.Subset(t, showing(c.Key), []string{"/clusters/{id}/setting", "/clusters/{id}/setting/revisions"})
	require.Empty(t, showing(*c.NewKey("viewer", "").Key))
	require.Empty(t, showing(*c.NewKey("upgrader", id).Key))
}
