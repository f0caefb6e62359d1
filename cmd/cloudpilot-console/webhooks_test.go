package main

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestWebhookVerbs(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
	}))
	t.Cleanup(receiver.Close)
	u, console, _ := connect(t)
	console.RunBackground()

	require.Regexp(t, `^whsec_\S+\n$`, u.run(0, "webhooks add "+receiver.URL, "shown this once"))
	piping := u.piping(receiver.URL + "/hunter2\r\n")
	id := decoded[api.Webhook](piping, 0, "webhooks add - --events run.failed,run.stalled").ID
	require.Regexp(t, receiver.URL+` +run.failed,run.stalled .*`+id+`\n\S+ +all `, u.run(0, "webhooks list"))
	require.Contains(t, u.run(0, "webhooks show "+id), "url: "+receiver.URL+"/hunter2\n")

	status.Store(http.StatusGone)
	require.Equal(t, "failed: The receiver answered 410.\n", u.run(1, "webhooks test "+id))
	status.Store(http.StatusNoContent)
	require.Equal(t, "delivered: The receiver answered 204.\n", u.run(0, "webhooks test "+id))
	require.Regexp(t, `webhook.test +delivered +1 .*\n.*failed +1 .* 410`, u.run(0, "webhooks deliveries "+id))

	u.run(0, "webhooks delete "+id)
	u.run(1, "webhooks test "+id, "no such webhook")
}
