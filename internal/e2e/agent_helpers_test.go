package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

const (
	// agentName is that of the agent's release, namespace and ServiceAccount.
	agentName = "cloudpilot-agent"

	// These are flags for installAgent.
	readOnly = "--set=apply=false"
	mayApply = "--set=apply=true"
)

// installedAgent is an agent's chart in a scene's cluster. No container runs there, so start stands in for the kubelet.
type installedAgent struct {
	s *scene
	// kubeconfig has the token of the chart's ServiceAccount, and key is the agent's API key.
	kubeconfig, key string
}

// installAgent installs the chart for the scene's record. Calling upgrade changes its rights.
func (s *scene) installAgent(flags ...string) *installedAgent {
	s.tb.Helper()
	a := &installedAgent{s: s, key: *s.console.NewKey("agent", s.id).Key}
	a.upgrade(flags...)
	a.kubeconfig = s.kubeconfigOf(agentName, agentName)
	return a
}

func (a *installedAgent) upgrade(flags ...string) {
	a.s.tb.Helper()
	archive, err := deploy.AgentChart()
	require.NoError(a.s.tb, err)
	require.NoError(a.s.tb, os.WriteFile(filepath.Join(a.s.home, "agent.tgz"), archive, 0o600))
	words := []string{
		"helm upgrade --install --create-namespace --namespace", agentName, agentName, "agent.tgz",
		"--set image.repository=registry.example.com/console,image.tag=v1,consoleURL=https://console.example.com",
	}
	for _, flag := range flags {
		words = append(words, shell.Quote(flag))
	}
	a.s.paste(strings.Join(words, " "), "GOGC=off").succeeds()
}

// kubeconfigOf writes a kubeconfig with a ServiceAccount's own token, and returns its path.
func (s *scene) kubeconfigOf(namespace, account string) string {
	s.tb.Helper()
	token, err := s.cluster.Client.CoreV1().ServiceAccounts(namespace).
		CreateToken(s.tb.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(s.tb, err)
	config, err := clientcmd.LoadFromFile(s.cluster.Kubeconfig)
	require.NoError(s.tb, err)
	for _, user := range config.AuthInfos {
		user.Token = token.Status.Token
	}
	path := filepath.Join(s.home, account+".kubeconfig")
	require.NoError(s.tb, clientcmd.WriteToFile(*config, path))
	return path
}

// agentProcess is one copy of an agent. It is killed when the test ends, and its log shown if the test has failed.
type agentProcess struct {
	*process
	s     *scene
	ended chan struct{}
}

// start runs a copy that reports each second. It has no PATH, and so no shell. A variable such as CONSOLE_URL in env
// takes the place of the usual one. To restart an agent, kill it and call start again.
func (a *installedAgent) start(env ...string) *agentProcess {
	tb := a.s.tb
	tb.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(tb.Context()), binary(tb), "agent", "--interval", "1s")
	p := &agentProcess{process: &process{tb: tb, cmd: cmd}, s: a.s, ended: make(chan struct{})}
	cmd.Dir, cmd.Stdout, cmd.Stderr = a.s.home, p.process, p.process
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = slices.Concat([]string{
		"CONSOLE_URL=" + a.s.console.Server.URL, "CONSOLE_API_KEY=" + a.key,
		"KUBECONFIG=" + a.kubeconfig, "CLOUDPILOT_TIMEOUT=90",
	}, env)
	require.NoError(tb, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome.
		close(p.ended)
	}()
	tb.Cleanup(func() {
		if p.kill(); tb.Failed() || testing.Verbose() {
			tb.Logf("agent %d:\n%s", cmd.Process.Pid, p.printed())
		}
	})
	return p
}

// kill returns once the process is gone.
func (p *agentProcess) kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
}

// stop does what the kubelet does, and requires a clean exit.
func (p *agentProcess) stop() {
	p.tb.Helper()
	p.signal(syscall.SIGTERM)
	<-p.ended
	require.Zero(p.tb, p.cmd.ProcessState.ExitCode(), p.printed())
}

// awaitLog waits until the agent has logged a text.
func (p *agentProcess) awaitLog(text string) {
	p.tb.Helper()
	p.s.pollUntil("the agent logs: "+text, func() bool { return strings.Contains(p.printed(), text) })
}
