package repository

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Redact returns the address without userinfo, query, fragment or trailing slash: the form to store, compare
// and show. It returns "" for an address that cannot be read, since any part of that might be a password.
func Redact(repository string) string {
	address, ok := readAddress(repository)
	if !ok {
		return ""
	}
	return redact(address)
}

func redact(address *url.URL) string {
	public := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
	return strings.TrimRight(public.String(), "/")
}

// parseAddress never quotes an address that it refuses.
func parseAddress(repository string) (*url.URL, error) {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(repository)), "://")
	if !found || scheme != "https" && scheme != "http" && scheme != "oci" {
		return nil, refusal.Invalid.Errorf("The repository address must start with https://, http:// or oci://. " +
			"Pass the address that \"helm repo add\" or \"helm push\" takes.")
	}
	address, ok := readAddress(repository)
	if !ok {
		return nil, refusal.Invalid.Errorf("The repository address is not a valid URL. Check its host and port, " +
			"pass credentials as username and password, and write any other @ in it as %%40.")
	}
	return address, nil
}

func readAddress(repository string) (*url.URL, bool) {
	repository = strings.TrimSpace(repository)
	address, err := url.Parse(repository)
	if err != nil || address.Hostname() == "" {
		return nil, false
	}
	// In https://user:12/34@host, the parser takes the password for a port and a path.
	_, rest, _ := strings.Cut(repository, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[:end], ":") && strings.Contains(rest[end:], "@") {
		return nil, false
	}
	return address, true
}

func sameOrigin(a, b *url.URL) bool {
	defaultPort := map[string]string{"http": "80", "https": "443"}[a.Scheme]
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) &&
		cmp.Or(a.Port(), defaultPort) == cmp.Or(b.Port(), defaultPort)
}
