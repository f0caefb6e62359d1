package repository

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const userAgent = "cloudpilot-console"

// download is one call of Fetch. The credentials of the address have been moved to Source.
type download struct {
	Source
	address   *url.URL
	transport *http.Transport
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
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if source.CACertificate != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(source.CACertificate)) {
			return nil, refusal.Invalid.Errorf("The caCertificate holds no certificate. Pass PEM text that starts with -----BEGIN CERTIFICATE-----.")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &download{Source: source, address: address, transport: transport}, nil
}

func (d *download) hasCredentials() bool { return d.Username != "" || d.Password != "" }

// repository and chart name the two in messages.
func (d *download) repository() string { return redact(d.address) }
func (d *download) chart() string      { return fmt.Sprintf("chart %q %s", d.Name, d.Version) }
