package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
)

func TestReleasePageNamesTheSetThatItWouldBreak(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	v.Call("PUT", "/value-sets/base", apptest.Object{"naValues": "\nlogLevel: debug"}).Expect(200)
	archive := charttest.Of(t, "small", "1.0.0", map[string]string{"templates/none.yaml": ""})
	chart := apptest.Object{"repository": repotest.HTTP(t, "", "", archive), "name": "small", "version": "1.0.0"}
	v.Call("PUT", "/releases/1.0.0", apptest.Object{"charts": apptest.Object{"aws": chart}}).Expect(200)

	page := v.get("/releases/1.0.0").expect(200, "demo", "Value set", "line 2", "reads logLevel")
	require.Contains(t, page.body, `href="/value-sets/base"`)
}
