package httpapi_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
)

func TestARepositoryThatHangsIsATimeout(t *testing.T) {
	t.Parallel()
	repository, wrap := repotest.Hanging(t)
	c := apptest.Start(t, apptest.Config{Wrap: wrap})
	chart := object{"repository": repository, "name": "small", "version": "1.0.0"}
	c.Call("PUT", "/releases/1.0.0", object{"charts": object{"aws": chart}}).Expect(422, "charts.aws", "timed out")
}

func TestOnlyTheDatabasesOwnTimeoutIsBlamedOnIt(t *testing.T) {
	t.Parallel()
	c := start(t)
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	silent, fallSilent := context.WithCancelCause(t.Context())
	fallSilent(postgres.ErrSilent)
	_, lateQuery := c.DB.Pool.Exec(expired, "SELECT 1")

	for name, test := range map[string]struct {
		ctx  context.Context
		err  error
		want int
	}{
		"a query after the request's time is up": {expired, lateQuery, http.StatusGatewayTimeout},
		"other work that ran out of its own time": {
			t.Context(), fmt.Errorf("render: %w", context.DeadlineExceeded), http.StatusGatewayTimeout,
		},
		"a call to another server": {
			t.Context(), &url.Error{Op: "Get", Err: &net.OpError{Err: context.DeadlineExceeded}}, http.StatusGatewayTimeout,
		},
		"a query to a silent database": {silent, context.Canceled, http.StatusServiceUnavailable},
	} {
		status, _ := httpapi.Explain(test.ctx, test.err)
		require.Equal(t, test.want, status, name)
	}
}
