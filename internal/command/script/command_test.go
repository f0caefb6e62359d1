package script_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func TestCommandReadsInTheOrderThatItRuns(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const preRun = "# {{ .Token }} isn't a template!\necho \"before: ${PIN:-no pin}\"  \n\nexport OWN='a \"b\" $c'\nlocal_only=kept\n"
	const after = `echo "after: $PIN $local_only"; bash -c 'echo "token: ${CLOUDPILOT_TOKEN:-none}"'`
	text := m.render(m.command(preRun, after))

	_, rest, _ := strings.Cut(text, "\n")
	require.True(t, strings.HasPrefix(rest, preRun), text)
	for _, part := range []string{"\nexport PIN='1.2.3'\nexport NAME='demo'\n", "/api/v1/installers/", "\n" + after + "\n"} {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		require.True(t, found, "%q is missing or out of order", part)
	}
	require.Equal(t, "before: no pin\ninstaller ran: pin=1.2.3 name=demo own=a \"b\" $c.\nafter: 1.2.3 kept\ntoken: none\nfinished with 0\n",
		m.run(text).succeeds().output)
}

func TestTheClusterIsNamedBeforeAndAfterPreRun(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const show = `bash -c 'echo "$0: $CLOUD_PROVIDER $CLUSTER_ID $CLUSTER_NAME [$CLUSTER_REGION] ${PIN:-no pin} ${CLOUDPILOT_TOKEN:-no token}"' `
	command := m.command(show+"before\nCLUSTER_NAME=own; unset CLUSTER_ID", show+"after")
	command.Exports = append(command.Exports, script.Export{Name: "CLOUD_PROVIDER", Value: "aws"}, script.Export{Name: "CLUSTER_ID", Value: "7"},
		script.Export{Name: "CLUSTER_NAME", Value: "it's"}, script.Export{Name: "CLUSTER_REGION"})
	m.run(m.render(command), "CLUSTER_NAME=left-over", "CLUSTER_REGION=left-over").
		succeeds("before: aws 7 it's [] no pin no token\n", "after: aws 7 it's [] 1.2.3 no token\n")

	command.PreRun = "readonly CLUSTER_ID=other"
	m.run(m.render(command)).stopsEarly("CLUSTER_ID", "read-only")
}

func TestCommandNeedsNeitherText(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	require.Equal(t, "installer ran: pin=1.2.3 name=demo own=.\n", m.paste("", "").succeeds().output)
	m.paste("export OWN=1", "").succeeds("own=1.")
	m.paste("", postRun).succeeds(installerRan, postRunRan)
}

