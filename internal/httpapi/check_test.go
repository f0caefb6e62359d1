package httpapi_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const (
	naVariable = "CLOUDPILOT_NA_HELM_VALUES"
	waVariable = "CLOUDPILOT_WA_HELM_VALUES"
)

// naValues and waValues export YAML, which starts on the line after the export.
func naValues(yaml string) string { return "export " + naVariable + "='\n" + yaml + "\n'\n" }
func waValues(yaml string) string { return "export " + waVariable + "='\n" + yaml + "\n'\n" }

func preRun(text string) object { return object{"preRunCommand": text} }

func checkDraft(c *apptest.Console, id string, draft object) api.Check {
	return apptest.Data[api.Check](c.Call("POST", "/clusters/"+id+"/setting/check", draft))
}

// summaries gives each finding as its code, and its path if it has one.
func summaries(findings []api.Finding) (summaries []string) {
	for _, finding := range findings {
		if finding.Path != nil {
			finding.Code += " " + *finding.Path
		}
		summaries = append(summaries, finding.Code)
	}
	return summaries
}

func newestSample(tb testing.TB, slot string) samples.Chart {
	tb.Helper()
	releases, err := sampleReleases()
	require.NoError(tb, err)
	return releases[len(releases)-1].Charts[slot]
}

func tempFile(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func helmTemplate(tb testing.TB, release, archive string, valuesFiles ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), testtool.Path(tb, "helm"), "template", release, archive, "--namespace", "cloudpilot", "--values", strings.Join(valuesFiles, ","))
	var problems strings.Builder
	cmd.Env, cmd.Stderr = []string{"HOME=" + filepath.Dir(archive)}, &problems
	output, err := cmd.Output()
	require.NoError(tb, err, problems.String())
	return string(output)
}

func TestCheckSavesNothingAndSucceedsWithErrors(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	before := dump(t, c)
	require.Empty(t, checkDraft(c, id, preRun(naValues("replicas: 3"))).Findings)
	for text, code := range map[string]string{"echo 'open": "shell-syntax", naValues("a: [b"): "yaml-syntax", naValues("podLabels: {a: true}"): "invalid-kubernetes"} {
		found := checkDraft(c, id, preRun(text)).Findings
		require.Len(t, found, 1, text)
		require.Equal(t, code, found[0].Code)
		require.EqualValues(t, "error", found[0].Severity)
	}
	c.Call("POST", path+"/setting/check", object{"preRun": ""}).Expect(400, "preRun")
	c.Call("POST", path+"/setting/check", object{"targetRelease": "9.9.9"}).Expect(422, "targetRelease")
	require.True(t, before == dump(t, c))
}

func TestCheckMergesTheDraftOverWhatIsSaved(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	saved := c.Save(id, object{"preRunCommand": waValues("replicas: 3\nreplica: 4"), "storageClass": "gp3"})
	storageClass := func(checked api.Check) any {
		return checked.Values.Wa.Effective["victoriaMetrics"].(object)["storageClass"]
	}

	asSaved := checkDraft(c, id, object{})
	require.Equal(t, []string{"unknown-key replica"}, summaries(asSaved.Findings))
	require.Equal(t, saved.Findings, asSaved.Findings)
	require.Equal(t, []any{3.0, "gp3", "0.5.0"}, []any{asSaved.Values.Wa.Effective["replicas"], storageClass(asSaved), asSaved.Values.Wa.Version})

	edited := checkDraft(c, id, object{"storageClass": "io2", "targetRelease": "0.8.0"})
	require.Equal(t, []any{3.0, "io2", "0.4.0"}, []any{edited.Values.Wa.Effective["replicas"], storageClass(edited), edited.Values.Wa.Version})

	unset := checkDraft(c, id, object{"preRunCommand": nil})
	require.Empty(t, unset.Findings)
	require.Equal(t, []any{1.0, "gp3"}, []any{unset.Values.Wa.Effective["replicas"], storageClass(unset)})
}

