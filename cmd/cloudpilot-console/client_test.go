package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const (
	warnedText   = "export CLOUDPILOT_WA_HELM_VALUES='\nnodeAgent:\n  enabled: false\n'\n"
	forcibleText = "export CLOUDPILOT_WA_HELM_VALUES='\na: 1\na: 2\n'\n"
)

func TestClusterVerbs(t *testing.T) {
	t.Parallel()
	u, console, prod := connect(t)
	id := strings.TrimSpace(u.run(0, "clusters add prod-eu --provider gcp --region europe-west1 --account uid --project demo-project --location europe-west1-b"))
	require.Equal(t, "europe-west1-b", decoded[api.Cluster](u, 0, "clusters get "+id).ClusterLocation)
	require.Contains(t, u.run(0, "clusters get prod"), "clusterID: "+prod)
	require.Regexp(t, `^NAME .*\nprod-eu +gcp +europe-west1 .*`+id+"\n$", u.run(0, "clusters list --provider gcp"))
	require.Len(t, decoded[api.ClusterPage](u, 0, "clusters list").Items, 2)

	const role = "arn:aws:iam::012345678901:role/autoscaler"
	require.Equal(t, new(role), decoded[api.Cluster](u, 0, "clusters change prod --identity "+role).Identity)
	require.NotContains(t, u.run(0, "clusters change prod --identity="), role)
	u.run(1, "clusters change prod --identity other --base-record-revision 1", "Someone has edited the record")
	require.Contains(t, u.run(0, "clusters edits prod --limit 1"), `identity: "`+role+`" to ""`)
	require.Contains(t, u.run(0, "command status prod"), "# Reports the live versions")
	u.run(0, "settings set prod --on-drift stop --manage-crds=false")
	require.Contains(t, u.run(0, "settings get prod"), "manageCRDs: false\nonDrift: stop\n")
	u.run(0, "settings set prod --auto-apply")
	require.Contains(t, u.run(0, "settings get prod"), "autoApply: true\n")
	key := decoded[api.Key](u, 0, "keys create watcher --role agent --cluster prod")
	console.As(*key.Key).Call("POST", "/agent/check-in", `{"intervalSeconds": 30, "busy": true}`).Expect(200)
	require.Contains(t, u.run(0, "clusters get prod"), "canApply: false")
	u.run(0, "clusters retry prod", "may try again")
	u.run(0, "clusters forget-agent prod", "Forgot the agent")
	u.run(1, "clusters forget-agent prod", "has no agent")

	_, err := console.DB.Pool.Exec(t.Context(), "UPDATE cluster SET kube_system_uid = 'bound' WHERE id = $1", prod)
	require.NoError(t, err)
	require.Empty(t, u.run(0, "clusters unbind prod", "Unbound prod"))
	require.Nil(t, apptest.Data[api.Cluster](console.Call("GET", "/clusters/"+prod, nil)).KubeSystemUID)

	twin := decoded[api.Cluster](u, 0, "clusters add prod --provider aws --region us-west-2 --account 111122223333").ClusterID
	u.run(1, "clusters delete prod --yes", "several clusters", prod, twin)
	u.run(1, "clusters get pro", `no cluster is named "pro"`)
	u.run(2, "clusters delete "+twin, "--yes")
	u.run(0, "clusters delete "+twin+" --yes")
	u.run(1, "clusters get "+twin)

	hexadecimal := strings.Repeat("ab", 16)
	named := console.AddCluster("aws", hexadecimal)
	require.Equal(t, named, decoded[api.Cluster](u, 0, "clusters get "+hexadecimal).ClusterID)
}

func TestSettingsVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	u.run(0, "settings set prod --enable-node-agent=false --auto-upgrade --storage-class gp3", "revision 1")
	first := api.Settings{Revision: 1, EnableNodeAgent: new(false), AutoUpgrade: new(true), StorageClass: new("gp3")}
	require.Equal(t, first, decoded[api.Settings](u, 0, "settings get prod"))
	require.EqualValues(t, 2, decoded[api.SavedSettings](u, 0, "settings set prod --unset enable-node-agent,storage-class --base-revision 1").Revision)
	require.Equal(t, "autoUpgrade: true\nrevision: 2\n", u.run(0, "settings get prod"))

	u.run(1, "settings set prod --storage-class io2 --base-revision 1", "have changed")
	u.run(2, "settings set prod --unset colour", "colour")
	u.run(2, "settings set prod --storage-class io2 --unset storage-class")

	restored := decoded[api.SavedSettings](u, 0, "settings restore prod 1")
	require.EqualValues(t, 3, restored.Revision)
	require.Equal(t, new(false), restored.EnableNodeAgent)
	require.Len(t, decoded[api.RevisionPage](u, 0, "settings revisions prod --limit 2").Items, 2)
	require.Regexp(t, `(?m)^1 .* admin .*storageClass`, u.run(0, "settings revisions prod"))
}

func TestTextIsKeptByteForByte(t *testing.T) {
	t.Parallel()
	u, _, id := connect(t)
	const pre, post = "\uFEFFexport A='é 100%s'\r\n\techo \"<$A>\"  \r\n\r\n", "echo done\r\necho no newline"
	u.write("pre.sh", pre)
	u.run(0, "pre-run save prod pre.sh", "revision 1")
	require.EqualValues(t, 2, decoded[api.SavedSettings](u.piping(post), 0, "post-run save prod").Revision)
	require.Equal(t, pre, u.run(0, "pre-run get prod"))
	require.Equal(t, post, u.run(0, "post-run get "+id))

	u.piping("true").run(1, "pre-run save prod - --base-revision 1", "have changed")
	require.Regexp(t, `^<stdin>:1:\d+: error: .*UTF-8`, u.piping("echo caf\xe9").run(1, "pre-run save prod"))
	u.run(2, "pre-run save prod", "--empty")
	require.Equal(t, pre, decoded[string](u, 0, "pre-run get prod"))
	u.run(0, "pre-run save prod --empty --base-revision 2")
	require.Empty(t, u.run(0, "pre-run get prod"))
}

func TestCheckAndForce(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	u.write("warned.sh", warnedText)
	u.write("twice.sh", forcibleText)
	require.Empty(t, u.piping("export A=b\n").run(0, "pre-run check prod --strict"))
	require.Regexp(t, `^warned.sh:3:3: warning: .*nodeAgent.enable.*\n$`, u.run(0, "pre-run check prod warned.sh"))
	require.Len(t, decoded[api.Check](u, 1, "pre-run check prod warned.sh --strict").Findings, 1)
	require.Regexp(t, `^twice.sh:3:1: error: `, u.run(1, "pre-run check prod twice.sh"))
	require.Regexp(t, `^<stdin>:2:6: error: `, u.piping("true\necho 'open\n").run(1, "post-run check prod"))
	u.piping("echo caf\xe9").run(1, "pre-run check prod", "UTF-8")
	u.run(2, "pre-run check prod", "standard input is empty")
	u.run(2, "pre-run check prod missing.sh", "missing.sh")
	u.run(2, "pre-run check prod .", "directory")

	require.Regexp(t, `^twice.sh:3:1: error: `, u.run(1, "pre-run save prod twice.sh", "nothing was saved"))
	require.NotEmpty(t, decoded[api.Findings](u.piping("echo 'open"), 1, "pre-run save prod --force").Findings)
	u.run(0, "pre-run save prod twice.sh --force", "revision 1")

	console.Save(id, apptest.Object{"preRunCommand": warnedText})
	require.Regexp(t, `^<saved preRunCommand>:3:3: warning: `, u.piping("true\n").run(0, "post-run check prod --strict"))
}

func TestReleaseVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	releases, err := samples.Releases()
	require.NoError(t, err)
	chart := releases[0].Charts["aws"]
	// As YAML's own types, these would be false and 83.
	private, public := repotest.HTTP(t, "no", "0123", chart.Archive), repotest.HTTP(t, "", "", chart.Archive)
	entry := func(slot, repository, more string) string {
		return fmt.Sprintf("  %s: {repository: %q, name: %s, version: %s%s}\n", slot, repository, chart.Name, chart.Version, more)
	}
	u.write("release.yaml", "\uFEFFchannel: development\r\ncharts:\r\n"+entry("aws", private, ", username: no, password: 0123")+"---\n")
	u.run(0, "releases publish 1.0.0 release.yaml", "1.0.0 is published")
	require.Equal(t, api.ChannelDevelopment, decoded[api.Release](u, 0, "releases get 1.0.0").Channel)

	asJSON := u.piping(fmt.Sprintf("{\n\t\"charts\": {\"aws\": {\"repository\": %q, \"name\": %q, \"version\": %q}}\n}", private, chart.Name, chart.Version))
	signedIn := []string{"CONSOLE_REPOSITORY_USERNAME=no", "CONSOLE_REPOSITORY_PASSWORD=0123"}
	asJSON.run(1, "releases publish 1.1.0", "charts.aws")
	require.Equal(t, "1.1.0", decoded[api.PublishedRelease](asJSON.with(signedIn...), 0, "releases publish 1.1.0").Version)

	both := "charts:\n" + entry("aws", private, "")
	u.with(signedIn...).piping(both+entry("azure", public, "")).run(2, "releases publish 1.2.0", `username: ""`)
	u.with(signedIn...).piping("charts:\n"+entry("aws", public, `, username: ""`)).run(0, "releases publish 1.2.0")
	u.piping(both+"---\n"+both).run(1, "releases publish 1.3.0", "second document")
	u.piping("chanel: development\n"+both).run(1, "releases publish 1.3.0", "line 1", "chanel")

	require.Regexp(t, `(?s)^VERSION .*\n1.2.0 +stable .*\n0.9.0 .*sample`, u.run(0, "releases list"))
	require.Len(t, decoded[api.ReleasePage](u, 0, "releases list").Items, len(releases)+3)
	require.Equal(t, apptest.Object{"items": []any{}}, decoded[apptest.Object](u, 0, "releases impact 1.1.0"))
	u.run(1, "releases get 9.9.9")
}

func TestKeyVerbs(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	viewer := u.with("CONSOLE_API_KEY=" + u.run(0, "keys create reader --role viewer", "shown this once"))
	viewer.run(0, "clusters list")
	viewer.run(1, "clusters unbind prod")

	key := decoded[api.Key](u, 0, "keys create nightly --role upgrader --cluster prod --expires-in 24h")
	require.Equal(t, &id, key.ClusterID)
	require.Equal(t, 24*time.Hour, key.ExpiresAt.Sub(key.CreatedAt).Round(time.Hour))
	require.Regexp(t, `nightly +upgrader +`+id+` .*`+key.ID, u.run(0, "keys list"))
	console.Save(id, apptest.Object{"autoUpgrade": true})
	upgrader := u.with("CONSOLE_API_KEY=" + *key.Key)
	upgrader.run(1, "command auto-upgrade prod", "give the cluster's ID")
	upgrader.run(0, "command auto-upgrade "+id)

	u.run(0, "keys revoke "+key.ID)
	upgrader.run(1, "command auto-upgrade "+id)
	require.Len(t, decoded[api.KeyPage](u, 0, "keys list").Items, 2)
	require.Contains(t, u.run(0, "audit --cluster prod"), "cluster.add")
	require.Equal(t, "key.revoke", decoded[struct{ Items []api.AuditEvent }](u, 0, "audit --limit 1").Items[0].Action)
}

func TestPrintedCommandsAreShell(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	bash := testtool.Path(t, "bash")
	// Pre Run stops the command before it looks for a cluster.
	console.Save(id, apptest.Object{"preRunCommand": "echo 100% from Pre Run; false", "autoUpgrade": true})
	printed := map[string]bool{}
	for verb, hasPreRun := range map[string]bool{
		"install-na prod": true, "install-wa prod --ttl 5m": true, "upgrade prod": true, "uninstall prod": true,
		"auto-upgrade prod": false, "connect --provider aws --name new": false,
	} {
		text := u.run(0, "command "+verb)
		printed[text] = true
		u.write("command.sh", text)
		require.NoError(t, u.program(bash, "-n", "command.sh").Run(), verb)
		require.Equal(t, hasPreRun, strings.Contains(text, "from Pre Run"), verb)
		if hasPreRun {
			output, err := u.program(bash, "command.sh").Output()
			require.Error(t, err)
			require.Contains(t, string(output), "100% from Pre Run\n", verb)
		}
	}
	require.Len(t, printed, 6)
	require.Contains(t, decoded[string](u, 0, "command upgrade prod"), "from Pre Run")
	require.Empty(t, u.run(1, "command upgrade prod --ttl soon", "ttl"))
}