func TestPreRunCannotDisturbTheSteps(t *testing.T) {
	t.Parallel()
	for name, preRun := range map[string]string{
		"ExportsAPin":           "export PIN=9.9.9 CLOUDPILOT_CONSOLE_URL=elsewhere",
		"UnsetsAPin":            "unset PIN",
		"Traces":                "set -xv",
		"TracesItsChildren":     "set -x; export SHELLOPTS",
		"IsStrict":              "set -euCf -o pipefail -o posix; IFS=1",
		"ExportsEverything":     "set -a",
		"ChangesFolder":         "cd /",
		"HasFunctions":          "curl() { exit 7; }; bash() { exit 7; }; shasum() { exit 7; }; export -f curl",
		"ExportsABuiltin":       "exit() { echo wrong; builtin exit 7; }; export -f exit",
		"HasAliases":            "shopt -s expand_aliases\nalias curl=false bash=false shasum=false",
		"SetsBashEnv":           "echo 'PIN=9.9.9' >startup; export BASH_ENV=$PWD/startup",
		"FailsInAnExitTrap":     "trap 'exit 9' EXIT",
		"EndsInAFalseTest":      `[ -n "" ] && echo never`,
		"EndsInABackslash":      `echo done \`,
		"EndsInAComment":        "true # no newline follows",
		"HandlesItsOwnFailures": "a=$(false) || true\nif b=$(cat missing); then :; fi\nset +e\nc=$(false)",
		"ReturnsEarly":          "return 0\nfalse",
		"ReusesDescriptors":     "exec 3>&1 4>&2 5</dev/null",
		"UsesPatterns":          "shopt -s extglob\ncase a in @(a|b)) ;; esac",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newMachine(t).paste(preRun, postRun).succeeds("pin=1.2.3 ", postRunRan, "finished with 0")
		})
	}
}

func TestTerminalCannotDisturbTheSteps(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"PIN=9.9.9", "SHELLOPTS=errexit:nounset:noclobber:allexport:xtrace", "POSIXLY_CORRECT=1", "BASH_FUNC_curl%%=() { exit 7; }"} {
		newMachine(t).paste("true", postRun, variable).succeeds("pin=1.2.3 ", postRunRan)
	}
}

func TestRelativeTemporaryFolderSurvivesAChangeOfFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	require.NoError(t, os.Mkdir(filepath.Join(m.home, "scratch"), 0o700))
	m.paste("cd /", postRun, "TMPDIR=scratch", "CDPATH=.").succeeds(postRunRan)
}

func TestFailedPreRunStopsEverything(t *testing.T) {
	t.Parallel()
	for name, preRun := range map[string]string{
		"FailingCommand":      "false\ntrue",
		"UnknownCommand":      "no-such-program",
		"FailingPipeline":     "false | cat",
		"FailingFunction":     "f() { false; true; }; f",
		"MissingFile":         `export OWN="$(cat ./absent.yaml)"`,
		"MissingFileOfTwo":    `export OWN="$(cat ./absent.yaml; echo rest)"`,
		"MissingSourcedFile":  ". ./absent.env",
		"ExitZero":            "exit 0",
		"Exec":                "exec sh -c true",
		"ExitTrapThatHidesIt": "trap 'exit 0' EXIT\nfalse",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newMachine(t).paste(preRun, postRun).stopsEarly("stopped: Pre Run failed")
		})
	}
	t.Run("KeepsItsStatus", func(t *testing.T) {
		t.Parallel()
		newMachine(t).paste("exit 3", postRun).exits(3)
	})
}

func TestSilentFailureInPreRunIsGivenItsLine(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.paste("true\n\nread -r -d '' OWN <<<'a: 1'\ntrue", postRun).stopsEarly("Pre Run failed at line 3,")
	m.paste("f() {\n  false\n}\n\nf", postRun).stopsEarly("Pre Run failed at line 2,")

	m.write("other", "\n\nfalse\ntrue")
	for _, elsewhere := range []string{". ./other", "return 1", "set +e\nfalse\nexit 1"} {
		m.paste(elsewhere, postRun).stopsEarly("Pre Run failed").omits("at line")
	}
}

func TestReadOnlyPinStopsTheCommand(t *testing.T) {
	t.Parallel()
	newMachine(t).paste("declare -rx PIN=9.9.9", postRun).stopsEarly("PIN", "read-only")
}

func TestGuardedVariableMustNotBeEmpty(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	command := m.command(`export OWN="$(cat values.yaml)"`, postRun)
	command.Guards = []string{"OWN"}
	m.write("values.yaml", "")
	m.run(m.render(command)).stopsEarly("OWN: is empty after Pre Run")
	m.write("values.yaml", "a: 1")
	m.run(m.render(command)).succeeds("own=a: 1.")
}

func TestEditThatBreaksPostRunIsFoundBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	newMachine(t).paste("echo pre run ran", "if true; then").stopsEarly("post-run", "syntax error").omits("pre run ran")
}

func TestBothTextsCanReadTheKeyboard(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.stdin = "first\nsecond\n"
	m.paste("read -r OWN; export OWN", `read -r answer; echo "then $answer"`).succeeds("own=first.", "then second")
}

func TestTextsMayHoldTheDelimiters(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const lines = "CLOUDPILOT_PRE_RUN\nCLOUDPILOT_PRE_RUN_1\nCLOUDPILOT_INSTALL\nCLOUDPILOT_POST_RUN\n}\n"
	command := m.command("export OWN='\n"+lines+"'", "echo 'post\n"+lines+"'")
	command.Exports[1].Value = "a\nCLOUDPILOT_INSTALL_1\n'$(echo b)"
	m.run(m.render(command)).succeeds("own=\n"+lines, "post\n"+lines, "name="+command.Exports[1].Value)
}

func TestTabsArriveOrTheCommandStops(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text := m.render(m.command("export OWN='a\tb'", postRun))
	m.run(text).succeeds("own=a\tb.")
	m.run(strings.ReplaceAll(text, "\t", "")).stopsEarly("dropped the tabs")
	require.NotContains(t, m.render(m.command("true", postRun)), "\t", "a text with no tab is safe in any terminal")
}

func TestOnlyAnEditableBooleanGoesWithoutQuotes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text := m.render(script.Command{Exports: []script.Export{
		{Name: "A", Value: "true", Editable: true}, {Name: "B", Value: "true"}, {Name: "C", Value: "a b", Editable: true},
	}})
	require.Contains(t, text, "\nexport A=true\nexport B='true'\nexport C='a b'\n")
}

func TestPostRunFollowsOnlyASuccess(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.paste("", postRun, "INSTALLER_STATUS=4").exits(4, "the installer did not finish").omits(postRunRan)
	m.paste("trap 'exit 0' EXIT", postRun, "INSTALLER_STATUS=4").exits(1, "the installer did not finish").omits(postRunRan)
	m.paste("", postRun, "CLOUDPILOT_PLAN=true").succeeds(installerRan).omits(postRunRan)
}

func TestPostRunDecidesTheExitStatus(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.paste("", "exit 5").exits(5, "finished with 5", "Post Run failed. The charts were applied.")
	m.paste("set +e", "false | cat\n"+postRun).exits(1, "finished with 1").omits(postRunRan)
	m.paste("", "set -x; cd /; exit 0").succeeds("finished with 0")
}

func TestWrongDownloadIsNotRun(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]struct {
		status      int
		body, cause string
	}{
		"SignInPage":     {http.StatusOK, "<html>Sign in to continue</html>", "wrong SHA-256 checksum"},
		"EmptyBody":      {http.StatusOK, "", "wrong SHA-256 checksum"},
		"ChangedScript":  {http.StatusOK, tinyInstaller + "\n", "wrong SHA-256 checksum"},
		"NotFound":       {http.StatusNotFound, tinyInstaller, "404"},
		"GatewayFailure": {http.StatusBadGateway, tinyInstaller, "could not be downloaded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.serve(answer.status, answer.body)
			m.paste("", postRun).stopsEarly(answer.cause).omits("html")
		})
	}
}

func TestAnySHA256ToolWillDo(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"sha256sum", "shasum", "openssl"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.remove("shasum")
			m.install(tool)
			m.paste("", "").succeeds(installerRan).omits("not found")
			m.serve(http.StatusOK, tinyInstaller+"\n")
			m.paste("", "").stopsEarly("wrong SHA-256 checksum")
		})
	}
}

func TestMissingToolIsNamed(t *testing.T) {
	t.Parallel()
	for tool, cause := range map[string]string{"curl": "curl is not installed", "shasum": "Install sha256sum, shasum or openssl", "mktemp": "mktemp"} {
		m := newMachine(t)
		m.remove(tool)
		m.paste("", postRun).stopsEarly(cause)
	}
}

func TestPasteThatIsCutShortRunsNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	// An address that is cut short is some other address.
	m.remove("curl")
	m.write("stand-in", "#!/bin/sh\n: >ran\n")
	standIn := filepath.Join(m.home, "stand-in")
	require.NoError(t, os.Chmod(standIn, 0o700))
	require.NoError(t, os.Symlink(standIn, filepath.Join(m.bin, "curl")))
	text := strings.TrimSuffix(m.render(m.command("f() {\n: >ran\n}\nf", "{\n: >ran\n}")), "\n")

	for length := 1; length < len(text); length++ {
		if length%13 == 0 || text[length] == '\n' || text[length-1] == '\n' || len(text)-length < 60 {
			m.run(text[:length]).stopsEarly()
			require.NoFileExists(t, filepath.Join(m.home, "ran"), "cut after %d bytes", length)
		}
	}
	m.run(text)
	require.FileExists(t, filepath.Join(m.home, "ran"), "the whole text")
}

func TestLongestTextsFitOneArgument(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	longest := func(last string) string { return "#" + strings.Repeat("'", shell.MaxBytes-len(last)-2) + "\n" + last }
	command := m.command(longest("export OWN=end"), longest(postRun))
	command.Token += strings.Repeat("x", 2000)
	for _, name := range []string{"CLUSTER_NAME", "CLUSTER_REGION", "STORAGE_CLASS"} {
		command.Exports = append(command.Exports, script.Export{Name: name, Value: strings.Repeat("'", 256)})
	}
	text := m.render(command)
	require.LessOrEqual(t, len(text), 131_071)
	m.run(text).succeeds("own=end.", postRunRan)
}

// A disk that fills up loses what is written to it, and a limit on the size of files does the same at any chosen point.
func TestFullTemporaryFolderNeverPassesForASuccess(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	long := "# " + strings.Repeat("x", 3000) + "\n"
	for _, texts := range [][2]string{{"", ""}, {"true", ""}, {long, postRun}, {"true", long + postRun}} {
		text := m.render(m.command(texts[0], texts[1]))
		for _, blocks := range []int{0, 1, 2, 100} {
			got := m.run(fmt.Sprintf("trap '' XFSZ; ulimit -f %d\n%s", blocks, text))
			finished := strings.Contains(got.output, installerRan) && (texts[1] == "" || strings.Contains(got.output, postRunRan))
			require.Equal(t, finished, got.status == 0, "with %d blocks: %s", blocks, got.output)
			require.True(t, finished || blocks < 100, got.output)
			require.False(t, finished && blocks == 0, got.output)
			require.True(t, finished || regexp.MustCompile(`(?i)file too large|folder .* is full`).MatchString(got.output), got.output)
		}
	}
}
