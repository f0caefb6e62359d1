// Package curlenv makes an HTTP client that reaches a server the way the user's curl does. A command starts with
// curl and goes on with the runner, so both have to use the same proxy and trust the same authorities.
package curlenv

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
)

// Settings say how to reach a server.
type Settings struct {
	getenv func(string) string
	// options holds those of the user's curlrc, by their long names.
	options map[string]string
}

// FromVariables reads the environment alone, as "curl --disable" does.
func FromVariables(getenv func(string) string) Settings { return Settings{getenv: getenv} }

// Load also reads the user's curlrc.
func Load(getenv func(string) string) Settings {
	return Settings{getenv: getenv, options: readCurlrc(getenv)}
}

// Client returns a client for the server at an address. It follows no redirect, which would take a credential elsewhere.
func (s Settings) Client(address string, timeout time.Duration) (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return s.Proxy(request.URL) }
	bundle := cmp.Or(s.options["cacert"], s.getenv("CURL_CA_BUNDLE"), s.getenv("SSL_CERT_FILE"))
	// curl opens a bundle only when it needs one, so a stale variable does not keep it from a plain address.
	if bundle != "" && strings.HasPrefix(strings.ToLower(address), "https://") {
		// curl still trusts the system's folder of certificates beside a bundle.
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("read the system's certificates: %w", err)
		}
		certificates, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("read the CA bundle: %w", err)
		}
		roots.AppendCertsFromPEM(certificates)
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: noRedirect}, nil
}

// Proxy returns the proxy for an address, or nil. Unlike Go's own rule, it knows ALL_PROXY, ignores HTTP_PROXY in
// capitals, and makes no exception for loopback.
func (s Settings) Proxy(address *url.URL) (*url.URL, error) {
	proxy := s.getenv("http_proxy")
	if address.Scheme == "https" {
		proxy = s.eitherCase("https_proxy")
	}
	proxy = s.option("proxy", cmp.Or(proxy, s.eitherCase("all_proxy")))
	if proxy == "" || exempts(s.option("noproxy", s.eitherCase("no_proxy")), address.Hostname()) {
		return nil, nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		// The parser's own error may quote a password.
		return nil, errors.New("the proxy's address is not valid")
	}
	if parsed.Port() == "" && parsed.Scheme != "https" {
		const curlsProxyPort = "1080"
		parsed.Host = net.JoinHostPort(parsed.Hostname(), curlsProxyPort)
	}
	if user, password, given := strings.Cut(s.options["proxy-user"], ":"); given {
		parsed.User = url.UserPassword(user, password)
	}
	return parsed, nil
}

func (s Settings) eitherCase(name string) string {
	return cmp.Or(s.getenv(name), s.getenv(strings.ToUpper(name)))
}

// option returns a curlrc's option, which wins even if it is empty.
func (s Settings) option(name, otherwise string) string {
	if value, set := s.options[name]; set {
		return value
	}
	return otherwise
}

// exempts reports whether a list of names, domains and networks covers a host.
func exempts(list, host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	address, _ := netip.ParseAddr(host)
	for entry := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(list), ",", " ")) {
		network, _ := netip.ParsePrefix(entry)
		domain := strings.Trim(entry, ".")
		if host == domain || !address.IsValid() && strings.HasSuffix(host, "."+domain) || network.Contains(address) {
			return true
		}
	}
	// To curl, a star is a wildcard only as the whole list.
	return list == "*"
}
