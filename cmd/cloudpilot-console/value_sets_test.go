package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestValueSetVerbs(t *testing.T) {
	t.Parallel()
	u, console, _ := connect(t)
	console.Save(console.AddCluster("aws", "own"), apptest.Object{"naValues": "replicas: 9"})
	const text = "\uFEFF# Ours.\r\nlogLvel: debug\r\nreplicas: 3\r\ntolerations+: [{key: a, operator: Exists}]\r\n"
	u.write("na.yaml", text)
	u.run(1, "value-sets set all --na-values na.yaml", "a new one needs --selector")

	tried := u.run(0, "value-sets set all --selector= --na-values na.yaml --dry-run", "Nothing was saved")
	require.Regexp(t, `^na.yaml:2:1: warning: .*logLevel.*\n  in 2 clusters: own, prod\n`, tried)
	require.Regexp(t, `na replicas: \d -> 3\n  in 1 cluster: prod\n`, tried)
	require.Regexp(t, `na replicas: unset -> 3, but the cluster layer hides that\n  in 1 cluster: own\n`, tried)
	require.Contains(t, tried, `na tolerations: gains [{"key":"a","operator":"Exists"}]`)
	u.run(0, "value-sets set all --selector= --na-values na.yaml", "revision 1", "2 clusters")
	u.run(0, "value-sets set all -l console/provider=aws --priority=-1", "revision 2")
	require.Equal(t, text, u.run(0, "value-sets get all --na-values"))
	require.Regexp(t, `\nall +console/provider=aws +-1 +2 +2\n$`, u.run(0, "value-sets list"))

	require.Regexp(t, `^na.yaml:2:1: `, u.run(1, "value-sets check all --na-values na.yaml --strict", "check failed"))
	require.Regexp(t, `^<set all naValues>:2:1: `, u.piping("{}").run(0, "na-values check prod --strict"))
	require.Regexp(t, `^<set all naValues>:2:1: `, u.run(0, "settings restore own 0"))
	refused := u.piping("a: ${labels.team}").run(1, "value-sets set all --wa-values -", "nothing was saved")
	require.Regexp(t, `^<stdin>:1:\d+: error: .*\n  in 2 clusters: own, prod\n`, refused)
	u.write("wide.yaml", "\xff\xfea\x00")
	u.run(1, "value-sets set all --wa-values wide.yaml", "wide.yaml is UTF-16")
	u.run(2, "value-sets set all --wa-values -", "--unset wa-values")
	u.run(1, "value-sets set all --unset na-values --base-revision 1", "has changed")

	u.run(2, "value-sets delete all", "--yes")
	u.run(0, "value-sets delete all --yes", "Deleted all")
	require.Contains(t, u.run(0, "value-sets list --deleted"), "\nall ")
	u.run(0, "value-sets restore all 1", "+replicas: 3", "revision 4")
	u.run(0, "value-sets restore all 1 --dry-run", "Nothing differs. all reaches 2 clusters. Nothing was saved.")
	require.Regexp(t, `\n4 .*\(restored from 1\)\n3 .*deleted\n`, u.run(0, "value-sets history all"))
}

func TestChangingPartOfASetKeepsAColleaguesEdit(t *testing.T) {
	t.Parallel()
	var console *apptest.Console
	var interrupted atomic.Bool
	console = apptest.Start(t, apptest.Config{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The colleague saves between the client's read and its write.
			if r.Method == http.MethodPut && strings.Contains(r.URL.RawQuery, "force") && !interrupted.Swap(true) {
				console.Call("PUT", "/value-sets/all", apptest.Object{"waValues": "# Theirs."})
			}
			next.ServeHTTP(w, r)
		})
	}})
	console.Call("PUT", "/value-sets/all", apptest.Object{}).Expect(200)
	u := newTerminal(t, console.Server.URL, console.Key)
	saved := decoded[api.SavedValueSet](u, 0, "value-sets set all --priority 7")
	require.Equal(t, []any{int64(3), 7, "# Theirs."}, []any{saved.Revision, saved.Priority, *saved.WaValues})
}
