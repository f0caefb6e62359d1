package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func TestPagePublishesOnlyWhatItHasTriedAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	releases, err := samples.Releases()
	require.NoError(t, err)
	chart := releases[0].Charts["aws"]
	refused := v.get("/releases").submit("/releases", "version", "first", "username", "robot", "password", "hunter2",
		"aws.repository", repotest.HTTP(t, "robot", "hunter2", chart.Archive),
		"aws.name", chart.Name, "aws.version", chart.Version, "aws.upgradesFrom", "0.10.0").expect(422)
	tried := refused.submit("/releases", "version", "1.0.0").expect(200, "Trial of release 1.0.0", "Impact")
	confirmation := tried.attribute(`name="publish"`, "value")
	edited := tried.submit("/releases", "publish", confirmation, "version", "1.1.0").
		expect(200, "Trial of release 1.1.0", "The form had changed")
	require.NotContains(t, refused.body+tried.body+edited.body, "hunter2")

	action, form := tried.form("/releases")
	signedIn(t, v.Console, v.Key).post(action, form).expect(422, "AWS chart")
	require.NotContains(t, v.get("/audit").text(), "Published release 1.")

	tried.submit("/releases", "publish", confirmation).
		expect(200, "Release 1.0.0", chart.Name+" "+chart.Version+" · upgrades from 0.10.0")
	require.Contains(t, v.get("/audit").text(), "Published release 1.0.0")
}

func TestStatusAdvisesOnSamplesAndRealCharts(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	v.execute(`UPDATE cluster SET installed = '{"na": {"version": "0.5.0"}}'`)
	page := v.get(path+"/status").expect(200, "is not a sample", "releases publish-range aws")
	require.NotContains(t, page.text(), "Run the upgrade command")
}
