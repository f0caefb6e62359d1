package repository

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const userAgent = "cloudpilot-console"

// download is one call of Fetch or Versions. The credentials of the address have been moved to Source.
type download struct {
	Source
	address   *url.URL
	transport *http.Transport
	// trusted is zero if the source has no CACertificate.
	trusted authorities
}

func newDownload(source Source) (*download, error) {
	address, err := parseAddress(source.Repository)
	if err != nil {
		return nil, err
	}
	if source.Username == "" {
		source.Username = address.User.Username()
	}
	if source.Password == "" && source.Username == address.User.Username() {
		source.Password, _ = address.User.Password()
	}
	address.User = nil

	// The default transport has the proxy variables and the timeouts for connecting.
	d := &download{Source: source, address: address, transport: http.DefaultTransport.(*http.Transport).Clone()}
	d.transport.ResponseHeaderTimeout = answerTimeout
	if strings.TrimSpace(source.CACertificate) != "" {
		if d.trusted, err = readAuthorities(source.CACertificate); err != nil {
			return nil, err
		}
		d.transport.TLSClientConfig = &tls.Config{RootCAs: d.trusted.roots}
	}
	return d, nil
}

func (d *download) hasCredentials() bool { return d.Username != "" || d.Password != "" }

// repository and chart name the two in messages.
func (d *download) repository() string { return redact(d.address) }
func (d *download) chart() string {
	return strings.TrimSpace(fmt.Sprintf("chart %q %s", d.Name, d.Version))
}
