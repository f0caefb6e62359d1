package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/loopback"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/curlenv"
)

const (
	scalewayKeyVariable = "SCW_SECRET_KEY"
	defaultScalewayURL  = "https://api.scaleway.com"
)

var notInAKey = regexp.MustCompile(`[^!-~]|["\\]`)

// sendToScaleway sends a cluster's autoscaler settings. It needs no kube context, and the key goes to Scaleway alone.
func (r *runner) sendToScaleway(ctx context.Context) error {
	r.out.Step("Send the autoscaler settings to Scaleway")
	address := cmp.Or(r.getenv("SCW_API_URL"), defaultScalewayURL)
	// A key that comes from a file may end in a line break.
	key := strings.NewReplacer("\r", "", "\n", "").Replace(r.getenv(scalewayKeyVariable))
	switch {
	case !loopback.OrTLS(address):
		return errors.New("SCW_API_URL must start with https://, since the secret key is sent there.")
	case key == "":
		return errors.New("SCW_SECRET_KEY is not set. Export it in the terminal, and run the command again.")
	case notInAKey.MatchString(key):
		return errors.New("SCW_SECRET_KEY has a character that no key has. Export it again.")
	}
	r.out.Note("%s", r.started.Scaleway.Body)
	if r.isPlan() {
		// Scaleway is not asked what it has.
		r.wouldChange = true
		r.out.Say("This was a plan. Nothing was sent.")
		return nil
	}
	reply, err := r.patchScaleway(ctx, strings.TrimSuffix(address, "/"), key)
	if err != nil {
		return fmt.Errorf("Scaleway could not be reached. %w", err)
	}
	if err := scalewayRefusal(reply, key); err != nil {
		return err
	}
	r.out.Say("Done: Scaleway has the settings.")
	return nil
}

func (r *runner) patchScaleway(ctx context.Context, address, key string) (response, error) {
	settings := curlenv.FromVariables(r.getenv)
	if !strings.HasPrefix(address, "https://") {
		// Without TLS, a proxy would read the key.
		settings = curlenv.FromVariables(func(string) string { return "" })
	}
	client, err := settings.Client(address, r.timeout())
	if err != nil {
		return response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPatch, address+r.started.Scaleway.Path, strings.NewReader(r.started.Scaleway.Body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Auth-Token", key)
	return do(client, request)
}

// scalewayRefusal returns nil only for an answer of Scaleway's that accepts the settings.
func scalewayRefusal(reply response, key string) error {
	body := strings.ReplaceAll(string(reply.body), key, "[SCW_SECRET_KEY]")
	var answer *struct{ Message string }
	isObject := json.Unmarshal([]byte(body), &answer) == nil && answer != nil
	switch {
	case isObject && reply.status/100 == 2:
		return nil
	case !isObject || answer.Message == "":
		return fmt.Errorf("Something other than Scaleway's API answered (HTTP %d). Check SCW_API_URL and any proxy.", reply.status)
	}
	// The whole reply follows, since its details name the argument.
	return fmt.Errorf("Scaleway refused the settings (HTTP %d): %s\n%.1000s", reply.status, answer.Message, body)
}
