// Package apptest runs a whole console on loopback for a test, with a database of its own.
// The test binary's TestMain must call pgtest.Run.
package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// AdminKey is the admin key of every test console.
const AdminKey = "the-admin-key-of-a-test-console"

// Config changes a test console. Its zero value gives plain HTTP and the samples.
type Config struct {
	// Database is a new one if it is nil.
	Database *postgres.DB
	TLS      bool
	// Options may edit the console's options.
	Options func(*app.Options)
	// Wrap may stand between the network and the console, as a proxy would.
	Wrap func(http.Handler) http.Handler
}

// Console is a running console, and a client of it.
type Console struct {
	*app.App
	Server *httptest.Server
	DB     *postgres.DB
	// Key is what the client signs in with.
	Key string
	tb  testing.TB
}

// openWithSamples spares each console the fifth of a second that publishing them takes.
var openWithSamples = pgtest.Filled("with_samples", func(ctx context.Context, database *postgres.DB) error {
	profiles, err := app.ReadProfiles("")
	if err != nil {
		return err
	}
	return store.New(database, profiles).PublishSamples(ctx)
})

// Start runs a console until the test ends.
func Start(tb testing.TB, config Config) *Console {
	tb.Helper()
	console := &Console{Server: httptest.NewUnstartedServer(nil), DB: config.Database, Key: AdminKey, tb: tb}
	scheme, start := "http://", console.Server.Start
	if config.TLS {
		scheme, start = "https://", console.Server.StartTLS
	}
	options := app.Options{
		PublicURL: scheme + console.Server.Listener.Addr().String(), AdminKey: AdminKey, Samples: true,
		Log: zerolog.New(zerolog.NewTestWriter(tb)).Level(zerolog.WarnLevel),
	}
	if config.Options != nil {
		config.Options(&options)
	}
	if console.DB == nil && options.Samples && options.ProfileDir == "" {
		console.DB = openWithSamples(tb)
	} else if console.DB == nil {
		console.DB = pgtest.Open(tb)
	}
	var err error
	console.App, err = app.New(tb.Context(), console.DB, options)
	require.NoError(tb, err)
	require.NoError(tb, console.AwaitDownloads(tb.Context()))
	console.Server.Config.Handler = console.Router
	if config.Wrap != nil {
		console.Server.Config.Handler = config.Wrap(console.Router)
	}
	start()
	tb.Cleanup(console.Server.Close)
	return console
}

// As returns a client with another key, or with none for "".
func (c *Console) As(key string) *Console {
	other := *c
	other.Key = key
	return &other
}

// In returns a client that reports to a subtest.
func (c *Console) In(tb testing.TB) *Console {
	other := *c
	other.tb = tb
	return &other
}

// Object is a JSON body.
type Object = map[string]any

// Reply is a response. Message and Data are set if it is JSON.
type Reply struct {
	Status  int             `json:"-"`
	Header  http.Header     `json:"-"`
	Body    string          `json:"-"`
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
	tb      testing.TB
}

// Call sends a request to a path under /api/v1. A body that is not a string is sent as JSON.
func (c *Console) Call(method, path string, body any) Reply {
	c.tb.Helper()
	var content []byte
	if text, ok := body.(string); ok {
		content = []byte(text)
	} else if body != nil {
		var err error
		content, err = json.Marshal(body)
		require.NoError(c.tb, err)
	}
	request, err := http.NewRequestWithContext(c.tb.Context(), method, c.Server.URL+api.BasePath+path, bytes.NewReader(content))
	require.NoError(c.tb, err)
	if c.Key != "" {
		request.Header.Set("X-API-KEY", c.Key)
	}
	return c.Do(request)
}

// Do sends any request as it is.
func (c *Console) Do(request *http.Request) Reply {
	c.tb.Helper()
	response, err := c.Server.Client().Do(request)
	require.NoError(c.tb, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.tb, err)
	reply := Reply{Status: response.StatusCode, Header: response.Header, Body: string(body), tb: c.tb}
	if response.Header.Get("Content-Type") == "application/json" {
		require.NoError(c.tb, json.Unmarshal(body, &reply))
		require.Equal(c.tb, reply.Status, reply.Code, "the envelope's code")
	}
	return reply
}

// Expect ends the test unless the reply has this status, and its message each of these words.
func (r Reply) Expect(status int, words ...string) Reply {
	r.tb.Helper()
	require.Equal(r.tb, status, r.Status, r.Body)
	for _, word := range words {
		require.Contains(r.tb, r.Message, word)
	}
	return r
}

// Data returns the data of a reply, which must be a success.
func Data[T any](r Reply) (data T) {
	r.tb.Helper()
	require.NoError(r.tb, json.Unmarshal(r.Expect(http.StatusOK).Data, &data))
	return data
}

// AddCluster adds a cluster with the fields that its provider needs, and returns its ID.
func (c *Console) AddCluster(provider, name string) string {
	c.tb.Helper()
	record := Object{"clusterName": name, "cloudProvider": provider, "region": "region-1", "accountID": "012345678901"}
	if provider == "gcp" {
		record["projectID"] = "demo-project"
	}
	return Data[api.Cluster](c.Call(http.MethodPost, "/clusters", record)).ClusterID
}

// Save merges fields into a cluster's settings, which must succeed.
func (c *Console) Save(clusterID string, fields Object) api.SavedSettings {
	c.tb.Helper()
	return Data[api.SavedSettings](c.Call(http.MethodPost, "/clusters/"+clusterID+"/setting", fields))
}

// NewKey makes a key, limited to a cluster unless clusterID is "".
func (c *Console) NewKey(role, clusterID string) api.Key {
	c.tb.Helper()
	wanted := Object{"name": "a " + role, "role": role}
	if clusterID != "" {
		wanted["clusterID"] = clusterID
	}
	return Data[api.Key](c.Call(http.MethodPost, "/keys", wanted))
}

// Exported returns the value that a command gives a variable, or "" if it has no such line.
func Exported(command, name string) string {
	_, rest, _ := strings.Cut(command, "\nexport "+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, "'")
}

// PinnedDownload returns the SHA-256 of the script that a command downloads.
func PinnedDownload(command string) string {
	_, rest, _ := strings.Cut(command, "/installers/")
	name, _, _ := strings.Cut(rest, "'")
	return name
}

// Report posts a form to a route under /installer, as an installer with this token would.
func (c *Console) Report(route, token string, fields map[string]string) Reply {
	c.tb.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		require.NoError(c.tb, form.WriteField(name, value))
	}
	require.NoError(c.tb, form.Close())
	request, err := http.NewRequestWithContext(c.tb.Context(), http.MethodPost, c.Server.URL+api.BasePath+"/installer/"+route, &body)
	require.NoError(c.tb, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", form.FormDataContentType())
	return c.Do(request)
}