func TestRunVerbs(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	const (
		looked   = `{"name": "Look", "status": "succeeded", "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:02Z"}`
		applying = `{"name": "Apply", "status": "running", "startedAt": "2026-01-01T00:00:02Z"}`
		failed   = `{"name": "Apply", "status": "failed", "message": "no room", "startedAt": "2026-01-01T00:00:02Z", "finishedAt": "2026-01-01T00:00:03Z"}`
		// A report from the future keeps the run from stalling on a slow machine.
		insert = `INSERT INTO run (cluster_id, kind, revision, started_by, request, steps, reported_at)
			VALUES ($1, 'upgrade', 0, 'ci', '{}', $2, now() + interval '1 day')`
	)
	execute := func(statement string, arguments ...any) {
		_, err := console.DB.Pool.Exec(t.Context(), statement, arguments...)
		require.NoError(t, err)
	}
	u.run(1, "runs follow prod", "--next")
	execute(insert, id, "["+looked+"]")
	execute("UPDATE run SET status = 'succeeded', finished_at = now()")
	require.Equal(t, "==> Look: succeeded (2.0 s)\nRun 1 (upgrade): succeeded\n", u.run(0, "runs follow prod"))

	follower := u.command("runs follow prod --next")
	pipe, err := follower.StdoutPipe()
	require.NoError(t, err)
	follower.Stderr = follower.Stdout
	require.NoError(t, follower.Start())
	output := bufio.NewReader(pipe)
	expect := func(start string) {
		line, err := output.ReadString('\n')
		require.NoError(t, err)
		require.Contains(t, line, start)
	}
	expect("Waiting for the next run")
	execute(insert, id, "["+looked+","+applying+"]")
	expect("==> Look: succeeded")
	execute("UPDATE run SET status = 'failed', finished_at = now(), steps = $1 WHERE id = 2", "["+looked+","+failed+"]")
	rest, err := io.ReadAll(output)
	require.NoError(t, err)
	require.Equal(t, "==> Apply: failed (1.0 s)\n    no room\nRun 2 (upgrade): failed\ncloudpilot-console: the run failed\n", string(rest))
	require.EqualError(t, follower.Wait(), "exit status 1")
	require.Equal(t, api.RunStatusFailed, decoded[api.Run](u, 1, "runs follow prod").Status)

	execute(insert, id, "["+applying+"]")
	execute("UPDATE run SET presumed_dead = true WHERE id = 3")
	u.run(1, "runs follow prod", `step "Apply"`, "the run stalled")
	require.Regexp(t, `^RUN .*\n3 +upgrade +stalled .*\n2 +upgrade +failed .* ci\n$`, u.run(0, "runs list prod --limit 2"))
	require.Len(t, decoded[api.RunPage](u, 0, "runs list prod").Items, 3)
}

// nowhere returns a terminal whose address is that of a server which no request may reach.
func nowhere(t *testing.T) terminal {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	t.Cleanup(server.Close)
	return newTerminal(t, server.URL, adminKey)
}

func TestRunSaysWhenTheConsoleIsTooOld(t *testing.T) {
	t.Parallel()
	console := apptest.Start(t, apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = strings.Replace(r.URL.Path, "/commands/", "/not-there-yet/", 1)
			console.ServeHTTP(w, r)
		})
	}})
	newTerminal(t, console.Server.URL, console.Key).run(1, "run upgrade "+console.AddCluster("aws", "prod"), "too old")
}

