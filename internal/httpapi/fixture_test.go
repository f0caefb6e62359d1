package httpapi_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

type object = apptest.Object

const unknownID = "00000000-0000-4000-8000-000000000000"

var exported = apptest.Exported

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

var specification = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(api.Specification) })

// start runs a console whose every reply is checked against the specification.
func start(t *testing.T) *apptest.Console {
	t.Helper()
	return startWith(t, apptest.Config{})
}

func startWith(t *testing.T, config apptest.Config) *apptest.Console {
	t.Helper()
	config.Wrap = func(router http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			router.ServeHTTP(reply, r)
			route := router.(chi.Routes).Find(chi.NewRouteContext(), r.Method, path.Clean(r.URL.Path))
			assert.NoError(t, conforms(r.Method, route, reply), "%s %s", r.Method, r.URL.Path)
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		})
	}
	return apptest.Start(t, config)
}

func conforms(method, route string, reply *httptest.ResponseRecorder) error {
	document, err := specification()
	if err != nil {
		return err
	}
	response := document.Components.Responses["ErrorReply"]
	if relative, ok := strings.CutPrefix(route, api.BasePath); ok && reply.Code == http.StatusOK {
		if _, leftOut := emptyLists[relative]; leftOut {
			return nil // Only the Terraform provider has a use for these.
		}
		response = document.Paths.Value(relative).GetOperation(method).Responses.Status(http.StatusOK)
	} else if route == "/metrics" {
		return nil
	}
	contentType := reply.Header().Get("Content-Type")
	content := response.Value.Content.Get(contentType)
	if content == nil {
		return fmt.Errorf("the specification has no %q reply with status %d", contentType, reply.Code)
	} else if contentType != "application/json" {
		return nil
	}
	var envelope object
	if err := json.Unmarshal(reply.Body.Bytes(), &envelope); err != nil {
		return err
	}
	if keys := slices.Sorted(maps.Keys(envelope)); !slices.Equal(keys, []string{"code", "data", "message"}) {
		return fmt.Errorf("the envelope has the keys %v", keys)
	}
	return content.Schema.Value.VisitJSON(envelope)
}

// startWithCluster also returns the ID and the path of an AWS cluster.
func startWithCluster(t *testing.T) (c *apptest.Console, id, path string) {
	t.Helper()
	c = start(t)
	id = c.AddCluster("aws", "demo")
	return c, id, "/clusters/" + id
}

func get[T any](c *apptest.Console, path string) T { return apptest.Data[T](c.Call("GET", path, nil)) }

func newRequest(t *testing.T, c *apptest.Console, method, path, body string, headers ...string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.Server.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return request
}

func execute(t *testing.T, c *apptest.Console, statement string, args ...any) {
	t.Helper()
	_, err := c.DB.Pool.Exec(t.Context(), statement, args...)
	require.NoError(t, err)
}

// dump returns every row of every table as text.
func dump(t *testing.T, c *apptest.Console) (rows string) {
	t.Helper()
	require.NoError(t, c.DB.Pool.QueryRow(t.Context(), `
		SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), false, false, '')::text, '' ORDER BY tablename)
		FROM pg_tables WHERE schemaname = 'public'`).Scan(&rows))
	return rows
}

// startRun presents a WA command's token as its installer would.
func startRun(t *testing.T, c *apptest.Console, command string) apptest.Reply {
	t.Helper()
	form := map[string]string{}
	for _, name := range []string{"CLUSTER_ID", "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"} {
		form[name] = exported(command, name)
	}
	return c.Report("start", exported(command, "CLOUDPILOT_TOKEN"), form)
}

// credentialOf starts a run of a cluster's WA command.
func credentialOf(t *testing.T, c *apptest.Console, id string) string {
	t.Helper()
	_, rest, _ := strings.Cut(startRun(t, c, get[string](c, "/workloadautoscaler/sh?cluster_id="+id)).Expect(200).Body, "\ncredential ")
	return strings.Fields(rest)[0]
}

// together makes the calls at once, and counts the replies by status.
func together(count int, call func(i int) apptest.Reply) map[int]int {
	var group sync.WaitGroup
	statuses := make([]int, count)
	for i := range count {
		group.Go(func() { statuses[i] = call(i).Status })
	}
	group.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}
