package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
)

// sampleToUpgrade returns a chart of a sample release. The slot is aws or workloadAutoscaler.
func sampleToUpgrade(tb testing.TB, release, slot string) samples.Chart {
	tb.Helper()
	releases, err := samples.Releases()
	require.NoError(tb, err)
	for _, sample := range releases {
		if sample.Version == release {
			return sample.Charts[slot]
		}
	}
	require.FailNow(tb, "there is no sample release "+release)
	return samples.Chart{}
}

// installWithPlainHelm installs a sample chart, relabelled as a version, without the console's knowledge.
func (s *scene) installWithPlainHelm(release string, chart samples.Chart, version string, flags ...string) {
	s.tb.Helper()
	archive := filepath.Join(s.tb.TempDir(), "chart.tgz")
	require.NoError(s.tb, os.WriteFile(archive, chart.Archive, 0o600))
	if version != chart.Version {
		s.paste(fmt.Sprintf("tar -xzf '%s' && helm package %s --version %s", archive, chart.Name, version)).succeeds()
		archive = chart.Name + "-" + version + ".tgz"
	}
	if release == naRelease {
		flags = append(flags, "--set", "settings.clusterName=demo")
	}
	s.tool("helm", append([]string{"upgrade", "--install", release, archive, "--create-namespace", "--no-hooks"}, flags...)...)
}

func (s *scene) liveField(object, path string) string {
	s.tb.Helper()
	return s.tool("kubectl", "get", object, "--output", "jsonpath={"+path+"}")
}

// A Pre Run and a Post Run that each leave a line in a file, which hooksThatRan returns.
const (
	countedPreRun  = "echo pre >>hooks.log\n"
	countedPostRun = "echo post >>hooks.log\n"
)

func (s *scene) hooksThatRan() string {
	s.tb.Helper()
	log, err := os.ReadFile(filepath.Join(s.home, "hooks.log"))
	if !os.IsNotExist(err) {
		require.NoError(s.tb, err)
	}
	return string(log)
}

func stepOutcomes(run api.Run) (outcomes []string) {
	for _, step := range run.Steps {
		outcomes = append(outcomes, step.Name+": "+string(step.Status))
	}
	return outcomes
}

const optimizerDeployment = "deployment/cloudpilot-aws-optimizer"

