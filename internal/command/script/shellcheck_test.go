package script_test

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shellinstaller"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func shellcheck(t *testing.T, texts map[string]string) {
	t.Helper()
	m := newMachine(t)
	// SC1091 says that the sourced files, Pre Run and Post Run, cannot be followed.
	args := []string{"--norc", "--shell=bash", "--exclude=SC1091"}
	for name, text := range texts {
		m.write(name, text)
		args = append(args, name)
	}
	cmd := exec.CommandContext(t.Context(), testtool.Path(t, "shellcheck"), args...)
	cmd.Dir = m.home
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestInstallersPassShellcheck(t *testing.T) {
	t.Parallel()
	for _, text := range downloadedScripts(t) {
		shellcheck(t, map[string]string{"installer": text})
	}
}

// downloadedScripts returns each shape of bootstrap, and the shell installers.
func downloadedScripts(t *testing.T) (texts []string) {
	t.Helper()
	runners := map[script.Platform]string{"linux/amd64": sha256Of("a"), "darwin/arm64": sha256Of("b")}
	for _, bootstrap := range []script.Bootstrap{
		{Kind: plan.Upgrade, Runners: runners}, {Kind: plan.Exchange, Runners: runners}, {Kind: plan.Upgrade, Program: "/a b", ClientDir: "/c d"},
	} {
		text, err := bootstrap.Render()
		require.NoError(t, err)
		texts = append(texts, text)
	}
	for _, installer := range shellinstaller.All {
		texts = append(texts, string(installer.Content))
	}
	return texts
}

// To shellcheck a command's steps are only a here-document, so they are taken out and checked as well.
var steps = regexp.MustCompile(`(?s)\n(# [^\n]* Start it before .*\n)CLOUDPILOT_INSTALL\n`)

func TestCommandsOfEveryProviderAndModePassShellcheck(t *testing.T) {
	t.Parallel()
	console := apptest.Start(t, apptest.Config{})
	texts := map[string]string{}
	add := func(name, route string) {
		text := apptest.Data[string](console.Call(http.MethodGet, route, nil))
		match := steps.FindStringSubmatch(text)
		require.NotNil(t, match, text)
		texts[name], texts[name+"-steps"] = text, match[1]
	}
	add("unnamed", "/workloadautoscaler/sh")
	for _, provider := range values.Providers {
		name := string(provider)
		id := console.AddCluster(name, "demo")
		add(name+"-connect", "/agent/sh?cluster_name=demo&provider="+name)
		add(name+"-plain", "/clusters/"+id+"/upgrade/sh")
		console.Save(id, apptest.Object{"preRunCommand": "export A='\t'", "postRunCommand": "true", "autoUpgrade": true, "storageClass": "fast"})
		add(name+"-wa", "/workloadautoscaler/sh?cluster_id="+id)
		for _, mode := range []string{"upgrade", "auto-upgrade", "uninstall"} {
			add(name+"-"+mode, "/clusters/"+id+"/"+mode+"/sh")
		}
		if provider == values.Scaleway {
			console.Call(http.MethodPatch, "/clusters/"+id, apptest.Object{"providerClusterID": "11111111-2222-4333-8444-555555555555"}).Expect(http.StatusOK)
			console.Call(http.MethodPatch, "/clusters/"+id+"/autoscaler-config", apptest.Object{"expander": "price"}).Expect(http.StatusOK)
			add(name+"-autoscaler", "/clusters/"+id+"/autoscaler-config/sh")
		}
		if provider.HasNA() {
			add(name+"-na", "/rebalance/clusters/"+id+"/sh")
		}
	}
	shellcheck(t, texts)
}

// macOS ships bash 3.2, where these fail.
var newerThanBash3 = regexp.MustCompile(`\b(mapfile|readarray|coproc|BASHPID|wait -n|(declare|local) -[Agnlu])\b|\$\{\w+(,|\^|@[A-Za-z])|&>>|\|&|;;&|\[ -v |\[-\d+\]`)

func TestShellHasNothingNewerThanBash3(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	texts := append(downloadedScripts(t), m.render(m.command("true", "true")))
	require.Empty(t, newerThanBash3.FindAllString(strings.Join(texts, "\n"), -1))
}
