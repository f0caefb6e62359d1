package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/curlenv"
)

const (
	requestTimeout = 5 * time.Minute
	retryDelay     = time.Second
	// longestOutage is how long a run that has started waits for a console that is restarting.
	longestOutage = time.Minute
	// gatewayRetries is for a run that has not started, where a wrong address has to fail soon.
	gatewayRetries = 2

	heartbeatInterval = 2 * time.Second
	reportTimeout     = 5 * time.Second
)

// console is a client of the routes under /installer.
type console struct {
	url, token string
	client     *http.Client
	out        *output
	// outage is how long to wait for a console that does not answer.
	outage time.Duration
	permit permit
}

func newConsole(config Config, out *output) (*console, error) {
	c := &console{url: config.getenv(protocol.ConsoleURLVariable), token: config.getenv(protocol.TokenVariable), out: out}
	if c.url == "" || c.token == "" {
		return nil, errors.New("The runner has to be started by a command from the console, or by `cloudpilot-console run`.")
	}
	return c, c.connect(config)
}

func (c *console) connect(config Config) (err error) {
	c.client, err = curlenv.Load(config.getenv).Client(c.url, requestTimeout)
	return err
}

// begin switches to a run's own credential. abort is called if the run is taken over.
func (c *console) begin(started protocol.Started, abort context.CancelCauseFunc) {
	c.permit.abort = abort
	c.token, c.outage = started.Credential, min(started.Options.Timeout(), longestOutage)
}

// response is a whole HTTP response.
type response struct {
	status int
	body   []byte
}

// send makes one request: a POST of the body, or a GET if that is nil.
// A route with no leading slash is under /installer.
func (c *console) send(ctx context.Context, route string, body []byte) (response, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	if !strings.HasPrefix(route, "/") {
		route = "/installer/" + route
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+api.BasePath+route, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	return do(c.client, request)
}

func do(client *http.Client, request *http.Request) (response, error) {
	reply, err := client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return response{reply.StatusCode, body}, err
}

// retry is send for what a run cannot go on without. It waits out a short outage of the console.
func (c *console) retry(ctx context.Context, route string, body []byte) (response, error) {
	deadline := time.Now().Add(c.outage)
	for attempt := 0; ; attempt++ {
		reply, err := c.send(ctx, route, body)
		away := err != nil || reply.status >= http.StatusBadGateway && reply.status <= http.StatusGatewayTimeout
		mayWait := time.Now().Before(deadline) || err == nil && attempt < gatewayRetries
		if !away || !mayWait || ctx.Err() != nil {
			if err != nil {
				err = fmt.Errorf("The console at %s could not be reached. %w", c.url, err)
			}
			return reply, err
		}
		if attempt == 0 && c.outage > 0 {
			c.out.Note("The console is not answering. Waiting for it for up to %.0f seconds.", c.outage.Seconds())
		}
		sleep(ctx, retryDelay)
	}
}

// ask posts a request, and decodes the answer into data unless that is nil.
func (c *console) ask(ctx context.Context, route string, request, data any) error {
	return blameConsole(c.post(ctx, c.retry, route, request, data))
}

// tell is ask with one attempt, for what a run can go on without.
func (c *console) tell(ctx context.Context, route string, request, data any) error {
	return c.post(ctx, c.send, route, request, data)
}

func (c *console) post(ctx context.Context, send func(context.Context, string, []byte) (response, error), route string, request, data any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return fmt.Errorf("encode a request: %w", err)
	}
	reply, err := send(ctx, route, body)
	if err != nil {
		return err
	}
	return c.decode(reply, data)
}

// refusedError is the console's own refusal.
type refusedError struct {
	status  int
	message string
}

func (e refusedError) Error() string { return e.message }

func isUnauthorized(err error) bool {
	refused, ok := errors.AsType[refusedError](err)
	return ok && refused.status == http.StatusUnauthorized
}

// decode opens the envelope, whose code tells the console's answer from a proxy's page.
func (c *console) decode(reply response, data any) error {
	var envelope struct {
		Code    int
		Message string
		Data    *json.RawMessage
	}
	ours := json.Unmarshal(reply.body, &envelope) == nil && envelope.Code == reply.status && envelope.Message != ""
	if ours && reply.status != http.StatusOK {
		return refusedError{reply.status, envelope.Message}
	}
	if !ours || data != nil && (envelope.Data == nil || json.Unmarshal(*envelope.Data, data) != nil) {
		return fmt.Errorf("Something other than the console answered at %s (HTTP %d). Check for a proxy or a sign-in page.", c.url, reply.status)
	}
	return nil
}

// download returns a file of a step, once it has been checked against the SHA-256 that names it.
func (c *console) download(ctx context.Context, step plan.Step, name string) ([]byte, error) {
	reply, err := c.retry(ctx, "files/"+name, nil)
	switch {
	case err != nil:
		return nil, blameConsole(err)
	case reply.status != http.StatusOK:
		return nil, blameConsole(c.decode(reply, nil))
	case fmt.Sprintf("%x", sha256.Sum256(reply.body)) != name:
		return nil, fmt.Errorf("A download for %s has the wrong SHA-256 checksum, so it was not used. "+
			"A proxy may have answered in place of the console.", step.Title())
	}
	return reply.body, nil
}

// report sends the journal so far, and learns whether the run may go on.
func (c *console) report(ctx context.Context) error {
	_, err := c.exchangeJournal(ctx)
	return err
}

func (c *console) exchangeJournal(ctx context.Context) (reply protocol.Progressed, err error) {
	// The clock is read first, so that a report whose time runs out during a suspension does not renew the permit.
	began := wallClock()
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	err = c.tell(ctx, "progress", c.out.Journal(), &reply)
	c.permit.update(began, reply, err)
	return reply, err
}

// startHeartbeat reports until it is stopped. The console takes a silent run for dead.
func (c *console) startHeartbeat(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopTicking := every(heartbeatInterval, func() { _ = c.report(ctx) }) // The next report repeats this one.
	return func() {
		cancel()
		stopTicking()
	}
}

// finish reports the end of a run. An outage of the console loses that record, and never changes the outcome.
func (c *console) finish(ctx context.Context, status int) {
	c.out.Record(protocol.Event{Type: protocol.End, Number: status})
	for _, pause := range []time.Duration{0, time.Second, 2 * time.Second, 4 * time.Second} {
		sleep(ctx, pause)
		// A record that was deleted has no use for it.
		if err := c.report(ctx); err == nil || isUnauthorized(err) {
			return
		}
	}
	c.out.Warn("The console could not be told how this run ended, so it will show the run as stalled.")
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
