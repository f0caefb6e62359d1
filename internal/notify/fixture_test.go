package notify_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

type object = apptest.Object

// patience bounds a wait for something that is expected.
const patience = time.Minute

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

type console struct {
	*apptest.Console
	t *testing.T
}

func start(t *testing.T, config apptest.Config) console { return console{apptest.Start(t, config), t} }

func (c console) addWebhook(address string, events ...notify.Type) api.Webhook {
	c.t.Helper()
	return apptest.Data[api.Webhook](c.Call("POST", "/webhooks", object{"url": address, "events": events}))
}

func (c console) deliveries(of api.Webhook) []api.Delivery {
	c.t.Helper()
	return apptest.Data[api.DeliveryPage](c.Call("GET", "/webhooks/"+of.ID+"/deliveries?limit=1000", nil)).Items
}

func (c console) emit(events ...notify.Event) {
	c.t.Helper()
	require.NoError(c.t, c.DB.Transact(c.t.Context(), func(tx *db.Queries) error {
		for _, event := range events {
			require.NoError(c.t, notify.Emit(c.t.Context(), tx, event))
		}
		return nil
	}))
}

func (c console) execute(statement string, args ...any) {
	c.t.Helper()
	_, err := c.DB.Pool.Exec(c.t.Context(), statement, args...)
	require.NoError(c.t, err)
}

// await returns once a query gives true.
func (c console) await(query string, args ...any) {
	c.t.Helper()
	require.Eventually(c.t, func() (holds bool) {
		return assert.NoError(c.t, c.DB.Pool.QueryRow(c.t.Context(), query, args...).Scan(&holds)) && holds
	}, patience, 20*time.Millisecond, query)
}

type received struct {
	*http.Request
	body []byte
}

// receiver is a server that keeps the requests that it gets.
type receiver struct {
	*httptest.Server
	got chan received
	t   *testing.T
}

// newReceiver answers with 200 if answer is nil.
func newReceiver(t *testing.T, answer http.HandlerFunc) receiver {
	got := make(chan received, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that is cut short fails its signature.
		if got <- (received{r, body}); answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return receiver{server, got, t}
}

func (r receiver) next() received {
	r.t.Helper()
	select {
	case request := <-r.got:
		return request
	case <-time.After(patience):
		require.FailNow(r.t, "no request came")
		return received{}
	}
}
