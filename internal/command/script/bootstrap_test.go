package script_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shellinstaller"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// tinyRunner takes a runner's arguments, and tells what it was given.
const tinyRunner = `#!/bin/sh
case $1-${2:-} in
  runner-start) echo "installer ran: $3 on PLATFORM"; : >"$4/post-run-due" ;;
  runner-finish) echo "finished with $4" ;;
esac
`

const usingShell = "using the shell installer, since "

// downloads is a machine whose server has a real bootstrap, the shell installer, and a runner for each platform.
type downloads struct {
	*machine
	// files holds what the server sends, by the last part of its path.
	files map[string]string
	// cutOff makes the server hang up halfway through a runner.
	cutOff      atomic.Bool
	runnersSent atomic.Int32
	command     string
}

func runnerFor(platform script.Platform) string {
	return strings.Replace(tinyRunner, "PLATFORM", string(platform), 1)
}

func newDownloads(t *testing.T, runners map[script.Platform]string) *downloads {
	t.Helper()
	d := &downloads{machine: newMachine(t), files: map[string]string{}}
	d.install("mkdir", "chmod", "mv", "find")
	d.pretend("Linux", "x86_64")
	bootstrap := script.Bootstrap{Kind: plan.Upgrade, Runners: map[script.Platform]string{}}
	for platform, content := range runners {
		bootstrap.Runners[platform] = d.offer(content)
	}
	text, err := bootstrap.Render()
	require.NoError(t, err)
	d.offer(string(shellinstaller.Install.Content))

	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	d.serverURL = server.URL
	command := d.machine.command("", postRun)
	command.BootstrapSHA256 = d.offer(text)
	d.command = d.render(command)
	return d
}

func newLinuxDownloads(t *testing.T) *downloads {
	t.Helper()
	return newDownloads(t, map[script.Platform]string{"linux/amd64": tinyRunner})
}

func (d *downloads) offer(content string) (name string) {
	d.files[sha256Of(content)] = content
	return sha256Of(content)
}

func (d *downloads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content := d.files[filepath.Base(r.URL.Path)]
	if !strings.Contains(r.URL.Path, "/runners/") {
		_, _ = io.WriteString(w, content)
		return
	}
	d.runnersSent.Add(1)
	var compressed bytes.Buffer
	zipper := gzip.NewWriter(&compressed)
	_, _ = io.WriteString(zipper, content)
	_ = zipper.Close()
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Content-Length", strconv.Itoa(compressed.Len()))
	if d.cutOff.Load() {
		compressed.Truncate(compressed.Len() / 2)
	}
	_, _ = compressed.WriteTo(w)
}

// pretend makes uname give these answers.
func (d *downloads) pretend(system, processor string) {
	d.program("uname", fmt.Sprintf(`[ "$1" = -s ] && echo %s || echo %s`, system, processor))
}

