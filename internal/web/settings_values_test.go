package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesKeepTheirBytesUnlessTheyAreEdited(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	const own = "\uFEFF\r\n# </textarea>\r\nlogLevel: debug\r\n"
	v.Save(id, object{"naValues": own})
	page := v.get(path+"/settings").save("waValues", "# New.\n").expect(200, "Saved.")
	require.Subset(t, v.stored(path), object{"naValues": own, "waValues": "# New.\n"})

	// A page from before the editors has no such fields.
	action, form := page.form("/settings")
	form.Del("naValues")
	form.Del("waValues")
	form.Set("storageClass", "gp3")
	page = v.post(action, form).expect(200, "Saved.")
	require.Subset(t, v.stored(path), object{"naValues": own, "waValues": "# New.\n", "storageClass": "gp3"})

	page = page.save("waValues", "a: 1\na: 2").expect(422, "Not saved. Workload Autoscaler values, line 2:")
	page.save("force", "true").expect(200, "Saved.")
	v.get(path+"/history").expect(200, "Workload Autoscaler values", "-# New. +a: 1")
	v.get(path+"/history/1/restore").expect(200, "Workload Autoscaler values", "-a: 1")
}

func TestAFixWithoutJavaScriptChangesOnlyItsOwnText(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"naValues": "\nreplcas: 2\n", "preRunCommand": naValues("logLevl: info")})
	page := v.get(path + "/settings")
	page = page.save("fix", page.attribute(`name="fix" value="naValues`, "value")).expect(200)
	require.Equal(t, "\nreplicas: 2\n", page.typed("naValues"))
	require.Equal(t, naValues("logLevl: info"), page.typed("preRunCommand"))
}

func TestAClusterHasEditorsOnlyForItsComponents(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	id := v.AddCluster("universal", "lab")
	require.NotContains(t, v.get("/clusters/"+id+"/settings").body, `name="naValues"`)
	v.Save(id, object{"naValues": "# By mistake."})
	require.Equal(t, "# By mistake.", v.get("/clusters/"+id+"/settings").typed("naValues"), "it can be cleared")
}

func TestAnAdoptionIsShownAndRestored(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	const line = "adopted, so the profile adds nothing new"
	v.Save(id, object{"naValues": "replicas: 3"})
	require.NotContains(t, v.get(path+"/settings").text(), line)
	adopted := object{"adopted": object{"na": object{"version": "0.19.0", "record": object{"region": "us-west-2"}}}}
	v.execute("UPDATE cluster SET settings = settings || $1", adopted)
	v.get(path+"/settings").save("storageClass", "gp3").expect(200, line)
	signedIn(t, v.Console, *v.NewKey("viewer", "").Key).get(path+"/settings").expect(200, line)

	page := v.get(path+"/history/1/restore").expect(200, "Adoption -Node Autoscaler: adopted at chart version 0.19.0",
		"from before a release was adopted")
	require.NotContains(t, page.submit("/restore").expect(200, "Saved.").text(), line)
	v.get(path+"/history/2/restore").submit("/restore").expect(200, line)
}

func TestValuesOfferNoFileThatAnInstallWouldNotPass(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"naValues": "logLevel: ${env:LEVEL}"})
	page := v.get(path + "/values")
	require.Contains(t, page.row("logLevel"), "${env:LEVEL} A run may decide otherwise. cluster")
	require.NotContains(t, page.body, path+`/values/na"`)
	v.Call("PUT", path+"/setting/wa-values?force=true", "a: [").Expect(200)
	require.NotContains(t, v.get(path+"/values").expect(200, "The stored values have an error").body, path+`/values/wa"`)
}
