package httpapi_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

// overlayWith is a body whose spec has these fields, and matches everything unless they say otherwise.
func overlayWith(fields object) object {
	return object{"spec": with(object{"requirements": []any{}}, fields)}
}

func overlayDocument(name, fields string) string {
	return fmt.Sprintf("---\nkind: NodeOverlay\nmetadata: {name: %s}\nspec: {requirements: [], %s}\n", name, fields)
}

func TestOverlaysAreRevisionsOfTheSettings(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	overlays := path + "/node-overlays"
	command := get[string](c, "/workloadautoscaler/sh?cluster_id="+id)
	body := overlayWith(object{"price": "0.10", "capacity": object{"example.com/a": 2, "example.com/b": "2"}})
	for range 2 {
		saved := apptest.Data[api.SavedOverlay](c.Call("PUT", overlays+"/b", body))
		require.EqualValues(t, 1, saved.Revision, "saving the same again makes no revision")
		require.Empty(t, saved.Findings)
	}
	want, err := json.Marshal(with(body, object{"name": "b"}))
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(c.Call("GET", overlays+"/b", nil).Data))
	startRun(t, c, command).Expect(409)
	require.Equal(t, "revision 1: nodeOverlays", get[api.AuditPage](c, "/audit").Items[0].Detail)

	c.Call("PUT", overlays+"/a?baseRevision=0", overlayWith(nil)).Expect(409)
	c.Call("DELETE", overlays+"/b?baseRevision=0", nil).Expect(409)
	c.Call("PUT", overlays+"/a?baseRevision=1", overlayWith(nil)).Expect(200)
	c.Save(id, object{"autoUpgrade": true})
	page := get[api.OverlayPage](c, overlays+"?limit=1")
	require.Equal(t, "a", page.Items[0].Name)
	require.Equal(t, "b", get[api.OverlayPage](c, overlays+"?cursor="+*page.NextCursor).Items[0].Name)

	c.Call("DELETE", overlays+"/b", nil).Expect(200)
	c.Call("DELETE", overlays+"/b", nil).Expect(404)
	c.Call("GET", overlays+"/b", nil).Expect(404)
	require.Equal(t, []string{"nodeOverlays"}, get[api.RevisionPage](c, path+"/setting/revisions").Items[0].Changed)
	c.Call("POST", path+"/setting/revisions/1/restore", nil).Expect(200)
	require.JSONEq(t, string(want), string(c.Call("GET", overlays+"/b", nil).Data))
	c.Call("GET", overlays+"/a", nil).Expect(404)
}

func TestARefusedOverlayStoresNothing(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	overlays, universal := path+"/node-overlays", "/clusters/"+c.AddCluster("universal", "plain")+"/node-overlays"
	var tooMany strings.Builder
	for i := range overlay.MaxCount + 1 {
		tooMany.WriteString(overlayDocument(fmt.Sprint("o", i), ""))
	}
	before := dump(t, c)

	var refused api.Findings
	require.NoError(t, json.Unmarshal(c.Call("PUT", overlays+"/a", overlayWith(object{"priceAdjustment": "10%", "weight": 0})).Expect(422, "start with + or -").Data, &refused))
	require.Equal(t, []string{"invalid-overlay spec.priceAdjustment", "invalid-overlay spec.weight"}, summaries(refused.Findings))
	c.Call("PUT", overlays+"/a", overlayWith(object{"price": 1})).Expect(422, "spec.price", "in quotes")
	c.Call("PUT", overlays+"/a", overlayWith(object{"prize": "1"})).Expect(400, "prize")
	c.Call("PUT", overlays+"/a", object{}).Expect(422, "spec is needed")
	c.Call("PUT", overlays+"/A", overlayWith(nil)).Expect(422, "lower-case")
	c.Call("PUT", overlays+"/a", with(overlayWith(nil), object{"name": "b"})).Expect(422, "rename")
	c.Call("POST", overlays, overlayDocument("a", "")+overlayDocument("b", "weight: 0")).Expect(422, "NodeOverlay b: spec.weight")
	c.Call("POST", overlays, overlayDocument("a", "")+"weight: 10\n").Expect(422, "NodeOverlay a: weight is outside spec")
	c.Call("PUT", overlays+"/a", with(overlayWith(nil), object{"weight": 10})).Expect(400, "weight")
	c.Call("POST", overlays, tooMany.String()).Expect(422, "200 NodeOverlays")
	c.Call("PUT", universal+"/a", overlayWith(nil)).Expect(422, "Node Autoscaler")
	c.Call("GET", universal, nil).Expect(422, "Node Autoscaler")

	require.Equal(t, before, dump(t, c))
}

