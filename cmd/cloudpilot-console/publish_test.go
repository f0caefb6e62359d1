package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func TestPublishTakesAPrivateAuthority(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	releases, err := samples.Releases()
	require.NoError(t, err)
	chart := releases[0].Charts["aws"]
	repository, authority := repotest.BehindTLS(t, repotest.HTTP(t, "", "", chart.Archive))
	u.write("release.yaml", fmt.Sprintf("charts: {aws: {repository: %q, name: %s, version: %s}}", repository, chart.Name, chart.Version))
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(authority, "\n", "\r\n"))
	require.NoError(t, err)
	u.write("ca.pem", authority)
	u.write("windows.pem", fromPowerShell)
	u.write("ca.der", "\x30\x82\x03\xff")

	u.run(1, "releases publish 1.0.0 release.yaml", "is not trusted")
	u.run(2, "releases publish 1.0.0 release.yaml --ca-file ca.der", "ca.der holds no PEM certificate")
	u.run(2, "releases publish 1.0.0 release.yaml --ca-file -", "<stdin> is empty")
	u.run(0, "releases publish 1.0.0 release.yaml --ca-file ca.pem", "1.0.0 is published")
	u.with("CONSOLE_REPOSITORY_CA_FILE=windows.pem").run(0, "releases publish 1.1.0 release.yaml", "1.1.0 is published")
}
