package web_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func (v visitor) liveKeys() []api.Key {
	return apptest.Data[api.KeyPage](v.Call("GET", "/keys", nil)).Items
}

func TestKeyFormMakesOneKeyHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	form := v.get("/keys")
	send := func() screen { return form.submit("/keys", "name", "ci", "clusterID", "demo", "expires", "2999-01-31") }

	var clicks sync.WaitGroup
	replies := make([]screen, 4)
	for i := range replies {
		clicks.Go(func() { replies[i] = send() })
	}
	clicks.Wait()
	secret := send().expect(200, "sent twice").copyable("new-key")
	for _, reply := range replies {
		require.Equal(t, secret, reply.expect(200).copyable("new-key"))
	}
	require.Regexp(t, `^cpc_[a-z2-7]{26}$`, secret)
	v.As(secret).Call("GET", "/clusters", nil).Expect(200)

	fromAnotherLogin := form
	fromAnotherLogin.visitor = signedIn(t, v.Console, v.Key)
	require.NotContains(t, fromAnotherLogin.submit("/keys", "name", "ci", "clusterID", "demo", "expires", "2999-01-31").
		expect(200, "No second key").body, "cpc_")
	v.execute("UPDATE api_key SET created_at = created_at - interval '2 minutes'")
	require.NotContains(t, send().expect(200, "No second key", "cannot be shown again").body, "cpc_")
	require.Len(t, v.liveKeys(), 2)

	list, revoke := v.get("/keys"), v.liveKeys()[0].ID+"/revoke"
	list.submit(revoke).expect(200)
	list.submit(revoke).expect(200)
	send().expect(200, "No second key", "revoked since")
	require.Len(t, v.liveKeys(), 1)

	t.Log("Other choices in the same form, or the same in a new one, are another key.")
	edited := form.submit("/keys", "name", "ci", "role", "operator").expect(200)
	again := edited.submit("/keys", "name", "ci", "role", "operator").expect(200)
	require.NotEqual(t, edited.copyable("new-key"), again.copyable("new-key"))
	require.Len(t, v.liveKeys(), 3)
}

func TestKeysShowAndTakeClustersByName(t *testing.T) {
	t.Parallel()
	v, demo, _ := start(t)
	v.Call("DELETE", "/clusters/"+v.AddCluster("azure", "demo"), nil).Expect(200)
	v.Call("DELETE", "/clusters/"+v.AddCluster("aws", "gone"), nil).Expect(200)
	twins := []string{v.AddCluster("aws", "twin"), v.AddCluster("gcp", "twin")}
	makeFor := func(cluster string) screen { return v.get("/keys").submit("/keys", "name", "ci", "clusterID", cluster) }

	for _, unknown := range []string{"dem", "gone", "a\x00", "\xff", "00000000-0000-4000-8000-000000000000"} {
		makeFor(unknown).expect(422, "No cluster has the name or ID")
	}
	makeFor("twin").expect(422, "Several clusters", twins[0]+" (aws, region-1, 012345678901)", twins[1]+" (gcp,")
	require.Len(t, v.liveKeys(), 1)

	require.Contains(t, makeFor(" demo ").expect(200).row("ci"), "viewer demo Never No use recorded")
	require.Equal(t, &demo, v.liveKeys()[0].ClusterID)
	page := makeFor(strings.ToUpper(twins[1])).expect(200)
	require.Contains(t, page.row("ci"), "viewer twin (gcp, region-1, 012345678901) Never")

	signedIn(t, v.Console, page.copyable("new-key"))
	v.execute("UPDATE api_key SET expires_at = '2020-01-02 03:04Z' WHERE name = 'ci'")
	require.Regexp(t, `2 Jan 2020, 03:04 UTC expired \d+ \w+ 20\d\d, `, v.get("/keys").row("ci"))
}
