package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestProgressUpdatesOnATerminalAndIsSparseElsewhere(t *testing.T) {
	t.Parallel()
	// shown returns what a check of one cluster a second prints.
	shown := func(terminal bool, total int) string {
		var out strings.Builder
		start := time.Now()
		meter := newMeter(&out, start)
		meter.terminal = terminal
		for checked := range total + 1 {
			meter.show(api.Progress{Checked: checked, Total: total}, start.Add(time.Duration(checked)*time.Second))
		}
		meter.clear()
		return out.String()
	}
	require.Empty(t, shown(false, 1))
	require.Equal(t, "Checked 2 of 20 clusters.\nChecked 17 of 20 clusters.\nChecked 20 of 20 clusters.\n",
		shown(false, 20))
	require.Equal(t, "\rChecked 2 of 3 clusters.\x1b[K\rChecked 3 of 3 clusters.\x1b[K\r\x1b[K", shown(true, 3))
}

func TestAStreamThatBreaksOffIsNoSuccess(t *testing.T) {
	t.Parallel()
	cut := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", api.ProgressType)
		_, _ = fmt.Fprintln(w, `{"progress":{"checked":1,"total":2}}`)
	}))
	defer cut.Close()
	session := &Session{Options: Options{URL: cut.URL, APIKey: "key"}, Context: t.Context(), Err: t.Output()}
	client, err := session.Client()
	require.NoError(t, err)
	_, err = data[api.Cluster](client.api.GetCluster(t.Context(), "id")) //nolint:bodyclose // The reader closes it.
	require.ErrorContains(t, err, "broke off")
	require.Equal(t, ExitUnavailable, Status(err))
}
