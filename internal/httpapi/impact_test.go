package httpapi_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// publishChart publishes a chart, under its own version, whose one template reads some top-level keys.
func publishChart(t *testing.T, c *apptest.Console, slot, version, defaults string, keys ...string) api.PublishedRelease {
	t.Helper()
	template := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: small}\ndata:\n"
	for _, key := range keys {
		template += fmt.Sprintf("  %[1]s: {{ toJson .Values.%[1]s | quote }}\n", key)
	}
	return publishTemplate(t, c, slot, version, defaults, template)
}

func publishTemplate(t *testing.T, c *apptest.Console, slot, version, defaults, template string) api.PublishedRelease {
	t.Helper()
	file, err := chartutil.Save(&chartv2.Chart{
		Metadata:  &chartv2.Metadata{APIVersion: "v2", Name: "small", Version: version},
		Raw:       []*common.File{{Name: "values.yaml", Data: []byte(defaults)}},
		Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(template)}},
	}, t.TempDir())
	require.NoError(t, err)
	archive, err := os.ReadFile(file)
	require.NoError(t, err)
	chart := object{"repository": repotest.HTTP(t, "", "", archive), "name": "small", "version": version}
	return apptest.Data[api.PublishedRelease](c.Call("PUT", "/releases/"+version, object{"charts": object{slot: chart}}))
}

func publishReading(t *testing.T, c *apptest.Console, version string, keys ...string) api.PublishedRelease {
	t.Helper()
	return publishChart(t, c, "aws", version, "{}", keys...)
}

func affected(impact api.ImpactPage) (names []string) {
	for _, item := range impact.Items {
		names = append(names, fmt.Sprint(item.ClusterName, summaries(item.Findings)))
	}
	return names
}

func TestPublishReportsWhereTheProfileDoesNotFit(t *testing.T) {
	t.Parallel()
	const defaults = "settings: {clusterName: '${CLUSTER_NAME}', vault: '${VAULT_NAME}'}\ncontroller: {image: {repository: example.com/small}}"
	published := publishChart(t, start(t), "azure", "1.0.0", defaults, "settings", "controller", "affinity", "podLabels", "serviceAccount")
	require.ElementsMatch(t, []string{"unknown-key tolerations", "placeholder-literal settings.vault"}, summaries(published.Findings))
	for _, finding := range published.Findings {
		require.Contains(t, finding.Message, "charts.azure")
	}
}

func TestSamplesFitTheirProfile(t *testing.T) {
	t.Parallel()
	c := start(t)
	releases, err := sampleReleases()
	require.NoError(t, err)
	for i, sample := range releases {
		charts := object{}
		for slot, chart := range sample.Charts {
			charts[slot] = object{"repository": repotest.HTTP(t, "", "", chart.Archive), "name": chart.Name, "version": chart.Version}
		}
		require.Empty(t, apptest.Data[api.PublishedRelease](c.Call("PUT", fmt.Sprintf("/releases/1.%d.0", i), object{"charts": charts})).Findings)
	}
}

func TestImpactListsOnlyWhatAReleaseAdds(t *testing.T) {
	t.Parallel()
	c := start(t)
	publishReading(t, c, "1.0.0", "kept", "dropped")
	for name, settings := range map[string]object{
		"empty":     {},
		"following": preRun(naValues("dropped: a\nnever: b")),
		"pinned":    {"preRunCommand": naValues("dropped: a"), "targetRelease": "1.0.0"},
		"runtime":   preRun("export " + naVariable + `="$(cat na.yaml)"`),
		"warned":    preRun(naValues("kept: a\nnever: b") + waValues("replica: 1")),
	} {
		c.Save(c.AddCluster("aws", name), settings)
	}
	c.Save(c.AddCluster("gcp", "elsewhere"), preRun(naValues("dropped: a")))

	impact := publishReading(t, c, "1.1.0", "kept").Impact
	require.Equal(t, []string{"following[unknown-key dropped]", "pinned[unknown-key dropped]"}, affected(impact))
	require.Nil(t, impact.NextCursor)

	require.Equal(t, []string{"pinned[unknown-key dropped]"}, affected(publishReading(t, c, "1.2.0", "kept").Impact))
	require.Equal(t, impact, get[api.ImpactPage](c, "/releases/1.1.0/impact"))
	c.Call("GET", "/releases/9.9.9/impact", nil).Expect(404)
}

