package httpapi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestLastUseIsShownAtOnceAndStoredApartFromRequests(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	replica := startWith(t, apptest.Config{Database: c.DB})
	lastUse := func(on *apptest.Console) *time.Time { return get[api.KeyPage](on, "/keys").Items[0].LastUsedAt }
	key := c.NewKey("operator", id)
	require.Nil(t, lastUse(c))

	before := dump(t, c)
	command := get[string](c.As(*key.Key), "/workloadautoscaler/sh?cluster_id="+id)
	require.True(t, before == dump(t, c), "the request wrote")
	used := lastUse(c)
	require.WithinRange(t, *used, key.CreatedAt.Truncate(time.Second), time.Now())
	require.Nil(t, lastUse(replica))

	c.StoreKeyUses(t.Context())
	require.True(t, used.Equal(*lastUse(replica)))

	t.Log("A use is stored once. Running a key's command is a use.")
	execute(t, c, "UPDATE api_key SET last_used_at = NULL")
	c.StoreKeyUses(t.Context())
	require.Nil(t, lastUse(c))
	startRun(t, c, command).Expect(200)
	require.NotNil(t, lastUse(c))

	t.Log("A replica that is late does not undo a newer use.")
	execute(t, c, "UPDATE api_key SET last_used_at = '2999-06-01'")
	require.Equal(t, 2999, lastUse(c).Year())
	c.StoreKeyUses(t.Context())
	require.Equal(t, 2999, lastUse(replica).Year())

	t.Log("A refused key was not used.")
	execute(t, c, "UPDATE api_key SET last_used_at = NULL, expires_at = now() WHERE id = $1", key.ID)
	c.As(*key.Key).Call("GET", "/clusters", nil).Expect(401)
	require.Nil(t, lastUse(c))
}