func TestPreviewGivesTheOriginOfEachLeaf(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	checked := checkDraft(c, id, preRun(naValues("controller: {resources: {requests: {cpu: 250m}}}\nsettings: {clusterName: mine}\nlogOutputPaths: [stdout, a]")))
	require.Equal(t, []string{"overridden settings.clusterName"}, summaries(checked.Findings))
	na := checked.Values.Na
	for path, want := range map[string][]any{
		"replicas":                             {"chart", 2.0},
		"controller.resources.requests.memory": {"generated", "1Gi"},
		"controller.resources.requests.cpu":    {"customer", "250m"},
		"logOutputPaths":                       {"customer", []any{"stdout", "a"}},
		"settings.clusterName":                 {"explicit", "demo"},
	} {
		var value any = na.Effective
		for key := range strings.SplitSeq(path, ".") {
			value = value.(object)[key]
		}
		require.Equal(t, want, []any{na.Origins[path], value}, path)
	}
	require.NotContains(t, na.Effective["affinity"], "nodeAffinity")
	require.Empty(t, na.Runtime)
	require.Subset(t, checked.Values.Wa.Runtime, []string{"nodeAgent.tracefs.enabled", "victoriaMetrics.storageClass"})
	require.NotContains(t, checked.Values.Wa.Runtime, "replicas")
}

func TestPreviewLeavesToTheRunWhatOnlyItKnows(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	checked := checkDraft(c, id, preRun("export "+naVariable+`="$(cat na.yaml)"`))
	require.Equal(t, []string{"runtime-value"}, summaries(checked.Findings))
	require.Contains(t, checked.Values.Na.Runtime, "replicas")
	require.NotContains(t, checked.Values.Na.Runtime, "settings.clusterName")
	require.NotContains(t, checked.Values.Wa.Runtime, "replicas")
}

func TestUniversalClusterHasNoNodeAutoscalerValues(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.AddCluster("universal", "demo")
	checked := checkDraft(c, id, preRun(naValues("replicas: 3")))
	require.Equal(t, []string{"no-effect"}, summaries(checked.Findings))
	require.Nil(t, checked.Values.Na)
	require.NotNil(t, checked.Values.Wa)
	c.Call("GET", "/clusters/"+id+"/values/na", nil).Expect(422, "wa")
	c.Call("GET", "/clusters/"+id+"/values/na/defaults", nil).Expect(422, "wa")
}

func TestEveryWayToSaveReturnsFindings(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	text := waValues("nodeAgent:\n  enabled: false")
	for _, reply := range []apptest.Reply{
		c.Call("POST", path+"/setting", preRun(text)), c.Call("PUT", path+"/setting/pre-run", text), c.Call("PUT", path+"/setting/post-run", "true"),
		c.Call("POST", path+"/setting", object{"autoUpgrade": true}), c.Call("POST", path+"/setting/revisions/1/restore", nil),
	} {
		found := apptest.Data[api.SavedSettings](reply).Findings
		require.Equal(t, []string{"unknown-key nodeAgent.enabled"}, summaries(found))
		require.Equal(t, []any{"preRunCommand", 3, 3, "nodeAgent.enable"}, []any{*found[0].Field, *found[0].Line, *found[0].Column, *found[0].Suggestion})
	}
}

func TestValueErrorRefusesTheSaveAndTheStoredTextStays(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, preRun("echo kept"))
	before := dump(t, c)
	text := naValues("replica: 3\npodLabels: {a: true}") + waValues("a: [b")
	for _, reply := range []apptest.Reply{c.Call("POST", path+"/setting", preRun(text)), c.Call("PUT", path+"/setting/pre-run", text)} {
		var data api.Findings
		require.NoError(t, json.Unmarshal(reply.Expect(422, "line 3,").Data, &data))
		require.Len(t, data.Findings, 3)
		require.Equal(t, []string{"unknown-key", "invalid-kubernetes", "yaml-syntax"}, []string{data.Findings[0].Code, data.Findings[1].Code, data.Findings[2].Code})
		require.Contains(t, reply.Message, data.Findings[1].Message)
	}
	require.True(t, before == dump(t, c))
}

