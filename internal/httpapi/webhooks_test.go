package httpapi_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
)

func TestWebhooksAreManagedAndTheirSecretShownOnce(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	c, host := start(t), strings.TrimPrefix(receiver.URL, "http://")
	events := []string{
		"run.failed", "run.stalled", "cluster.drifted", "cluster.unhealthy", "cluster.silent",
		"rollout.halted", "rollout.paused", "rollout.succeeded", "proposal.opened",
	}

	made := apptest.Data[api.Webhook](c.Call("POST", "/webhooks", object{
		"url": "\uFEFF http://bot:hunter2@" + host + "/T1/B2?token=3\r\n", "events": append(events, "run.failed"),
	}))

	require.Regexp(t, `^whsec_[\w+/]{43}=$`, *made.Secret)
	require.Equal(t, "http://bot:xxxxx@"+host+"/T1/B2?token=3", made.URL)
	require.Equal(t, events, made.Events)
	path := "/webhooks/" + made.ID
	made.Secret = nil
	require.Equal(t, made, get[api.Webhook](c, path))
	require.Equal(t, []api.Webhook{made}, get[api.WebhookPage](c, "/webhooks").Items)

	test := apptest.Data[api.Delivery](c.Call("POST", path+"/test", nil))
	require.Equal(t, []api.Delivery{test}, get[api.DeliveryPage](c, path+"/deliveries").Items)
	c.Call("DELETE", path, nil).Expect(200)
	c.Call("GET", path+"/deliveries", nil).Expect(404)
	c.Call("DELETE", "/webhooks/1", nil).Expect(404)
	audited := get[api.AuditPage](c, "/audit").Items
	for i, action := range []string{"webhook.delete", "webhook.test", "webhook.create"} {
		require.Equal(t, action, audited[i].Action)
		require.Equal(t, "webhook "+made.ID+", to "+receiver.URL+", for "+strings.Join(events, ", "), audited[i].Detail)
	}

	for address, cause := range map[string]string{
		"": "whole http", host + "/hunter2": "whole http", "ftp://" + host: "whole http", "http:///hunter2": "whole http",
		receiver.URL + "/hunter2%zz": "whole http", receiver.URL + "/hunter2\x00": "control", receiver.URL + "/a b": "blanks",
		receiver.URL + "000": "port", receiver.URL + "/" + strings.Repeat("a", 2048): "2048 bytes",
	} {
		require.NotContains(t, c.Call("POST", "/webhooks", object{"url": address}).Expect(422, cause).Body, "hunter2")
	}
	for event, cause := range map[string]string{
		"Run.Failed": "Did you mean run.failed?", "rollout.haltde": "Did you mean rollout.halted?", "*": "The types are",
	} {
		c.Call("POST", "/webhooks", object{"url": receiver.URL, "events": []string{event}}).Expect(422, cause)
	}

	add := func(int) apptest.Reply { return c.Call("POST", "/webhooks", object{"url": receiver.URL}) }
	require.Equal(t, map[int]int{200: notify.MaxWebhooks, 409: 3}, together(notify.MaxWebhooks+3, add))
}