func TestImpactStartsWithTheClustersThatHaveOverlays(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.AddCluster("aws", "a-plain")
	c.Save(c.AddCluster("aws", "b-values"), preRun(naValues("controller: {replicas: 2}\nreplicas: 2")))
	c.Call("PUT", "/clusters/"+c.AddCluster("aws", "z-overlay")+"/node-overlays/all", overlayWith(nil)).Expect(200)

	published := publishReading(t, c, "1.0.0", "kept")

	require.Len(t, published.Impact.Items, 2)
	first := get[api.ImpactPage](c, "/releases/1.0.0/impact?limit=1").Items[0]
	require.Equal(t, published.Impact.Items[0], first)
	require.Equal(t, "z-overlay", first.ClusterName)
	require.Contains(t, first.Findings[0].Message, "has no NodeOverlay CRD")
}

func TestImpactCoversStoredValuesAndSets(t *testing.T) {
	t.Parallel()
	c := start(t)
	publishReading(t, c, "1.0.0", "dropped", "settings")
	c.AddCluster("aws", "a-plain")
	c.Save(c.AddCluster("aws", "b-own"), object{"naValues": "dropped: a"})
	c.Call("PATCH", "/clusters/"+c.AddCluster("aws", "c-shared"), object{"labels": object{"env": "prod"}}).Expect(200)
	c.Call("PUT", "/value-sets/base", object{"selector": "env=prod", "naValues": "\ndropped: a"}).Expect(200)

	// The chart fails for every cluster, so that the plain one is listed too.
	impact := publishTemplate(t, c, "aws", "1.1.0", "{}", "{{ fail `No.` }}").Impact

	require.Equal(t, []string{
		"b-own[render-failed unknown-key dropped]", "c-shared[unknown-key dropped render-failed]", "a-plain[render-failed]",
	}, affected(impact))
	inSet := impact.Items[1].Findings[0]
	require.Equal(t, []any{"base", 2}, []any{*inSet.Set, *inSet.Line})
}

// startWithImpact has the clusters a to d, of which release 1.1.0 affects all but b.
func startWithImpact(t *testing.T) (c *apptest.Console, ids map[string]string) {
	t.Helper()
	c, ids = start(t), map[string]string{}
	publishReading(t, c, "1.0.0", "kept", "dropped")
	for name, key := range map[string]string{"a": "dropped", "b": "kept", "c": "dropped", "d": "dropped"} {
		ids[name] = c.AddCluster("aws", name)
		c.Save(ids[name], preRun(naValues(key+": x")))
	}
	publishReading(t, c, "1.1.0", "kept")
	return c, ids
}

func TestImpactComesInPages(t *testing.T) {
	t.Parallel()
	c, _ := startWithImpact(t)
	first := get[api.ImpactPage](c, "/releases/1.1.0/impact?limit=2")
	last := get[api.ImpactPage](c, "/releases/1.1.0/impact?limit=2&cursor="+*first.NextCursor)
	require.Len(t, first.Items, 2)
	require.Nil(t, last.NextCursor)
	require.Equal(t, get[api.ImpactPage](c, "/releases/1.1.0/impact").Items, slices.Concat(first.Items, last.Items))
	c.Call("GET", "/releases/1.1.0/impact?cursor=nonsense", nil).Expect(400, "cursor")
}

func TestImpactEndsItsPageBeforeTheRequestTimesOut(t *testing.T) {
	t.Parallel()
	c, _ := startWithImpact(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	releases := store.New(c.DB, nil)
	sets := valueset.NewStore(c.DB)
	checker := preview.NewChecker(releases, cluster.NewStore(c.DB, sets))
	clusters := fleet.New(c.DB, releases, settings.NewStore(c.DB, releases, sets, checker), checker)
	admin := auth.Actor{Role: auth.Admin}
	release, err := releases.Get(ctx, admin, "1.1.0")
	require.NoError(t, err)
	first, err := clusters.Impact(ctx, admin, release, paging.Request{})
	require.NoError(t, err)
	require.Len(t, first.Items, 1)
	rest := get[api.ImpactPage](c, "/releases/1.1.0/impact?cursor="+first.NextCursor)
	require.Equal(t, []string{"c[unknown-key dropped]", "d[unknown-key dropped]"}, affected(rest))
}

func TestLimitedKeySeesOnlyItsOwnImpact(t *testing.T) {
	t.Parallel()
	c, ids := startWithImpact(t)
	for name, want := range map[string][]string{"b": nil, "c": {"c[unknown-key dropped]"}} {
		impact := get[api.ImpactPage](c.As(*c.NewKey("operator", ids[name]).Key), "/releases/1.1.0/impact?limit=1")
		require.Equal(t, want, affected(impact))
		require.Nil(t, impact.NextCursor)
	}
}
