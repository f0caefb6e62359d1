package runner

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRunAsksTheConsoleAfterASilence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status             int
		data               string
		revoked, takenOver bool
	}{
		"AllIsWell": {status: 200, data: "{}"},
		"Outage":    {status: 503},
		"ProxysOwn": {status: 401},
		"Revoked":   {status: 200, data: `{"revoked": true}`, revoked: true},
		"Deleted":   {status: 401, data: "null", revoked: true},
		"TakenOver": {status: 200, data: `{"takenOverBy": 7}`, takenOver: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				asked.Add(1)
				if w.WriteHeader(c.status); c.data != "" {
					_, _ = fmt.Fprintf(w, `{"code": %d, "message": "some", "data": %s}`, c.status, c.data)
				}
			}))
			t.Cleanup(server.Close)
			silent := &console{url: server.URL, client: server.Client(), out: newOutput(io.Discard, io.Discard)}
			silent.permit.asked = wallClock().Add(-permitLife)
			woken, changing := &runner{console: silent, out: silent.out}, &release{unfinished: true}

			require.Equal(t, c.takenOver, woken.finishChange(t.Context(), 1, changing) != nil)
			require.Equal(t, c.takenOver, changing.unfinished)
			require.Equal(t, c.takenOver, silent.checkLock(t.Context()) != nil)
			require.EqualValues(t, 1, asked.Load())
			require.Equal(t, c.revoked || c.takenOver, woken.mayGoOn(t.Context()) != nil)
		})
	}
}
