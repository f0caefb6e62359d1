package repository

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// unreachable explains a request that got no whole answer.
func (d *download) unreachable(at *url.URL, err error) error {
	where := redact(at)
	netErr, isNetErr := errors.AsType[net.Error](err)
	_, wrongHost := errors.AsType[x509.HostnameError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return refusal.Invalid.Errorf("The download from %s was cancelled. Try again.", where)
	case isNetErr && netErr.Timeout():
		return refusal.Invalid.Errorf("The download from %s timed out. Check that the console can reach it, through HTTPS_PROXY if need be, and try again.", where)
	case wrongHost:
		return refusal.Invalid.Errorf("The TLS certificate of %s is for another host. Use a host name that the certificate has.", where)
	case unknownAuthority && d.trusted.damaged > 0:
		return refusal.Invalid.Errorf("The TLS certificate of %s is not trusted, and a certificate in the caCertificate is damaged. "+
			"Pass the whole PEM text of each.", where)
	case unknownAuthority && d.trusted.roots != nil:
		return refusal.Invalid.Errorf("The TLS certificate of %s is not trusted, since no authority in the caCertificate signed it. "+
			"Pass the one that did, with any intermediate certificates.", where)
	case unknownAuthority:
		return refusal.Invalid.Errorf("The TLS certificate of %s is not trusted. Pass the certificate of its authority, in PEM, as caCertificate.", where)
	case badCertificate:
		return refusal.Invalid.Errorf("The TLS certificate of %s was refused (%s). Renew it, or pass the certificate of its authority as caCertificate.", where, d.cause(err))
	case lacksTLS(err) && at.Scheme == "oci":
		return refusal.Invalid.Errorf("The registry %s does not speak TLS. Check the port, or set plainHTTP to true.", where)
	case lacksTLS(err):
		return refusal.Invalid.Errorf("The server of %s does not speak TLS. Check the port, or start the address with http://.", where)
	}
	return refusal.Invalid.Errorf("The download from %s failed (%s). Check the address, and that the console can reach it, through HTTPS_PROXY if need be.", where, d.cause(err))
}

// cause words the innermost error, because the outer ones quote whole URLs.
func (d *download) cause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	for _, secret := range []string{d.Password, d.address.RawQuery} {
		if secret != "" && strings.Contains(err.Error(), secret) {
			return "the answer could not be read"
		}
	}
	return err.Error()
}

func lacksTLS(err error) bool {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return notTLS || errors.Is(err, http.ErrSchemeMismatch)
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// badStatus leaves the body out, since a server may echo the request in it.
func (d *download) badStatus(at *url.URL, status int) error {
	if isTransient(status) {
		return refusal.Invalid.Errorf("The server of %s is busy or failing (HTTP %d), for longer than the console can wait. Try again later.",
			redact(at), status)
	}
	if !isDenial(status) {
		return refusal.Invalid.Errorf("The server of %s answered with HTTP %d. Check the address, or try again later.", redact(at), status)
	}
	fix := "Pass username and password."
	if d.hasCredentials() {
		fix = "Pass a username and password that may read it; the ones given may not."
	}
	if d.address.Scheme == "oci" {
		fix += " Check the name too: many registries answer so for a chart that does not exist."
	}
	return refusal.Invalid.Errorf("The repository %s refused access to %s (HTTP %d). %s", d.repository(), d.chart(), status, fix)
}

func (d *download) archiveTooLarge() error {
	return refusal.Invalid.Errorf("The archive of %s is over the limit of %d MiB. Package it without the large files, by listing them in .helmignore.",
		d.chart(), MaxArchiveBytes>>20)
}

func (d *download) wrongDigest() error {
	return refusal.Invalid.Errorf("The archive of %s does not match the digest that %s gives for it, so it was replaced or damaged. "+
		"Try again, or have the repository's owner publish it anew.", d.chart(), d.repository())
}
