package samples_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
)

func releases(t *testing.T) []samples.Release {
	t.Helper()
	all, err := samples.Releases()
	require.NoError(t, err)
	return all
}

func newest(t *testing.T) map[string]samples.Chart {
	t.Helper()
	all := releases(t)
	return all[len(all)-1].Charts
}

func load(t *testing.T, sample samples.Chart) *chart.Chart {
	t.Helper()
	loaded, err := loader.LoadArchive(bytes.NewReader(sample.Archive))
	require.NoError(t, err)
	return loaded
}

func TestReleasesComeOldestFirstAndSayTheyScaleNothing(t *testing.T) {
	t.Parallel()
	var versions [][3]string
	for _, release := range releases(t) {
		versions = append(versions, [3]string{release.Version, release.Charts["aws"].Version, release.Charts["workloadAutoscaler"].Version})
		require.Equal(t, []string{"aws", "azure", "gcp", "workloadAutoscaler"}, slices.Sorted(maps.Keys(release.Charts)))
		for _, sample := range release.Charts {
			metadata := load(t, sample).Metadata
			assert.Equal(t, sample.Name, metadata.Name)
			assert.Equal(t, sample.Version, metadata.Version)
			assert.Contains(t, metadata.Description, "scales nothing")
		}
	}
	assert.Equal(t, [][3]string{
		{"0.7.0", "0.17.0", "0.3.0"},
		{"0.8.0", "0.18.0", "0.4.0"},
		{"0.8.1", "0.18.1", "0.4.2"},
		{"0.9.0", "0.19.0", "0.5.0"},
	}, versions)
}

func TestArchivesKeepTheirBytes(t *testing.T) {
	t.Parallel()
	digest := sha256.New()
	for _, release := range releases(t) {
		for _, key := range slices.Sorted(maps.Keys(release.Charts)) {
			digest.Write(release.Charts[key].Archive)
		}
	}
	assert.Equal(t, "1e4206744a60670eb1d2a3f4c616b385adb38e250f912ba4dd9e177ffe97f0e0", hex.EncodeToString(digest.Sum(nil)),
		"a console that has published the samples keeps the old archives; if the change is meant, update this digest")
}

func TestEachMinorChangesASchemaAndTheNewestAddsACRD(t *testing.T) {
	t.Parallel()
	all := releases(t)
	for key, changing := range map[string]string{
		"aws": "crds/nodepools.yaml", "azure": "crds/nodepools.yaml", "gcp": "crds/nodepools.yaml",
		"workloadAutoscaler": "crds/autoscalingpolicies.yaml",
	} {
		crds := make([]map[string]string, len(all))
		for i, release := range all {
			crds[i] = map[string]string{}
			for _, crd := range load(t, release.Charts[key]).CRDObjects() {
				crds[i][crd.Name] = string(crd.File.Data)
				// With no leading separator, "helm show crds" on Helm 3 runs the files together, which installers must survive.
				assert.Regexp(t, `^apiVersion: `, string(crd.File.Data))
				assert.Contains(t, string(crd.File.Data), "\n  group: samples.cloudpilot-console.example\n")
			}
		}
		assert.Len(t, crds[0], 2, key)
		assert.NotEqual(t, crds[0][changing], crds[1][changing], key)
		assert.Equal(t, crds[1], crds[2], key)
		assert.NotEqual(t, crds[2][changing], crds[3][changing], key)
		assert.Len(t, crds[3], len(crds[2])+1, key)
	}
}
