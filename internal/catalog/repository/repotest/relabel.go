package repotest

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// Relabel returns an archive with another name and version. It has no description, so a sample becomes a real chart.
func Relabel(tb testing.TB, archive []byte, name, version string) []byte {
	tb.Helper()
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	require.NoError(tb, err)
	loaded.Metadata.Name, loaded.Metadata.Version, loaded.Metadata.Description = name, version, ""
	file, err := chartutil.Save(loaded, tb.TempDir())
	require.NoError(tb, err)
	relabelled, err := os.ReadFile(file)
	require.NoError(tb, err)
	return relabelled
}
