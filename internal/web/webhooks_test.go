package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

func TestWebhookFormAddsOneAndItsPageListsEachAttempt(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	v, _, _ := start(t)
	form := v.get("/webhooks")
	send := func() screen { return form.submit("/webhooks", "url", receiver.URL).expect(200) }

	secret := send().copyable("new-secret")
	require.Equal(t, secret, send().copyable("new-secret"), "a double click shows only the second reply")
	v.execute("UPDATE webhook SET created_at = now() - interval '2 minutes'")
	require.NotContains(t, send().expect(200, "No second webhook was added").body, secret)

	require.NoError(t, v.DB.Transact(t.Context(), func(tx *db.Queries) error {
		return notify.Emit(t.Context(), tx, notify.Event{Type: notify.RunFailed, Text: "Run 1 failed."})
	}))
	v.execute(`UPDATE webhook_delivery SET next_attempt_at = '2030-01-02T03:04:00Z',
		attempts = '[{"error": "The connection was refused."}, {"error": "The receiver answered 500."}]'`)
	var id string
	require.NoError(t, v.DB.Pool.QueryRow(t.Context(), "SELECT (SELECT id::text FROM webhook)").Scan(&id))
	v.get("/webhooks").expect(200, "pending", "The receiver answered 500.")
	v.get("/webhooks/"+id).expect(200, "Run 1 failed.", "Next attempt: 2 Jan 2030", "All 2 attempts", "was refused")
}
