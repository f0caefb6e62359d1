package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/loopback"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/curlenv"
)

const (
	defaultURL = "http://127.0.0.1:8080"
	// requestTimeout outlasts the console's own longest request, which is publishing or a check of many clusters.
	requestTimeout = 11 * time.Minute
	pageSize       = 500
)

// Client returns the generated client. The flag parser calls it for each verb that asks for one.
func (s *Session) Client() (*Client, error) {
	address, key := s.consoleURL(), strings.TrimSpace(s.APIKey)
	parsed, err := url.Parse(address)
	switch {
	case key == "":
		return nil, exitError{ExitUsage, errors.New("set CONSOLE_API_KEY to an API key, and CONSOLE_URL to the console's address")}
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, exitError{ExitUsage, errors.New("CONSOLE_API_KEY must be one line")}
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" || strings.ContainsAny(address, "?#"):
		return nil, exitError{ExitUsage, errors.New("CONSOLE_URL must be like https://console.example.com")}
	}
	// The key is in a header that Go would carry along to wherever a redirect leads.
	transport := &http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	client := &Client{Session: s, http: transport, address: strings.TrimRight(address, "/")}
	client.api, err = api.NewConsoleClient(address, key,
		api.WithHTTPClient(progressClient{transport, s.Err}), api.WithRequestEditorFn(client.askForProposal))
	if err != nil {
		return nil, exitError{ExitUsage, err}
	}
	return client, client.readProposeFlags()
}

func (s *Session) consoleURL() string { return cmp.Or(strings.TrimSpace(s.URL), defaultURL) }

// Client is a session that can reach a console.
type Client struct {
	*Session
	api     api.ClientInterface
	http    *http.Client
	address string
	proposeFlags
}

// prepareForRun checks the console's address, and gives the client the proxy and the authorities that the runner will use.
func (c *Client) prepareForRun() error {
	if !loopback.OrTLS(c.address) {
		return exitError{ExitUsage, fmt.Errorf("a run would take its commands and charts from %s without TLS, "+
			"and it acts as cluster-admin: set CONSOLE_URL to the console's HTTPS address", c.address)}
	}
	client, err := curlenv.Load(os.Getenv).Client(c.address, requestTimeout)
	if err == nil {
		c.http.Transport = client.Transport
	}
	return err
}

// refusedError is a reply that is not a success.
type refusedError struct {
	status   int
	message  string
	findings []api.Finding
	// data is the envelope's, for a verb that reads more of it than the findings.
	data json.RawMessage
	// needsApproval tells this conflict from one that trying again may get past.
	needsApproval bool
}

func (e *refusedError) Error() string { return e.message }

// body returns a successful reply as it came.
func body(response *http.Response, err error) ([]byte, error) {
	if notSent, ok := errors.AsType[notSentError](err); ok {
		return nil, notSent.error
	} else if err != nil {
		return nil, exitError{ExitUnavailable, fmt.Errorf("reach the console: %w", err)}
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, exitError{ExitUnavailable, fmt.Errorf("read the console's reply: %w", err)}
	}
	if response.StatusCode == http.StatusOK && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return content, nil
	}
	if elsewhere, err := response.Location(); err == nil {
		return nil, exitError{ExitUnavailable, fmt.Errorf("the address redirects to %s://%s; set CONSOLE_URL to the console's own address", elsewhere.Scheme, elsewhere.Host)}
	}
	var envelope api.ErrorReply
	if json.Unmarshal(content, &envelope) != nil || envelope.Message == "" || envelope.Code != response.StatusCode {
		return nil, exitError{ExitUnavailable, fmt.Errorf("something other than the console answered (%s); check CONSOLE_URL", response.Status)}
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, exitError{ExitUnavailable, errors.New(envelope.Message)}
	}
	detail, _ := envelope.Data.Get() // Most errors have none.
	var raw struct{ Data json.RawMessage }
	_ = json.Unmarshal(content, &raw) // It has just been read as an envelope.
	refused := &refusedError{
		status: response.StatusCode, message: envelope.Message, findings: valueOf(detail.Findings), data: raw.Data,
	}
	if required := detail.ApprovalRequired; required != nil {
		refused.message, refused.needsApproval = howToPropose(*required), true
	}
	return nil, refused
}

// data returns what is in a successful reply's envelope.
func data[T any](response *http.Response, err error) (T, error) {
	var envelope struct {
		Code int
		Data T
	}
	content, err := body(response, err)
	// Without the code, any server that answers in JSON would pass a check.
	if err == nil && (json.Unmarshal(content, &envelope) != nil || envelope.Code != http.StatusOK) {
		err = exitError{ExitUnavailable, errors.New("something other than the console answered; check CONSOLE_URL")}
	} else if err == nil {
		err = proposedIn(response, content)
	}
	return envelope.Data, err
}

// list is how every list is sent, and printed as JSON.
type list[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"nextCursor,omitempty"`
}

// collect reads pages until it has limit items, or all of them for 0.
func collect[T any](limit int, get func(cursor *string, size *int) (*http.Response, error)) (list[T], error) {
	all := list[T]{Items: []T{}}
	for size := pageSize; ; {
		if limit > 0 {
			size = min(pageSize, limit-len(all.Items))
		}
		page, err := data[list[T]](get(all.NextCursor, &size)) //nolint:bodyclose // The reply's reader closes it.
		all = list[T]{append(all.Items, page.Items...), page.NextCursor}
		if err != nil || all.NextCursor == nil || limit > 0 && len(all.Items) >= limit {
			return all, err
		}
	}
}

// clusterArgument names a cluster on the command line.
type clusterArgument struct {
	Cluster string `arg:"" help:"The cluster's name or ID."`
}

func (c *Client) clusterID(name string) (string, error) {
	// The parser takes other spellings too, such as 32 hexadecimal digits, which could be a name.
	if id, err := uuid.Parse(name); err == nil && strings.EqualFold(name, id.String()) {
		return id.String(), nil
	}
	found, err := collect[api.Cluster](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListClusters(c.Context, &api.ListClustersParams{Search: &name, Cursor: cursor, Limit: size})
	})
	var ids, described []string
	for _, cluster := range found.Items {
		if cluster.ClusterName == name {
			ids, described = append(ids, cluster.ClusterID), append(described, fmt.Sprintf("%s (%s, %s)", cluster.ClusterID, cluster.CloudProvider, cluster.Region))
		}
	}
	refused, isRefusal := errors.AsType[*refusedError](err)
	switch {
	case isRefusal && refused.status == http.StatusForbidden:
		return "", errors.New("this key may not look clusters up by name; give the cluster's ID")
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("no cluster is named %q; `clusters list` shows them", name)
	case len(ids) > 1:
		return "", fmt.Errorf("several clusters are named %q; give an ID: %s", name, strings.Join(described, ", "))
	}
	return ids[0], nil
}

// clusterFilter is clusterID for a list that may be narrowed to one cluster. It returns nil if none is named.
func (c *Client) clusterFilter(name *string) (*uuid.UUID, error) {
	if name == nil {
		return nil, nil
	}
	text, err := c.clusterID(*name)
	if err != nil {
		return nil, err
	}
	id, err := uuid.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("read the cluster's ID: %w", err)
	}
	return &id, nil
}

// onCluster makes one call about a cluster that is given by name or ID.
func onCluster[T any](c *Client, name string, call func(id string) (*http.Response, error)) (result T, err error) {
	id, err := c.clusterID(name)
	if err != nil {
		return result, err
	}
	return data[T](call(id)) //nolint:bodyclose // The reply's reader closes it.
}

func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
