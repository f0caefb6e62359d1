package repository

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Only the caller of get knows what these two mean to the admin. Its other errors are refusals.
var (
	errMissing  = errors.New("no such file")
	errTooLarge = errors.New("file is too large")
)

// get downloads a file of at most limit bytes.
func (d *download) get(ctx context.Context, file *url.URL, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.String(), nil)
	if err != nil {
		return nil, d.unreachable(file, err)
	}
	if strings.HasSuffix(file.Path, ".tgz") {
		// Some servers label an archive "Content-Encoding: gzip". This keeps the client from unpacking it.
		request.Header.Set("Accept-Encoding", "identity")
	}
	client := http.Client{Transport: withRetries(originAuth{d})}
	response, err := client.Do(request)
	if err != nil {
		return nil, d.unreachable(file, err)
	}
	defer func() { _ = response.Body.Close() }()

	answered := response.Request.URL
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return nil, errMissing
	case isDenial(status) && !sameOrigin(answered, d.address):
		return nil, refusal.Invalid.Errorf("The repository %s leads to %s, which refused access (HTTP %d). "+
			"Credentials go only to the repository's own scheme, host and port, so use an address on that server, and pass username and password.",
			d.repository(), redact(answered), status)
	case status != http.StatusOK:
		return nil, d.badStatus(answered, status)
	case response.ContentLength > limit:
		return nil, errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, d.unreachable(answered, err)
	}
	if int64(len(body)) > limit {
		return nil, errTooLarge
	}
	return body, nil
}

// originAuth decides about credentials anew for each hop. Left to itself, the client would carry them
// along a redirect to a subdomain, another port or plain HTTP.
type originAuth struct{ *download }

func (o originAuth) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", userAgent)
	request.Header.Del("Referer") // It would hold the query of the address, which may be a token.
	if o.hasCredentials() && sameOrigin(request.URL, o.address) {
		request.SetBasicAuth(o.Username, o.Password)
	}
	return o.transport.RoundTrip(request)
}
