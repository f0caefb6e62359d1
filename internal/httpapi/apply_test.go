package httpapi_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
)

type fleetFiles = api.FleetFiles

func exportedFiles(c *apptest.Console) fleetFiles { return get[api.Export](c, "/export").Files }

func applyFiles(c *apptest.Console, query string, files fleetFiles, prune bool) apptest.Reply {
	return c.Call("POST", "/apply"+query, object{"files": files, "prune": prune})
}

// edited returns a copy of some files with others put over them, and without those whose paths have a prefix.
func edited(files, put fleetFiles, removed ...string) fleetFiles {
	files = maps.Clone(files)
	for _, prefix := range removed {
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	}
	maps.Copy(files, put)
	return files
}

// fleetRows returns what an apply may change. It leaves out the keys, whose last use moves.
func fleetRows(t *testing.T, c *apptest.Console) (rows string) {
	t.Helper()
	require.NoError(t, c.DB.Pool.QueryRow(t.Context(), `SELECT concat(
		(SELECT string_agg(c::text, '' ORDER BY id) FROM cluster c), (SELECT count(*) FROM audit_event),
		' ', (SELECT count(*) FROM cluster_revision), ' ', (SELECT count(*) FROM value_set_revision))`).Scan(&rows))
	return rows
}

// errorsOf returns the place and the code of each error in a refusal.
func errorsOf(t *testing.T, reply apptest.Reply) (found []string) {
	t.Helper()
	var refused api.Applied
	require.NoError(t, json.Unmarshal(reply.Expect(422).Data, &refused))
	for _, each := range refused.Findings {
		if each.Severity == api.ClusterFindingSeverityError {
			require.NotNil(t, each.File, each.Message)
			found = append(found, fmt.Sprintf("%s:%d:%d %s", *each.File, *cmp.Or(each.Line, new(0)),
				*cmp.Or(each.Column, new(0)), each.Code))
		}
	}
	return found
}

func actionsOf(reply apptest.Reply) (actions []string) {
	for _, change := range apptest.Data[api.Applied](reply).Changes {
		actions = append(actions, string(change.Action)+" "+change.Name)
	}
	return actions
}

const (
	newRecord     = "clusterName: new\ncloudProvider: aws\nregion: region-1\naccountID: 012345678901\n"
	labelledValue = "podAnnotations:\n  team: ${labels.team}\n"
)