func (d *downloads) program(name, body string) {
	d.t.Helper()
	require.NoError(d.t, os.WriteFile(filepath.Join(d.bin, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func (d *downloads) cache() string { return filepath.Join(d.home, ".cache", "cloudpilot-console") }

func (d *downloads) cached() (names []string) {
	entries, _ := os.ReadDir(d.cache())
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestBootstrapPicksThePlatform(t *testing.T) {
	t.Parallel()
	runners := map[script.Platform]string{}
	for _, platform := range []script.Platform{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"} {
		runners[platform] = runnerFor(platform)
	}
	d := newDownloads(t, runners)
	for uname, want := range map[[2]string]string{
		{"Linux", "x86_64"}: "linux/amd64", {"Linux", "aarch64"}: "linux/arm64", {"Linux", "arm64"}: "linux/arm64",
		{"Darwin", "x86_64"}: "darwin/amd64", {"Darwin", "arm64"}: "darwin/arm64",
	} {
		d.pretend(uname[0], uname[1])
		d.run(d.command).succeeds("installer ran: upgrade on "+want, postRunRan, "finished with 0").omits("shell installer")
	}
}

func TestRunnerIsDownloadedOnceAndKeptPrivately(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.run("umask 0\n"+d.command).succeeds("downloading the runner", installerRan)
	d.run(d.command).succeeds(installerRan).omits("downloading")

	require.EqualValues(t, 1, d.runnersSent.Load())
	for _, path := range []string{d.cache(), filepath.Join(d.cache(), sha256Of(tinyRunner))} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.EqualValues(t, 0o700, info.Mode().Perm(), path)
	}

	d.run(d.command, "XDG_CACHE_HOME="+filepath.Join(d.home, "other cache")).succeeds(installerRan)
	require.FileExists(t, filepath.Join(d.home, "other cache", "cloudpilot-console", sha256Of(tinyRunner)))
}

func TestChangedCacheFileIsReplacedAndNeverRun(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.run(d.command).succeeds()
	for _, changed := range []string{tinyRunner + "echo changed\n", tinyRunner[:40], ""} {
		require.NoError(t, os.WriteFile(filepath.Join(d.cache(), sha256Of(tinyRunner)), []byte(changed), 0o700))
		d.run(d.command).succeeds("downloading the runner", installerRan).omits("changed")
	}
	d.run(d.command).succeeds().omits("downloading")
}

func TestDownloadRemovesRunnersThatWereNotUsedForAWeek(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	require.NoError(t, os.MkdirAll(d.cache(), 0o700))
	for name, days := range map[string]int{"old": 9, "recent": 6} {
		require.NoError(t, os.WriteFile(filepath.Join(d.cache(), name), nil, 0o700))
		require.NoError(t, os.Chtimes(filepath.Join(d.cache(), name), time.Now().AddDate(0, 0, -days), time.Now().AddDate(0, -1, 0)))
	}
	d.run(d.command).succeeds()
	require.ElementsMatch(t, []string{"recent", sha256Of(tinyRunner)}, d.cached())
}

func TestBadDownloadOfTheRunnerIsARefusalAndNeverAFallback(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.cutOff.Store(true)
	d.run(d.command).stopsEarly("could not be downloaded whole").omits(usingShell)
	require.Empty(t, d.cached())

	d.cutOff.Store(false)
	for _, wrong := range []string{tinyRunner + "\n", "<html>Sign in</html>", ""} {
		d.files[sha256Of(tinyRunner)] = wrong
		d.run(d.command).stopsEarly("wrong SHA-256 checksum").omits(usingShell)
		require.Empty(t, d.cached())
	}

	d.offer(tinyRunner)
	d.run(d.command).succeeds(installerRan)
}

func TestPastesAtOnceShareACache(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.write("command", d.command)
	got := d.run(`for i in 1 2 3 4 5 6; do (bash command; echo "status $?") & done; wait`).succeeds()
	require.Equal(t, 6, strings.Count(got.output, "status 0\n"), got.output)
	require.Equal(t, []string{sha256Of(tinyRunner)}, d.cached())
}

func TestRunnerWorksWithNoUsableCache(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.write("a-file", "")
	d.run(d.command, "XDG_CACHE_HOME="+filepath.Join(d.home, "a-file")).succeeds(installerRan, "finished with 0").omits(usingShell)
	d.run("unset HOME\n"+d.command).succeeds(installerRan, "finished with 0").omits(usingShell)
}

func TestShellInstallerIsUsedWhereNoRunnerCanBeAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		runner  string
		prepare func(*downloads)
		env     string
		why     string
	}{
		"AskedFor":      {env: "CLOUDPILOT_INSTALLER=Shell", why: "CLOUDPILOT_INSTALLER asks for it"},
		"OtherPlatform": {prepare: func(d *downloads) { d.pretend("FreeBSD", "amd64") }, why: "this console has no runner for FreeBSD amd64"},
		"NotServed":     {prepare: func(d *downloads) { d.pretend("Darwin", "arm64") }, why: "this console has no runner for Darwin arm64"},
		"DoesNotStart":  {runner: "\x7fELF for another processor", why: "the runner does not start on this machine"},
		// On a noexec mount, chmod succeeds and the file still cannot be executed.
		"NoExec": {prepare: func(d *downloads) { d.remove("chmod"); d.program("chmod", "") }, why: "no program can be run from"},
		// A limit on the size of a file fails a write as a full disk does.
		"NoRoom": {
			runner:  tinyRunner + strings.Repeat("#", 1<<20),
			prepare: func(d *downloads) { d.command = "trap '' XFSZ; ulimit -f 512\n" + d.command }, why: "no program can be run from",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDownloads(t, map[script.Platform]string{"linux/amd64": cmp.Or(c.runner, tinyRunner)})
			if c.prepare != nil {
				c.prepare(d)
			}
			// The installer's first call to the console shows its environment, and goes no further.
			d.remove("curl")
			d.program("curl", `case "$*" in */installers/*) exec `+testtool.Path(t, "curl")+` "$@" ;; esac; echo "$KUBERC" >"$HOME/kuberc"; exit 7`)
			d.program("helm", "echo v4.0.0")
			d.program("kubectl", "")
			d.install("date", "sleep", "printenv")

			d.run(d.command, cmp.Or(c.env, "CLOUDPILOT_INSTALLER=")).stopsEarly(usingShell + c.why)

			kuberc, err := os.ReadFile(filepath.Join(d.home, "kuberc"))
			require.NoError(t, err)
			require.Equal(t, "off\n", string(kuberc))
			require.Empty(t, d.cached())
		})
	}
}

func TestShellInstallerIsVerifiedTooAndItsVariableChecked(t *testing.T) {
	t.Parallel()
	d := newLinuxDownloads(t)
	d.files[shellinstaller.Install.SHA256] = tinyInstaller
	d.run(d.command, "CLOUDPILOT_INSTALLER=shell").stopsEarly("wrong SHA-256 checksum")
	d.run(d.command, "CLOUDPILOT_INSTALLER=bash").stopsEarly("CLOUDPILOT_INSTALLER must be shell or runner")
}