func TestForceOverridesErrorsAboutValuesOnly(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	text := naValues("a: [b")
	for _, call := range []struct {
		method, route string
		body          any
	}{
		{"POST", "/setting", preRun(text)}, {"PUT", "/setting/pre-run", text}, {"POST", "/setting/revisions/1/restore", nil},
	} {
		c.Call(call.method, path+call.route+"?force=false", call.body).Expect(422)
		saved := apptest.Data[api.SavedSettings](c.Call(call.method, path+call.route+"?force=true", call.body))
		require.Equal(t, text, *saved.PreRunCommand)
		require.Equal(t, []string{"yaml-syntax"}, summaries(saved.Findings))
		c.Save(id, preRun("true"))
	}
	before := dump(t, c)
	for unfit, code := range map[string]string{
		"if true; then": "shell-syntax", "echo \x1b": "control-character", "trap '' ERR": "err-trap", strings.Repeat("#", 48<<10+1): "too-large",
	} {
		require.Equal(t, code, firstFinding(t, c.Call("PUT", path+"/setting/pre-run?force=true", unfit).Expect(422)).Code)
		c.Call("PUT", path+"/setting/post-run?force=true", unfit).Expect(422, "Post Run")
	}
	require.True(t, before == dump(t, c))
}

func TestErrorInAStoredTextBlocksOnlyASaveThatChangesThatText(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	broken := naValues("replicas: two")
	c.Call("PUT", path+"/setting/pre-run?force=true", broken).Expect(200)

	for _, draft := range []object{
		{"autoUpgrade": true}, {"postRunCommand": "echo done"}, {"targetRelease": "0.9.0"},
		{"storageClass": "fast", "preRunCommand": strings.ReplaceAll(broken, "\n", "\r\n")},
	} {
		require.Equal(t, "invalid-kubernetes", c.Save(id, draft).Findings[0].Code, "it is still reported")
	}
	c.Call("PUT", path+"/setting/pre-run", broken+"# edited\n").Expect(422)
	c.Call("PUT", path+"/setting/post-run", "echo '").Expect(422, "Post Run")
}

func TestTargetThatBreaksAStoredTextIsRefused(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"preRunCommand": naValues("logLevel: debug"), "targetRelease": "0.9.0"})
	chart := charttest.Of(t, "aws-optimizer", "0.17.0", map[string]string{"templates/a.yaml": `{{ if .Values.logLevel }}{{ fail "logLevel is gone" }}{{ end }}`})
	c.Call("PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", chart)))).Expect(200)
	c.Call("POST", path+"/setting", object{"targetRelease": "1.0.0"}).Expect(422, "logLevel is gone")
}

func TestReleaseThatWasPublishedEarlierGetsItsProfilesOptions(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	// A copy of the samples, as a version without options would have stored them under this profile.
	execute(t, c, `INSERT INTO release (version, semver, channel, sample, charts, published_by)
		SELECT '9.0.0', '9.0.0', channel, false, jsonb_set(charts, '{aws,profile}', '"karpenter"'), published_by FROM release WHERE version = '0.9.0'`)
	require.Equal(t, "not-allowed", checkDraft(c, id, preRun(naValues("logLevel: verbose"))).Findings[0].Code)
}

func TestFloodOfChecksStopsNeitherSavesNorCommands(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	// A check reads the nodes during its turn, so with this lock no turn ends.
	lock, err := c.DB.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(t.Context()) }()
	_, err = lock.Exec(t.Context(), "LOCK TABLE cluster_nodes")
	require.NoError(t, err)

	const flood = 80
	checks, save := make(chan apptest.Reply, flood), make(chan apptest.Reply, 1)
	for range flood {
		go func() { checks <- c.Call("POST", path+"/setting/check", object{"channel": "development"}) }()
	}
	require.NotEmpty(t, (<-checks).Expect(429).Header.Get("Retry-After"))
	go func() { save <- c.Call("POST", path+"/setting", preRun("true")) }()
	c.Call("GET", "/rebalance"+path+"/sh", nil).Expect(200)
	require.Empty(t, save)

	require.NoError(t, lock.Rollback(t.Context()))
	(<-save).Expect(200)
	for range flood - 1 {
		require.Contains(t, []int{200, 429}, (<-checks).Status)
	}
	c.Call("POST", path+"/setting/check", object{}).Expect(200)
}