func TestWrongUsageIs2(t *testing.T) {
	t.Parallel()
	u := nowhere(t)
	for line, cause := range map[string]string{
		"clusters rename":               "rename",
		"clusters add prod":             "--provider",
		"keys create ci --role root":    "viewer",
		"releases get ":                 "<release> is empty",
		"runs list prod --limit=-1":     "--limit",
		"clusters list --url=127.0.0.1": "CONSOLE_URL",
		"clusters list --api-key=a\nb":  "one line",
	} {
		require.Empty(t, u.run(2, line, cause))
	}
	u.run(2, "keys create ci --role viewer --selector=", "selector is empty")
	u.with("CONSOLE_API_KEY=").run(2, "clusters list", "CONSOLE_API_KEY")
}

func TestNoConsoleAtTheAddressIs3(t *testing.T) {
	t.Parallel()
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	const other = "something other than the console"
	for name, test := range map[string]struct {
		handler http.Handler
		cause   string
	}{
		"WebPage":   {answer(200, "<html>Sign in</html>"), other},
		"OtherJSON": {answer(200, `{"status": "ok"}`), other},
		"Gateway":   {answer(403, `{"message": "Missing token"}`), other},
		"Unwell":    {answer(503, `{"code": 503, "message": "The database is away."}`), "database is away"},
		"Redirect":  {http.RedirectHandler("/login", http.StatusFound), "redirects to"},
		"HangsUp":   {http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "reach the console"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(test.handler)
			defer server.Close()
			u := newTerminal(t, server.URL, adminKey).piping("true\n")
			require.Empty(t, u.run(3, "pre-run check 9f14842f-d521-5dc3-b197-33bcd92ada00 --json", test.cause))
		})
	}
	t.Run("Nothing", func(t *testing.T) {
		t.Parallel()
		// Nothing can listen on port 0, whereas another test could take a port that was just closed.
		newTerminal(t, "http://127.0.0.1:0", adminKey).run(3, "clusters list", "reach the console")
	})
}

func TestOneSignalEndsAClientThatWaitsForInput(t *testing.T) {
	t.Parallel()
	command := nowhere(t).command("pre-run save prod")
	input, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	// This is more than a pipe holds, so the client is reading by the time it is written.
	_, err = input.Write(make([]byte, 3<<19))
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, command.Wait(), "signal: terminated")
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	u := nowhere(t).with("CONSOLE_API_KEY=")
	require.Regexp(t, `^cloudpilot-console \S+\n$`, u.run(0, "--version"))
	require.Contains(t, u.run(0, "--help"), "Examples:")
	for _, group := range strings.Fields(u.run(0, "complete -- ")) {
		require.Regexp(t, `Examples:\n\s+.*cloudpilot-console `, u.run(0, group+" --help"), group)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	// Each driver is given the words as its shell would split them, and prints what the registered function offers.
	for shell, test := range map[string]struct {
		driver string
		offers map[string]string
	}{
		"bash": {`eval "$(cloudpilot-console completion bash)"
			[[ $(complete -p cloudpilot-console) =~ -F\ ([^ ]+) ]]
			COMP_WORDS=(cloudpilot-console "$@") COMP_CWORD=$#
			"${BASH_REMATCH[1]}" cloudpilot-console
			echo "${COMPREPLY[*]}"`,
			map[string]string{"pre": "pre-run", "pre-run ": "get check save", "pre-run check prod --st": "--strict", "clusters list --provider = a": "aws azure"}},
		"zsh": {`eval "$(cloudpilot-console completion zsh)"
			compadd() { shift; echo "$*"; }
			_files() { echo files; }
			words=(cloudpilot-console "$@") CURRENT=$(($# + 1))
			$_comps[cloudpilot-console]`,
			map[string]string{"runs ": "list follow", "pre-run check prod ": "files", "keys create ci --role=v": "--role=viewer"}},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			u := nowhere(t)
			binary, err := os.Executable()
			require.NoError(t, err)
			require.NoError(t, os.Symlink(binary, u.dir+"/cloudpilot-console"))
			u = u.with("PATH="+u.dir+":"+os.Getenv("PATH"), "ZDOTDIR="+u.dir)
			for typed, offered := range test.offers {
				output, err := u.program(testtool.Path(t, shell), append([]string{"-c", test.driver, shell}, strings.Split(typed, " ")...)...).CombinedOutput()
				require.NoError(t, err, string(output))
				require.Equal(t, offered+"\n", string(output), typed)
			}
		})
	}
}