func TestOverlaysAreImportedPreviewedAndExported(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	manifest := overlayDocument("a", `price: "9"`) + overlayDocument("z", `priceAdjustment: "-25%", capacity: {example.com/device: 2}`)
	saved := apptest.Data[api.SavedOverlays](c.Call("POST", path+"/node-overlays", manifest))
	require.Equal(t, []string{"overlay-conflict spec.weight"}, summaries(saved.Findings))

	require.Equal(t, api.OverlayOutcome{
		Price: 1.5, PricedBy: new("z"), Matching: []string{"z", "a"}, Dropped: []string{"a"},
		Capacity: map[string]string{"example.com/device": "2"}, CapacitySetBy: map[string]string{"example.com/device": "z"},
	}, apptest.Data[api.OverlayOutcome](c.Call("POST", path+"/node-overlay-preview", object{"price": 2, "labels": object{}})))
	c.Call("POST", path+"/node-overlay-preview", object{"price": -1}).Expect(422, "price")
	c.Call("POST", path+"/node-overlay-preview", object{"labels": object{}}).Expect(422, "price is needed")

	export := c.Call("GET", path+"/node-overlay-manifest", nil).Expect(200).Body
	require.Equal(t, saved.Revision, apptest.Data[api.SavedOverlays](c.Call("POST", path+"/node-overlays", export)).Revision, "nothing changed")
}

func TestOverlaysFollowTheTargetRelease(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	const gate = "settings.featureGates.nodeOverlay"
	origin := func() string { return checkDraft(c, id, object{}).Values.Na.Origins[gate] }
	require.Equal(t, "chart", origin())
	newer := overlayWith(object{"requirements": []any{object{"key": "a", "operator": "Gte", "values": []string{"4"}}}})
	c.Call("PUT", path+"/node-overlays/a", newer).Expect(200)
	require.Equal(t, "explicit", origin())
	require.Equal(t, []string{"overridden " + gate}, summaries(checkDraft(c, id, preRun(naValues("settings: {featureGates: {nodeOverlay: false}}"))).Findings))

	require.Equal(t, []string{"invalid-overlay spec.requirements[0].operator"}, summaries(c.Save(id, object{"targetRelease": "0.8.1"}).Findings))
	c.Call("PUT", path+"/node-overlays/b", newer).Expect(422, "refused by the CRD of the target release")

	warning := func(release string) string {
		findings := c.Save(id, object{"targetRelease": release}).Findings
		require.Len(t, findings, 1)
		return findings[0].Message
	}
	require.Contains(t, warning("0.7.0"), "has no NodeOverlay CRD")

	gateless := repotest.HTTP(t, "", "", gatelessChart(t))
	c.Call("PUT", "/releases/1.0.0", releaseOf(object{"repository": gateless, "name": "gateless", "version": "1.0.0"})).Expect(200)
	require.Contains(t, warning("1.0.0"), "has no NodeOverlay feature gate")
	c.Call("DELETE", path+"/node-overlays/a", nil).Expect(200)
	require.Empty(t, checkDraft(c, id, object{}).Findings, "with no overlays, no gate is needed")
}

func gatelessChart(t *testing.T) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	tarred := tar.NewWriter(zipped)
	for path, content := range map[string]string{
		"Chart.yaml": "apiVersion: v2\nname: gateless\nversion: 1.0.0\n",
		"crds/overlays.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: nodeoverlays.example.com}\n" +
			"spec: {group: example.com, names: {kind: NodeOverlay}, versions: [{name: v1, storage: true}]}\n",
	} {
		require.NoError(t, tarred.WriteHeader(&tar.Header{Name: "gateless/" + path, Mode: 0o644, Size: int64(len(content))}))
		_, err := tarred.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(tarred.Close(), zipped.Close()))
	return archive.Bytes()
}
