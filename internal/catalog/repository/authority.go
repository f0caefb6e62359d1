package repository

import (
	"crypto/x509"
	"encoding/pem"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const certificateHeader = "-----BEGIN CERTIFICATE-----"

// authorities are the system's roots, and those that a source adds.
type authorities struct {
	roots *x509.CertPool
	// damaged counts the certificates that could not be read. A bundle may have some that the download does not need.
	damaged int
}

func readAuthorities(text string) (authorities, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	read := 0
	for block, rest := pem.Decode(tidyPEM(text)); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			roots.AddCert(certificate)
			read++
		}
	}
	switch begun := strings.Count(text, certificateHeader); {
	case read > 0:
		return authorities{roots: roots, damaged: begun - read}, nil
	case begun > 0:
		return authorities{}, refusal.Invalid.Errorf("The caCertificate is damaged or cut short. " +
			"Pass the whole PEM text, with its line breaks, up to -----END CERTIFICATE-----.")
	case strings.Contains(text, "PRIVATE KEY-----"):
		return authorities{}, refusal.Invalid.Errorf("The caCertificate holds a private key and no certificate. "+
			"Keep the key secret, and pass the PEM text that starts with %s.", certificateHeader)
	}
	return authorities{}, refusal.Invalid.Errorf("The caCertificate holds no certificate. Pass PEM text that starts with %s.",
		certificateHeader)
}

// tidyPEM undoes what editors, YAML and cat do to PEM: byte order marks, line ends, indentation and joined files.
func tidyPEM(text string) []byte {
	text = strings.NewReplacer("\uFEFF", "", "\r", "\n", certificateHeader, "\n"+certificateHeader).Replace(text)
	var tidy []byte
	for line := range strings.Lines(text) {
		tidy = append(tidy, strings.TrimSpace(line)+"\n"...)
	}
	return tidy
}
