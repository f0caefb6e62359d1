package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestLabelsAreEditedAndChecked(t *testing.T) {
	t.Parallel()
	u, console, _ := connect(t)
	console.Call("PUT", "/value-sets/teams", apptest.Object{
		"selector": "env=prod", "waValues": "podAnnotations: {team: '${labels.team}'}",
	}).Expect(200)
	labels := func() map[string]string { return decoded[api.Cluster](u, 0, "clusters get prod").Labels }

	u.run(2, "clusters label prod env=prod te@m=a", "12")
	require.Regexp(t, `error: .*labels.team.*\n  in 1 cluster: prod\n`, u.run(1, "clusters label prod env=prod"))
	require.Contains(t, u.run(0, "clusters label prod env=prod team=a --dry-run", "Nothing was saved"), "podAnnotations")
	require.Empty(t, labels())
	u.run(0, "clusters label prod env=prod team=a", "are: env=prod, team=a.")
	u.run(0, "clusters label prod team- --force")
	require.Equal(t, map[string]string{"env": "prod"}, labels())

	const add = "clusters add new --provider universal --region lab --account ours --label env=prod"
	require.Contains(t, u.run(1, add), "in 1 cluster: new")
	id := strings.TrimSpace(u.run(0, add+" --force", "labels.team"))
	require.Equal(t, "prod", decoded[api.Cluster](u, 0, "clusters get "+id).Labels["env"])
}

func TestTheClientShowsTheFleet(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	console.AddCluster("gcp", "dev")
	_, err := console.DB.Pool.Exec(t.Context(), `
		UPDATE cluster SET labels = '{"env": "prod", "team": "a"}', installed = '{"wa": {"version": "9.0.0"}}',
			states = jsonb_build_object('wa', jsonb_build_object('seenAt', now() - interval '5 hours', 'failedRun', 1))
		WHERE name = 'prod';
		INSERT INTO run (cluster_id, kind, revision, started_by, request, status, finished_at)
		SELECT id, 'upgrade', 0, 'ci', '{}', status, now() FROM cluster, unnest('{failed,succeeded}'::text[]) status`)
	require.NoError(t, err)

	const row = `^NAME .*\nprod +aws +\S+ +unknown +9.0.0->\S+ +false +ahead,failed +5h\w* +\d+ +env=prod,team=a +`
	require.Regexp(t, row+id+"\n$", u.run(0, "clusters list -l env=prod", "Total: 1"))
	require.Regexp(t, row+id+"\n$", u.run(0, "clusters list --condition failed"))
	require.Regexp(t, row+id+"\n$", u.run(0, "clusters list --sort seen --reverse --limit 1", "Total: 2"))
	u.run(1, "clusters list -l env=a=b", "selector")

	require.Regexp(t, `(?s)^Clusters: +2\nNeed attention: +1\n.*failed +1\n.*\nwa +- +9.0.0 +1\n$`, u.run(0, "fleet"))
	require.Equal(t, 1, decoded[api.Fleet](u, 0, "fleet -l !env").Total)

	require.Len(t, decoded[api.RunPage](u, 0, "runs list").Items, 4)
	require.Regexp(t, `^RUN .*\n\d +prod +upgrade +failed .*\n$`, u.run(0, "runs list -l env=prod --status failed"))
	require.Regexp(t, `^RUN .*\n\d +upgrade +failed .*\n$`, u.run(0, "runs list prod --status failed"))
}
