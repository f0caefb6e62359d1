package notify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

func TestAnEventIsSignedAndRetriedUntilItIsTaken(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	var requests atomic.Int32
	chat := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			http.Redirect(w, r, "/hunter2/moved", http.StatusFound)
		}
	})
	c := start(t, apptest.Config{Options: func(options *app.Options) { options.Log = zerolog.New(log) }})
	webhook := c.addWebhook(strings.Replace(chat.URL, "//", "//hunter2:hunter2@", 1) + "/hunter2?token=hunter2")
	other := c.addWebhook(chat.URL, notify.RolloutHalted)
	id := uuid.New()
	event := notify.Event{
		Type: notify.ClusterSilent, Text: "Cluster <b>\n is silent.", Data: notify.Data{ClusterID: id, ClusterName: "<b>"},
	}
	undone := errors.New("the cause was rolled back")
	require.ErrorIs(t, c.DB.Transact(t.Context(), func(tx *db.Queries) error {
		require.NoError(t, notify.Emit(t.Context(), tx, event))
		return undone
	}), undone)
	c.emit(event)

	c.RunBackground()

	first, second := chat.next(), chat.next()
	verifier, err := standardwebhooks.NewWebhook(*webhook.Secret)
	require.NoError(t, err)
	for _, request := range []received{first, second} {
		require.NoError(t, verifier.Verify(request.body, request.Header))
		require.Equal(t, "POST /hunter2?token=hunter2", request.Method+" "+request.RequestURI)
		require.Equal(t, "application/json", request.Header.Get("Content-Type"))
		_, password, _ := request.BasicAuth()
		require.Equal(t, "hunter2", password)
	}
	c.await("SELECT bool_and(state = 'completed') FROM river_job WHERE kind = 'webhook_delivery'")
	require.Empty(t, c.deliveries(other))
	require.Len(t, c.deliveries(webhook), 1)
	delivery := c.deliveries(webhook)[0]
	require.Equal(t, api.DeliveryStatusDelivered, delivery.Status)
	require.Len(t, delivery.Attempts, 2)
	require.Contains(t, *delivery.Attempts[0].Error, "redirects are not followed")
	require.Equal(t, delivery.ID, first.Header.Get("webhook-id"))
	require.Equal(t, delivery.ID, second.Header.Get("webhook-id"))
	require.Less(t, first.Header.Get("webhook-timestamp"), second.Header.Get("webhook-timestamp"))
	require.Equal(t, first.body, second.body)
	var body object
	require.NoError(t, json.Unmarshal(first.body, &body))
	require.Equal(t, object{
		"type": "cluster.silent", "timestamp": delivery.CreatedAt.UTC().Format(time.RFC3339Nano),
		"text": fmt.Sprintf("Cluster ‹b› is silent. %s/clusters/%s", c.Server.URL, id),
		"data": object{"clusterID": id.String(), "clusterName": "<b>"},
	}, body)

	metrics := httptest.NewRecorder()
	c.Router.ServeHTTP(metrics, httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil))
	require.Contains(t, metrics.Body.String(), `console_webhook_attempts_total{status="failed"} 1`)
	require.Contains(t, metrics.Body.String(), `webhook_deliveries_total{status="delivered",type="cluster.silent"} 1`)

	var kept string
	require.NoError(t, c.DB.Pool.QueryRow(t.Context(), `
		SELECT string_agg(text, '') FROM (SELECT t::text AS text FROM river_job t
		UNION SELECT t::text FROM audit_event t UNION SELECT t::text FROM webhook_delivery t) AS rows`).Scan(&kept))
	logged, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	require.Contains(t, string(logged), "did not take an event")
	require.NotContains(t, kept+string(logged), "hunter2")
	require.NotContains(t, kept+string(logged), *webhook.Secret)

	c.emit(event)
	c.execute("UPDATE webhook_delivery SET created_at = now() - interval '15 days'")
	c.execute("UPDATE webhook_delivery SET created_at = now() - interval '13 days' WHERE id <> $1", delivery.ID)
	require.NoError(t, c.Prune(t.Context()))
	require.Len(t, c.deliveries(webhook), 1)
	require.NotEqual(t, delivery.ID, c.deliveries(webhook)[0].ID)
}

func TestAReceiverThatHangsDelaysNoOther(t *testing.T) {
	t.Parallel()
	letGo := make(chan struct{})
	hanging := newReceiver(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-letGo:
		case <-r.Context().Done():
		}
	})
	quick, c := newReceiver(t, nil), start(t, apptest.Config{})
	stuck := c.addWebhook(hanging.URL, notify.ClusterSilent)
	c.addWebhook(quick.URL, notify.RunFailed)
	// These are more than the workers, and the requests that hang are as many as a small pool's connections.
	c.emit(slices.Repeat([]notify.Event{{Type: notify.ClusterSilent}}, 600)...)
	c.RunBackground()
	var open []received
	for range 4 {
		open = append(open, hanging.next())
	}

	c.emit(slices.Repeat([]notify.Event{{Type: notify.RunFailed}}, 10)...)

	for range 10 {
		quick.next()
	}
	for _, request := range open {
		require.NoError(t, request.Context().Err(), "the other receiver had to wait for a timeout")
	}

	c.Call("DELETE", "/webhooks/"+stuck.ID, nil).Expect(200)
	close(letGo)
	c.await("SELECT bool_and(state = 'completed') FROM river_job WHERE kind = 'webhook_delivery'")
	require.Empty(t, hanging.got, "it got more than its share, or was called after its webhook was deleted")
}

func TestADeliveryThatWasLostWithItsReplicaIsDueAtOnce(t *testing.T) {
	t.Parallel()
	chat, c := newReceiver(t, nil), start(t, apptest.Config{})
	c.addWebhook(chat.URL)
	c.emit(notify.Event{Type: notify.RunFailed})
	c.execute("UPDATE river_job SET state = 'running', attempt = 3, attempted_at = now() - interval '21 seconds'")

	c.RunBackground()

	c.await(`SELECT coalesce(scheduled_at < (errors[1]->>'at')::timestamptz + interval '30 seconds', false)
		AND state <> 'discarded' FROM river_job WHERE kind = 'webhook_delivery'`)
}