func TestApplyChangesAllOrNothing(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"postRunCommand": "echo old\n"})
	base := exportedFiles(c)
	good := edited(base, fleetFiles{
		"value-sets/any/set.yaml": "name: base\nselector: ''\n", "value-sets/any/na-values.yaml": labelledValue,
		"clusters/demo/cluster.yaml":  base["clusters/demo/cluster.yaml"] + "labels: {team: a}\n",
		"clusters/other/cluster.yaml": newRecord + "labels: {team: b}\n", "clusters/other/pre-run.sh": "echo new\r\n",
	}, "clusters/demo/post-run.sh")
	before := fleetRows(t, c)

	const overlay = "kind: NodeOverlay\nmetadata: {name: a}\nspec:\n  requirements: []\n  weight: 0\n"
	require.Equal(t, []string{
		"clusters/demo/node-overlays.yaml:5:11 invalid-overlay", "clusters/other/pre-run.sh:2:6 shell-syntax",
	}, errorsOf(t, applyFiles(c, "?force=true", edited(good, fleetFiles{
		"clusters/other/pre-run.sh": "true\necho 'open\n", "clusters/demo/node-overlays.yaml": overlay,
	}), false)))
	errorsOf(t, applyFiles(c, "?force=true",
		edited(good, fleetFiles{"clusters/demo/node-overlays.yaml": overlay}), false))
	// The set needs a label of both, whether a cluster is new or is in no file.
	for _, unlabelled := range []fleetFiles{
		edited(good, fleetFiles{"clusters/other/cluster.yaml": newRecord}), edited(good, nil, "clusters/demo"),
	} {
		require.Regexp(t, `^\[value-sets/any/na-values.yaml:2:9 \S+\]$`,
			errorsOf(t, applyFiles(c, "", unlabelled, false)))
	}

	preview := apptest.Data[api.Applied](applyFiles(c, "?dryRun=true", good, false))
	require.False(t, preview.Stored)
	require.Equal(t, []api.AppliedDiff{
		{Name: "clusters/demo/cluster.yaml", Action: "change", Diff: "@@ -2,3 +2,5 @@\n cloudProvider: aws\n" +
			" region: region-1\n accountID: \"012345678901\"\n+labels:\n+  team: a\n"},
		{Name: "clusters/demo/post-run.sh", Action: "delete", Diff: "@@ -1 +0,0 @@\n-echo old\n"},
	}, preview.Changes[1].Diffs)
	require.NotEmpty(t, preview.ValueChanges)
	require.Equal(t, before, fleetRows(t, c))

	require.Equal(t, []string{"add base", "change demo", "add new"}, actionsOf(applyFiles(c, "", good, false)))
	require.Equal(t, []string{"base"}, get[api.Cluster](c, path).ValueSets)
	require.Nil(t, get[api.Settings](c, path+"/setting").PostRunCommand)
	require.Equal(t, "echo new\n", exportedFiles(c)["clusters/new/pre-run.sh"])
	require.Empty(t, actionsOf(applyFiles(c, "", good, true)))

	forced := edited(good, fleetFiles{"clusters/demo/wa-values.yaml": "a: 1\na: 2\n"})
	require.Equal(t, []string{"clusters/demo/wa-values.yaml:2:1 yaml-ambiguous"},
		errorsOf(t, applyFiles(c, "", forced, false)))
	require.Equal(t, []string{"change demo"}, actionsOf(applyFiles(c, "?force=true", forced, false)))
	forced["clusters/demo/settings.yaml"] = "autoUpgrade: true\n"
	require.Equal(t, []string{"change demo"}, actionsOf(applyFiles(c, "", forced, false)),
		"a stored error stops no other edit")

	execute(t, c, `UPDATE cluster SET installed = '{"na": {"version": "1.0.0"}}'`)
	forced["clusters/demo/cluster.yaml"] += "helmReleases: {na: {name: other}}\n"
	require.Equal(t, []string{"clusters/demo/cluster.yaml:6:1 invalid-file"},
		errorsOf(t, applyFiles(c, "", forced, false)))
}

func TestApplyDeletesOnlyWithPruneAndWithinAKeysLimit(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	gone := c.AddCluster("aws", "gone")
	set := fleetFiles{"value-sets/base/set.yaml": "name: base\nselector: env\n"}
	applyFiles(c, "", set, false).Expect(200)
	all, limited := exportedFiles(c), c.As(*c.NewKey("operator", id).Key)
	keyOfGone := c.As(*c.NewKey("viewer", gone).Key)
	before := fleetRows(t, c)

	own := get[api.Export](limited, "/export")
	require.True(t, own.Limited)
	require.Equal(t, edited(all, nil, "clusters/gone", "value-sets"), own.Files)
	require.Empty(t, actionsOf(applyFiles(limited, "", own.Files, true)))
	applyFiles(limited, "?dryRun=true", edited(own.Files, set), false).Expect(403, "value sets")
	applyFiles(limited, "?dryRun=true", edited(all, nil, "value-sets"), false).Expect(403, "clusters/gone")
	labelled := fleetFiles{"clusters/demo/cluster.yaml": all["clusters/demo/cluster.yaml"] + "labels: {env: a}\n"}
	applyFiles(limited, "", labelled, false).Expect(403, "labels")

	applyFiles(c, "", fleetFiles{"README.md": ""}, true).Expect(422, "no cluster and no value set")
	applyFiles(c, "", edited(set, fleetFiles{"clusters/a/cluster.yaml": newRecord}), true).
		Expect(422, "delete them all")
	applyFiles(c, "", edited(own.Files, fleetFiles{"clusters/gone/Cluster.yaml": ""}), true).
		Expect(422, "Name it cluster.yaml")
	require.Equal(t, []string{"keep base", "keep gone"}, actionsOf(applyFiles(c, "", own.Files, false)))
	large := fleetFiles{"clusters/demo/pre-run.sh": strings.Repeat("#", fleetfile.MaxFileBytes+1)}
	applyFiles(c, "", edited(all, large), false).Expect(413, "pre-run.sh", "2 MiB")
	many := fleetFiles{}
	for i := range fleetfile.MaxClusters + 1 {
		many[fmt.Sprintf("clusters/%d/cluster.yaml", i)] = ""
	}
	applyFiles(c, "", many, false).Expect(http.StatusRequestEntityTooLarge, "10000 clusters")
	require.Equal(t, before, fleetRows(t, c))

	require.Equal(t, []string{"delete base", "delete gone"}, actionsOf(applyFiles(c, "", own.Files, true)))
	require.Equal(t, own.Files, exportedFiles(c))
	keyOfGone.Call("GET", "/clusters", nil).Expect(401)
	changed := edited(own.Files, fleetFiles{"clusters/demo/post-run.sh": "true\n"})
	require.Equal(t, []string{"change demo"}, actionsOf(applyFiles(limited, "", changed, false)))
}