func TestKeyUnknownToAStepOnTheWayIsReported(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	publishReading(t, c, "1.0.0", "old")
	publishReading(t, c, "1.1.0", "old")
	publishReading(t, c, "1.2.0", "old", "added")
	draft := preRun(naValues("old: a\nadded: b"))
	installed := func(version string) []api.Finding {
		execute(t, c, "UPDATE cluster SET installed = $1", object{"na": object{"version": version}})
		return checkDraft(c, id, draft).Findings
	}
	require.Empty(t, checkDraft(c, id, draft).Findings)
	require.Empty(t, installed("1.1.0"))
	found := installed("1.0.0")
	require.Equal(t, []string{"unknown-key added"}, summaries(found))
	require.Contains(t, found[0].Message, "1.1.0")
}

func TestNoEligibleNodesNeedsReportedNodes(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.AddCluster("universal", "demo")
	selecting := func(pool string) []string {
		return summaries(checkDraft(c, id, preRun(waValues("nodeAgent: {nodeSelector: {pool: "+pool+"}}"))).Findings)
	}
	require.Empty(t, selecting("other"))
	execute(t, c, "INSERT INTO cluster_nodes (cluster_id, nodes) VALUES ($1, $2)", id, `[{"name": "a", "labels": {"kubernetes.io/os": "linux", "pool": "apps"}}]`)
	require.Empty(t, selecting("apps"))
	require.Equal(t, []string{"no-eligible-nodes nodeAgent.nodeSelector"}, selecting("other"))
}

func TestDefaultValuesAreTheTargetsOwnFile(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, preRun(naValues("replicas: 7")))
	viewer := c.As(*c.NewKey("viewer", id).Key)
	require.Contains(t, viewer.Call("GET", path+"/values/wa/defaults", nil).Expect(200).Body, "\n# The number of controller pods.\nreplicas: 1\n")

	c.Save(id, object{"targetRelease": "0.7.0"})
	written, err := exec.CommandContext(t.Context(), "tar", "-xzOf", tempFile(t, "chart.tgz", string(sample(t).Archive)), "aws-optimizer/values.yaml").Output()
	require.NoError(t, err)
	reply := viewer.Call("GET", path+"/values/na/defaults", nil).Expect(200)
	require.Equal(t, "application/yaml", reply.Header.Get("Content-Type"))
	require.Equal(t, string(written), reply.Body)
}

func TestInstallValuesRenderLikeTheLayers(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	const (
		na = "podDisruptionBudget: null\nsettings: {clusterName: mine}\ncontroller: {resources: {requests: {cpu: 250m}}}\n" +
			`podAnnotations: {a: "on", b: "010", c: "1e3", d: "x\ny\n", e: "{{ .Release.Name }}"}`
		wa = "limiter: {burst: 123456789}\nnodeAgent: {nodeSelector: {lost: a}}"
	)
	c.Save(id, object{"storageClass": "gp3", "preRunCommand": naValues(na) + waValues(wa) + `export NODE_AGENT_NODE_SELECTOR='{"kept": "b"}'`})
	for _, chart := range []struct {
		comp, slot, release string
		layers              []string
	}{
		{"na", "aws", "cloudpilot", []string{`controller: {resources: {requests: {cpu: "1", memory: 1Gi}}}`, na, "{settings: {clusterName: demo}, affinity: {nodeAffinity: null}}"}},
		{"wa", "workloadAutoscaler", "workload-autoscaler", []string{
			wa, "nodeAgent: {nodeSelector: null}", "{nodeAgent: {enable: true, nodeSelector: {kept: b}}, victoriaMetrics: {storageClass: gp3}}",
		}},
	} {
		archive := tempFile(t, "chart.tgz", string(newestSample(t, chart.slot).Archive))
		var layers []string
		for _, layer := range chart.layers {
			layers = append(layers, tempFile(t, "layer.yaml", layer))
		}
		file := tempFile(t, "values.yaml", c.Call("GET", path+"/values/"+chart.comp, nil).Expect(200).Body)
		require.Equal(t, helmTemplate(t, chart.release, archive, layers...), helmTemplate(t, chart.release, archive, file))
	}
}