func TestUpgradeGoesThroughTheNewestChartOfEachMinor(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.7.0", "aws"), "0.17.0")
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.7.0", "workloadAutoscaler"), "0.3.0")
	s.save(object{"preRunCommand": countedPreRun + naValues("logLevel: debug") + waValues("logLevel: error"), "postRunCommand": countedPostRun})

	s.run(upgrade).succeeds("the Node Autoscaler is at 0.19.0, and the Workload Autoscaler is at 0.5.0").omits("will be dropped")

	require.Equal(t, []string{"aws-optimizer-0.17.0 superseded", "aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
	require.Equal(t, []string{"workload-autoscaler-0.3.0 superseded", "workload-autoscaler-0.4.2 superseded", "workload-autoscaler-0.5.0 deployed"}, s.history(waRelease))
	for revision := 2; revision <= 3; revision++ {
		require.Equal(t, "debug", s.values(naRelease, "--revision", strconv.Itoa(revision))["logLevel"])
		require.Equal(t, "error", s.values(waRelease, "--revision", strconv.Itoa(revision))["logLevel"])
	}
	crds := s.tool("kubectl", "get", "customresourcedefinitions", "--output", "name")
	for _, added := range []string{"nodeoverlays", "capacitybuffers", "updatewindows"} {
		require.Contains(t, crds, added)
	}
	require.Equal(t, "pre\npost\n", s.hooksThatRan())
	require.False(t, s.record().PendingChanges)

	run := s.runs()[0]
	require.Equal(t, api.RunStatusSucceeded, run.Status)
	require.Subset(t, stepOutcomes(run), []string{
		"Check Node Autoscaler 0.18.1: succeeded", "Apply the CRDs of Node Autoscaler 0.18.1: succeeded",
		"Upgrade Node Autoscaler from 0.17.0 to 0.18.1: succeeded", "Upgrade Workload Autoscaler from 0.4.2 to 0.5.0: succeeded",
	})
	require.Equal(t, "Post Run", run.Steps[len(run.Steps)-1].Name)
	previous := run.StartedAt.Truncate(time.Millisecond)
	for _, step := range run.Steps {
		require.NotNil(t, step.FinishedAt, step.Name)
		require.False(t, step.StartedAt.Before(previous) || step.FinishedAt.Before(step.StartedAt), "the times of %s are out of order", step.Name)
		previous = *step.FinishedAt
	}
}

func TestUpgradeAdoptsWhatIsLiveWhateverTheConsoleRemembers(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{helm: "helm3"})
	s.unchangedBy(func() { s.run(upgrade).fails("nothing to upgrade", "Run an install command first") })
	s.run(installNA).succeeds()
	s.tool("helm", "uninstall", naRelease)
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.7.0", "aws"), "0.17.5",
		"--set", "logLevel=error,settings.interruptionQueue=made-by-hand,controller.resources.requests.cpu=2")
	s.save(object{"preRunCommand": naValues("logLevel: debug")})

	s.run(upgrade).
		succeeds("from 0.17.5 to 0.18.1", "will be dropped: controller.resources.requests.cpu, settings.interruptionQueue.").
		omits("made-by-hand")

	require.Equal(t, []string{"aws-optimizer-0.17.5 superseded", "aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
	require.Nil(t, dig(s.values(naRelease), "settings", "interruptionQueue"))
	require.Equal(t, naRelease+"\n", s.tool("helm", "list", "--short"), "what was not installed stays so")
}

func TestDowngradeHappensOnlyWhenItIsAllowed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0")
	s.save(object{"targetRelease": "0.8.1"})
	const allow = "CLOUDPILOT_ALLOW_VERSION_JUMP=true"

	s.unchangedBy(func() { s.run(upgrade).fails("is at 0.19.0, so going to 0.18.1 would be a downgrade", allow) })

	s.run(upgrade, allow).succeeds("Downgrade Node Autoscaler from 0.19.0 to 0.18.1")
	require.Equal(t, "aws-optimizer-0.18.1 deployed", s.history(naRelease)[1])
}

func TestPendingChangesFollowWhatWasLastApplied(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	pending := func() bool { return s.record().PendingChanges }
	s.save(object{"targetRelease": "0.8.1", "preRunCommand": "# Nothing yet.\n"})
	require.False(t, pending(), "nothing is installed")
	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=logLevel: error").succeeds()
	require.False(t, pending(), "values from the terminal do not count")

	for _, edit := range []struct {
		field          string
		value, earlier any
		counts         bool
	}{
		{"targetRelease", "0.9.0", "0.8.1", true},
		{"preRunCommand", "# Still nothing.\n", "# Nothing yet.\n", true},
		{"imageSource", "mirror.example.com", nil, true},
		{"postRunCommand", "true", nil, false},
		{"autoUpgrade", true, nil, false},
		{"storageClass", "standard", nil, false},
		{"enableNodeAgent", false, nil, false},
	} {
		s.save(object{edit.field: edit.value})
		require.Equal(t, edit.counts, pending(), edit.field)
		s.save(object{edit.field: edit.earlier})
		require.False(t, pending(), "%s was put back", edit.field)
	}
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"providerClusterID": "not-for-helm"}).Expect(http.StatusOK)
	require.False(t, pending(), "this field reaches no chart")
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"identity": "arn:aws:iam::012345678901:role/autoscaler"}).Expect(http.StatusOK)
	require.True(t, pending())

	s.save(object{"preRunCommand": naValues("logLevel: debug"), "postRunCommand": "exit 7"})
	s.unchangedBy(func() {
		s.run(upgrade, "CLOUDPILOT_PLAN=true").succeeds("-            value: error", "+            value: debug")
	})
	require.True(t, pending(), "a plan applies nothing")

	failed := s.run(upgrade).fails("Reapply Node Autoscaler 0.18.1", "Post Run failed")
	require.Equal(t, 7, failed.status)
	require.Equal(t, "debug", s.values(naRelease)["logLevel"])
	run := s.runs()[0]
	require.Equal(t, api.RunStatusFailed, run.Status)
	require.Subset(t, stepOutcomes(run), []string{"Reapply Node Autoscaler 0.18.1: succeeded", "Post Run: failed"})
	require.False(t, pending(), "only Post Run failed")
}
