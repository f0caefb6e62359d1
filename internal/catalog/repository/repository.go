// Package repository downloads a chart's archive, or lists its versions, from an HTTP or OCI Helm repository.
// It never reads the machine's Helm or Docker configuration.
package repository

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// MaxArchiveBytes is the size of the largest archive that Fetch returns.
const MaxArchiveBytes = 16 << 20

const (
	// fetchTimeout bounds a whole download, with its retries.
	fetchTimeout = 2 * time.Minute
	// answerTimeout gives up on a server that sends nothing, before a proxy in front of the console would
	// give up on it.
	answerTimeout = 30 * time.Second
)

var gzipMagic = []byte{0x1f, 0x8b}

// Source names one version of one chart, and says how to reach it.
type Source struct {
	// Repository is the http:// or https:// address that has index.yaml, or oci://host/path without the chart's name.
	Repository string
	Name       string
	// Version is exact. It matches with or without a leading v.
	Version string
	// Username and Password win over credentials in the address.
	Username, Password string
	// CACertificate is PEM, trusted along with the system's roots.
	CACertificate string
	// PlainHTTP reaches an OCI registry without TLS. A registry on loopback does not need it.
	PlainHTTP bool
}

// Fetch downloads the chart's archive and verifies the digest that the repository gives for it. It does not
// unpack the archive. Every error is a refusal.Invalid that an admin can act on, and holds no password.
func Fetch(ctx context.Context, source Source) ([]byte, error) {
	if source.Name == "" {
		return nil, refusal.Invalid.Errorf("The chart has no name. Pass the name that its Chart.yaml gives.")
	}
	if _, err := semver.NewVersion(source.Version); err != nil {
		return nil, refusal.Invalid.Errorf("The version %q of chart %q is not an exact version. Pass one such as 1.2.3, not a range or \"latest\".",
			source.Version, source.Name)
	}
	d, err := newDownload(source)
	if err != nil {
		return nil, err
	}
	defer d.transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	fetch := d.fromIndex
	if d.address.Scheme == "oci" {
		fetch = d.fromRegistry
	}
	archive, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(archive, gzipMagic) {
		return nil, refusal.Invalid.Errorf("What %s sent for %s is not a chart archive. "+
			"If it is a login page, pass username and password; otherwise upload the chart again.", d.repository(), d.chart())
	}
	return archive, nil
}

// spellings returns the version as given, and then with its leading v added or removed.
func spellings(version string) []string {
	if bare, ok := strings.CutPrefix(version, "v"); ok {
		return []string{version, bare}
	}
	return []string{version, "v" + version}
}
