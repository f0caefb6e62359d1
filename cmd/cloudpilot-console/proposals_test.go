package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestApprovalVerbs(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	second := u.with("CONSOLE_API_KEY=" + *console.NewKey("operator", "").Key)
	u.run(2, "approval-rules set all", "--selector")
	u.run(0, "approval-rules set all --selector=", "any cluster")
	require.Regexp(t, `^NAME .*\nall +\(every cluster\) .* admin\n$`, u.run(0, "approval-rules list"))
	require.Equal(t, "all", decoded[api.ApprovalRule](u, 0, "approval-rules get all").Name)

	u.write("pre.sh", warnedText+"echo \u202eolleh\n")
	u.run(1, "pre-run save prod pre.sh",
		"cluster prod (approval rule all). To propose it, run the same command with --propose.")
	u.run(2, "pre-run save prod pre.sh --comment why", "goes with --propose")
	require.Equal(t, "1\n", u.run(0, "pre-run save prod pre.sh --propose --comment One\nStatus:approved",
		"<proposed preRunCommand>:", "Nothing has changed yet", console.Server.URL+"/proposals/1 "))
	require.Equal(t, "2\n", u.run(0, "settings set -l !env --storage-class gp3 --propose", "+gp3"))

	shown := second.run(0, "proposals show 1")
	for _, part := range []string{
		"Comment:  One\n          Status:approved\n", id + " prod (protected)\n", "+echo ⟨U+202E⟩olleh\n", ": warning: ",
	} {
		require.Contains(t, shown, part)
	}
	u.run(1, "proposals approve 1", "second person")
	second.run(0, "proposals approve 1 --comment Fine", "Approved proposal 1")
	require.Contains(t, u.run(0, "proposals show 1"), "Reason:   Fine\n")
	require.Contains(t, u.run(0, "settings revisions prod"), "admin, approved by a operator")
	require.Empty(t, u.run(0, "pre-run save prod pre.sh --propose", "nothing to change"))
	require.Regexp(t, `^ID .*\n2 +open .* admin +1 +Change cluster prod: storageClass\n$`,
		u.run(0, "proposals list --status open --cluster prod"))
	second.run(1, "proposals approve 2", "have changed")
	require.Equal(t, api.ProposalStatusRejected, decoded[api.Proposal](u, 0, "proposals reject 2").Status)
	u.run(0, "approval-rules delete all", "Deleted rule all")

	u.piping("podLabels: {team: '${labels.team}'}\n").run(0, "value-sets set lab -l env=lab --na-values - --propose")
	console.AddInEnv("lab", "lab")
	require.Contains(t, second.run(1, "proposals approve 3", "stays open"), "in 1 cluster: lab")
}

func TestEveryVerbThatChangesAClusterCanPropose(t *testing.T) {
	t.Parallel()
	console := apptest.Start(t, apptest.Config{})
	u, id := newTerminal(t, console.Server.URL, console.Key), console.AddInEnv("prod", "prod")
	const overlay = "kind: NodeOverlay\nmetadata: {name: %s}\nspec: {requirements: [], price: '1'}\n"
	u.write("overlay.yaml", fmt.Sprintf(overlay, "new"))
	u.write("text", "# A comment.\n")
	console.Call("POST", "/clusters/"+id+"/node-overlays", fmt.Sprintf(overlay, "old")).Expect(200)
	console.Call("PUT", "/value-sets/base", apptest.Object{"naValues": "# One."}).Expect(200)
	console.Call("PUT", "/value-sets/base", apptest.Object{"naValues": "# Two."}).Expect(200)
	_, err := console.DB.Pool.Exec(t.Context(), "UPDATE cluster SET kube_system_uid = 'bound'")
	require.NoError(t, err)
	u.run(0, "export fleet")
	u.write("fleet/clusters/prod/pre-run.sh", "true\n")
	before := console.Call("GET", "/export", nil).Body

	for i, line := range []string{
		"clusters add new --provider aws --region us-west-2 --account 111122223333 --label env=prod",
		"clusters change prod --identity role", "clusters label prod team=a", "clusters unbind prod", "clusters delete prod",
		"settings set -l env=prod --storage-class gp3", "settings restore prod 1", "na-values save prod text",
		"overlays import prod overlay.yaml", "overlays delete prod old", "autoscaler set prod --expander random",
		"value-sets set base --priority 1", "value-sets delete base", "value-sets restore base 1",
		"rollouts start --release 0.8.1 --stage env=prod", "apply fleet",
	} {
		require.EqualValues(t, i+1, decoded[api.Proposed](u, 0, line+" --propose").Proposal.ID, line)
	}
	u.run(0, "value-sets set base --priority 2 --propose --dry-run", "Nothing was saved")
	require.Equal(t, before, console.Call("GET", "/export", nil).Body)
}

func TestProposingToAnOlderConsole(t *testing.T) {
	t.Parallel()
	var someAreNew atomic.Bool
	console := apptest.Start(t, apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !someAreNew.Load() {
				r.URL.Path = strings.Replace(r.URL.Path, "/proposals", "/not-there-yet", 1)
			}
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "propose=", "unknown=", 1)
			console.ServeHTTP(w, r)
		})
	}})
	u := newTerminal(t, console.Server.URL, console.Key)
	line := "settings set " + console.AddCluster("aws", "prod") + " --storage-class gp3 --propose"
	u.run(1, line, "too old", "nothing was sent")
	require.Equal(t, "revision: 0\n", u.run(0, "settings get prod"))
	someAreNew.Store(true)
	u.run(1, line, "ignored --propose")
}
