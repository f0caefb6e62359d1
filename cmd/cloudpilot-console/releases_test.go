package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

// karpenters returns a cloud's sample under the name karpenter, once for each version.
func karpenters(t *testing.T, cloud string, versions ...string) (archives [][]byte) {
	t.Helper()
	releases, err := samples.Releases()
	require.NoError(t, err)
	for _, version := range versions {
		archives = append(archives, repotest.Relabel(t, releases[0].Charts[cloud].Archive, "karpenter", version))
	}
	return archives
}

func TestPublishRange(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	u = u.with("CONSOLE_REPOSITORY_USERNAME=robot", "CONSOLE_REPOSITORY_PASSWORD=hunter2")
	registry := repotest.OCI(t, "robot", "hunter2", karpenters(t, "aws", "0.8.0", "0.9.0", "1.0.0", "1.0.1", "1.1.0-rc.1")...)
	index := repotest.HTTP(t, "robot", "hunter2", karpenters(t, "azure", "1.0.1", "1.3.0", "1.4.0")...)
	aws := "releases publish-range aws " + registry + " karpenter --from 0.9"
	azure := "releases publish-range azure " + index + " karpenter --from 1.0 --to 1.3"
	published := func() (all []string) {
		for _, release := range decoded[api.ReleasePage](u, 0, "releases list").Items {
			for _, chart := range release.Charts {
				if chart.UpgradesFrom != nil {
					release.Version += " from " + *chart.UpgradesFrom
				}
				if !release.Sample {
					all = append(all, release.Version+" "+chart.Profile)
				}
			}
		}
		return all
	}

	u.run(0, aws+" --dry-run", "0.9.0-aws can be published", "would be karpenter 1.0.1")
	u.run(1, "releases publish-range aws "+registry+" karpenter --from 2.0", "has 0.8.0 to 1.0.1")
	u.run(1, "releases publish-range aws "+registry+" carpenter --from 1.0", `has no chart "carpenter".`)
	u.run(1, "releases publish-range aws "+index+" carpenter --from 1.0", "nearest names are: karpenter")
	u.run(2, aws+" --to latest", `"latest" is not a version`)
	require.Empty(t, published())

	u.run(0, aws, "0.9.0-aws is published.\nRelease 1.0.1-aws is published.")
	require.Nil(t, decoded[struct{ Items []api.Release }](u, 0, azure+" --dry-run --keep-gaps").Items[1].Charts["azure"].UpgradesFrom)
	u.run(0, azure, "upgrades from 1.0.0")
	want := []string{"1.3.0-azure from 1.0.0 karpenter", "1.0.1-azure karpenter", "1.0.1-aws karpenter", "0.9.0-aws karpenter"}
	require.Equal(t, want, published())

	u.run(0, "releases withdraw 1.0.1-aws", "withdrawn from the stable channel")
	u.run(0, aws, "already has karpenter 0.9.0", "withdraw 1.0.1-aws --undo", "is karpenter 0.9.0")
	u.run(0, azure)
	require.Equal(t, want, published())
	require.Contains(t, u.run(0, aws+" --to 0.9 --profile cloudpilot", "0.9.0-aws.2 is published"), "[wrong-profile]")
}

func TestTryPromoteAndWithdrawVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	u.write("release.yaml", fmt.Sprintf(
		"channel: development\ncharts: {gcp: {repository: %q, name: karpenter, version: 1.10.0, upgradesFrom: 1.7.0}}",
		repotest.HTTP(t, "", "", karpenters(t, "gcp", "1.10.0")...)))
	require.Contains(t, u.run(0, "releases publish 1.0.0 release.yaml --dry-run", "nothing has changed"), "[wrong-profile]")
	u.run(1, "releases promote 1.0.0", "No release")
	u.run(0, "releases publish 1.0.0 release.yaml")
	u.run(0, "releases promote 1.0.0", "in the stable channel")
	u.run(0, "releases withdraw 1.0.0")
	require.Regexp(t, `(?m)^1.0.0 +stable .* withdrawn$`, u.run(0, "releases list"))
	u.run(0, "releases publish 1.0.0 release.yaml", "--undo")
	u.run(0, "releases withdraw 1.0.0 --undo", "in the stable channel")
	u.run(0, "releases promote 1.0.0 --channel development", "in the development channel")
	require.Contains(t, u.run(0, "releases get 1.0.0"), "upgradesFrom: 1.7.0")
}
