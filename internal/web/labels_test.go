package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func (v visitor) labelsOf(path string) map[string]string {
	return apptest.Data[struct{ Labels map[string]string }](v.Call("GET", path, nil)).Labels
}

func TestLabelsOfANewClusterAreCheckedFirst(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	v.Call("PUT", "/value-sets/prod", object{"selector": "env=prod", "naValues": "logLevel: ${labels.log}"}).Expect(200)
	page := v.get("/add-cluster").
		submit("/add-cluster", "clusterName", "shop", "region", "r1", "accountID", "a1", "labels", "env=pr/od").
		expect(422, "Not added", "position 7")
	require.Equal(t, "env=pr/od", page.attribute(`id="labels"`, "value"))
	bare := page.submit("/add-cluster", "labels", "", "preview", "true").expect(200, "None is gained")
	require.NotContains(t, bare.text(), "No problems found", "it was not checked")
	page = page.submit("/add-cluster", "labels", "env=prod, log=debug", "preview", "true").
		expect(200, "Gained: prod", "logLevel")
	page = page.submit("/add-cluster", "labels", "env=prod").expect(422, "labels.log", "Add anyway")
	require.NotContains(t, page.text(), "No effective value changes")
	v.get("/?search=shop").expect(200, "No cluster matches")
	page.submit("/add-cluster", "force", "true").expect(200, "Advanced Options")
	require.Contains(t, v.get("/").row("shop"), "env=prod")
	page.submit("/add-cluster", "labels", "env=dev").expect(409, "with other labels. Edit them from its Overview.")
}

func TestLabelsFormLosesNothing(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	opened := v.get(path + "/labels")
	refused := opened.submit("/labels", "labels", "a=1\nb\n").expect(422, "position 6")
	_, form := refused.form("/labels")
	require.Equal(t, "a=1\nb\n", form.Get("labels"))

	// The second is a double click.
	for range 2 {
		opened.submit("/labels", "labels", "a=1\nbare=").expect(200, "Saved")
	}
	require.Regexp(t, `record Edit 1 .* Labels \+a=1 \+bare=$`, v.get(path+"/history").text())

	opened.submit("/labels", "labels", "a=2").expect(409, "+a=1", "+a=2").submit("/labels").expect(200, "Saved")
	require.Equal(t, map[string]string{"a": "2", "bare": ""}, v.labelsOf(path))

	require.Contains(t, v.get(path).body, path+"/labels")
	for _, key := range []string{*v.NewKey("viewer", "").Key, *v.NewKey("operator", id).Key} {
		other := signedIn(t, v.Console, key)
		require.NotContains(t, other.get(path).expect(200, "a=2").body, path+"/labels")
		require.NotContains(t, other.get("/add-cluster").body, `name="labels"`)
		other.get(path + "/labels").expect(403)
		other.post(path+"/labels", fields("was", "a=2,bare=", "labels", "")).expect(403)
	}
}
