package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

// The real chart has the sample's name and version, as the vendor's may. Only the live release tells them apart.
func TestFromASampleToARealChartAndNeverBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	sample := sampleToUpgrade(t, "0.9.0", "aws")
	conditions := func() any {
		return apptest.Data[object](s.console.Call(http.MethodGet, "/clusters/"+s.id, nil))["conditions"]
	}
	s.installWithPlainHelm(naRelease, sample, sample.Version)
	repository := repotest.HTTP(t, "", "", repotest.Relabel(t, sample.Archive, sample.Name, sample.Version))
	s.console.Call(http.MethodPut, "/releases/0.5.0", api.NewRelease{Charts: map[string]api.ChartSource{
		"aws": {Repository: repository, Name: sample.Name, Version: sample.Version},
	}}).Expect(http.StatusOK)

	s.run(upgrade).fails("is a sample", "helm uninstall cloudpilot --namespace cloudpilot").omits("downgrade", "skip minor")
	require.Contains(t, conditions(), "behind")
	s.tool("helm", "uninstall", naRelease)
	s.run(installNA).succeeds()

	s.console.Call(http.MethodPatch, "/releases/0.5.0", object{"withdrawn": true}).Expect(http.StatusOK)
	s.run(upgrade, "CLOUDPILOT_ALLOW_VERSION_JUMP=true").
		fails("never installed over a real chart", "0.5.0 has the live chart")
	require.Contains(t, conditions(), "ahead")
}