func TestInstallValuesAreRefusedUnlessKnown(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	for text, variable := range map[string]string{
		"export " + waVariable + `="$(cat wa.yaml)"`: waVariable, waValues("a: [b"): waVariable,
		`export STORAGE_CLASS="$(cat class)"`: "STORAGE_CLASS", `[ -f a ] && export NODE_AGENT_NODE_SELECTOR='{"a": "b"}'`: "NODE_AGENT_NODE_SELECTOR",
	} {
		c.Call("PUT", path+"/setting/pre-run?force=true", text).Expect(200)
		c.Call("GET", path+"/values/wa", nil).Expect(422, variable)
		c.Call("GET", path+"/values/na", nil).Expect(200)
	}
	c.Call("PUT", path+"/setting/pre-run", `[ $CLUSTER_NAME = demo ] && export STORAGE_CLASS=$CLOUD_PROVIDER-ssd`).Expect(200)
	require.Contains(t, c.Call("GET", path+"/values/wa", nil).Expect(200).Body, "storageClass: aws-ssd")
}

func TestCommandGuardsOnlyWhatAlwaysComesFromASource(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	const fromFile = "export " + naVariable + `="$(cat na.yaml)"`
	guards := func(route, variable string) bool { return strings.Contains(get[string](c, route), "${"+variable+":?") }
	for text, want := range map[string]bool{
		fromFile: true,
		"if [ -f a ]; then " + fromFile + "; else " + fromFile + "; fi": true,
		"if [ -f a ]; then " + fromFile + "; fi":                        false,
		fromFile + "\n" + naVariable + "=''":                            false,
		naValues("replicas: 3"):                                         false,
	} {
		c.Save(id, preRun(text))
		require.Equal(t, want, guards("/rebalance"+path+"/sh", naVariable), text)
		require.Equal(t, want, guards(path+"/upgrade/sh", naVariable), text)
		require.False(t, guards(path+"/upgrade/sh", waVariable), text)
		require.False(t, guards("/workloadautoscaler/sh?cluster_id="+id, naVariable), text)
		require.False(t, guards(path+"/uninstall/sh", naVariable), text)
	}
}

func TestEmptySourceStopsTheCommandButALiteralResetDoesNot(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	// With no curl on its PATH, a command that is past the guard stops at the very next line.
	const pastTheGuard = "curl is not installed"
	for value, stops := range map[string]bool{`"$(true)"`: true, `"$(echo 'replicas: 3')"`: false, "''": false} {
		c.Save(id, preRun("export "+naVariable+"="+value))
		bin := t.TempDir()
		for _, program := range []string{"bash", "sh", "cat", "mktemp", "rm"} {
			require.NoError(t, os.Symlink(testtool.Path(t, program), filepath.Join(bin, program)))
		}
		cmd := exec.CommandContext(t.Context(), testtool.Path(t, "bash"), "-c", get[string](c, "/rebalance"+path+"/sh"))
		cmd.Env = []string{"PATH=" + bin, "TMPDIR=" + t.TempDir()}
		output, err := cmd.CombinedOutput()
		require.Error(t, err)
		require.Equal(t, stops, strings.Contains(string(output), naVariable+": is empty after Pre Run"), string(output))
		require.Equal(t, !stops, strings.Contains(string(output), pastTheGuard), string(output))
	}
}

func TestEditedClusterIDIsRefused(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	command := get[string](c, "/workloadautoscaler/sh?cluster_id="+id)
	startRun(t, c, strings.Replace(command, "CLUSTER_ID='"+id, "CLUSTER_ID='"+c.AddCluster("aws", "other"), 1)).Expect(422, "CLUSTER_ID was edited", "demo")
	for _, run := range get[api.RunPage](c, path+"/runs").Items {
		require.NotEqualValues(t, "running", run.Status)
	}
	startRun(t, c, command).Expect(200)
}
