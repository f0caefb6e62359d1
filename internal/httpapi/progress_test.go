package httpapi_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func TestProgressArrivesWhileTheCheckGoesOn(t *testing.T) {
	t.Parallel()
	const total = 10_000
	c, firstLineRead := apptest.Start(t, apptest.Config{}), make(chan struct{})
	c.Router.Get("/long", func(w http.ResponseWriter, r *http.Request) {
		report := httpapi.ProgressOf(r.Context())
		report(0, total)
		select {
		case <-firstLineRead:
		case <-r.Context().Done():
		}
		for checked := range total {
			report(checked+1, total)
		}
		httpapi.WriteError(w, r, refusal.Invalid.Errorf("No."))
	})

	response, err := c.Server.Client().Do(newRequest(t, c, "GET", "/long", "", "Accept", api.ProgressType))
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, api.ProgressType, response.Header.Get("Content-Type"))
	require.Equal(t, "no", response.Header.Get("X-Accel-Buffering"))
	lines := bufio.NewReader(response.Body)
	first, err := lines.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, `{"progress":{"checked":0,"total":10000}}`+"\n", first)

	close(firstLineRead)
	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	const end = `{"progress":{"checked":10000,"total":10000}}` + "\n" +
		`{"code":422,"message":"No.","data":null}` + "\n"
	require.True(t, strings.HasSuffix(string(rest), end), "%s", rest)
	require.Less(t, strings.Count(string(rest), "\n"), total/10)

	c.Do(newRequest(t, c, "GET", "/long", "")).Expect(422, "No.")
}