func TestApplyKeepsAnAdoptionAsASaveDoes(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	c.Save(id, object{"naValues": "replicas: 3\n"})
	execute(t, c, `UPDATE cluster SET settings = settings || '{"adopted": {"na": {"version": "1.0.0", "record": {}}}}'`)
	exported, before := get[api.Export](c, "/export"), fleetRows(t, c)
	require.Contains(t, exported.Warnings[0], "adoptions of demo")
	require.Empty(t, apptest.Data[api.Applied](applyFiles(c, "", exported.Files, false)).Findings)
	require.Equal(t, before, fleetRows(t, c))

	files := edited(exported.Files, fleetFiles{"clusters/demo/na-values.yaml": "replicas: 4\n"})
	applyFiles(c, "", files, false).Expect(200)
	require.Equal(t, files, exportedFiles(c))

	lost := apptest.Data[api.Applied](applyFiles(c, "", edited(files, nil, "clusters/demo/na-values.yaml"), false))
	require.Equal(t, "not-adopted", lost.Findings[0].Code)
	require.Equal(t, new(6), lost.Findings[0].Line)
	require.Empty(t, get[api.Export](c, "/export").Warnings)
}

func TestSettingsOfManyClustersChangeTogether(t *testing.T) {
	t.Parallel()
	c, first, _ := startWithCluster(t)
	second := c.AddCluster("aws", "second")
	c.Save(second, object{"autoUpgrade": true})
	send := func(c *apptest.Console, secondBase int, settings object) apptest.Reply {
		return c.Call("POST", "/apply/settings", object{"settings": settings, "clusters": []object{
			{"clusterID": first}, {"clusterID": second, "baseRevision": secondBase},
		}})
	}
	limited := c.As(*c.NewKey("operator", first).Key)
	before := fleetRows(t, c)
	send(c, 0, object{"channel": "stable"}).Expect(409, "second", "saved meanwhile")
	send(c, 1, object{"storageClass": "A B"}).Expect(422, "storageClass")
	send(c, 1, object{"naValues": "a: 1\na: 2\n"}).Expect(422, "demo, second")
	send(c, 1, object{"baseRevision": 1}).Expect(400, "its own")
	send(limited, 1, object{"channel": "stable"}).Expect(403)
	require.Equal(t, before, fleetRows(t, c))
	require.Equal(t, []string{"change demo"}, actionsOf(send(c, 1, object{"autoUpgrade": true})))
	require.Equal(t, []string{"change demo", "change second"}, actionsOf(send(c, 1, object{"autoUpgrade": nil})))
}
