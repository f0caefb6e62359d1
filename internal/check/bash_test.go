package check_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var (
	bashSeed  = flag.Uint64("bash-seed", 1, "the seed of the texts that are compared with bash")
	bashTexts = flag.Int("bash-texts", 600, "how many texts are compared with bash")
)

// sourceEach runs each file as a command runs Pre Run, and writes down the variables that a program would then get.
const sourceEach = `count=$1; names=$2; set --
for ((n = 0; n < count; n++)); do (
	top=$BASHPID; trap '[[ $- != *e* ]] || exit 1' USR1; trap '((BASH_SUBSHELL == 1)) || kill -USR1 $top' ERR
	set -eE -o pipefail; . "./$n"
	set +aeEu; trap - ERR
	for name in $names; do
		[[ ${!name+set} && ${!name@a} == *x* && ${!name@a} != *a* ]] && printf '%s=%s\0' $name "${!name}"
	done >"$n.exported"
) >/dev/null 2>&1 </dev/null; done; exit 0`

// exportedByBash returns, for each text, which of these variables it exports. That is nil if it stops the run.
func exportedByBash(t *testing.T, record values.Record, texts []string, names ...string) []map[string]string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "library"), []byte("export B=sourced S=demo\n"), 0o600))
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(text+"\n:\n"), 0o600))
	}
	// Stray words are run as commands, so cat is the only program to be found.
	programs := t.TempDir()
	require.NoError(t, os.Symlink(testtool.Path(t, "cat"), filepath.Join(programs, "cat")))
	bash := exec.CommandContext(t.Context(), testtool.Path(t, "bash"), "-c", sourceEach, "bash",
		fmt.Sprint(len(texts)), strings.Join(names, " "))
	bash.Dir, bash.Env = dir, []string{"PATH=" + programs}
	for _, export := range values.RecordExports {
		bash.Env = append(bash.Env, export.Variable+"="+record[export.Field])
	}
	require.NoError(t, bash.Run())

	results := make([]map[string]string, len(texts))
	for i := range texts {
		written, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".exported")))
		if os.IsNotExist(err) {
			continue
		}
		require.NoError(t, err)
		results[i] = map[string]string{}
		for pair := range strings.SplitSeq(string(written), "\x00") {
			name, value, _ := strings.Cut(pair, "=")
			results[i][name] = value
		}
	}
	return results
}

func TestATextWithNoFindingRunsAndExportsWhatWasRead(t *testing.T) {
	t.Parallel()
	random, record, names := rand.New(rand.NewPCG(*bashSeed, 1)), draft(t, azure, "").Record, []string{"A", "B", "C"}
	texts := make([]string, *bashTexts)
	for i := range texts {
		texts[i] = writer{Rand: random, open: i%3 == 0}.preRun()
	}
	var passed, stopped, claims int
	for i, exported := range exportedByBash(t, record, texts, names...) {
		script, err := shell.Parse(texts[i])
		if err != nil {
			continue
		}
		findings := check.Settings(t.Context(), check.Draft{PreRun: texts[i], Record: record}).Findings
		environment := check.ReadPreRun(script, record)
		if exported == nil {
			stopped++
			assert.NotEmpty(t, findings, "bash stops in:\n%s", texts[i])
			continue
		}
		if len(findings) == 0 {
			passed++
		}
		assert.False(t, slices.ContainsFunc(findings, check.Finding.IsError), "%+v, but bash runs:\n%s", findings,
			texts[i])
		for _, remark := range environment.Remarks {
			assert.NotEqual(t, shell.Fails, remark.Kind, "at %v, but bash runs:\n%s", shell.PositionAt(texts[i],
				remark.Offset), texts[i])
		}
		for _, name := range names {
			value, arrives := exported[name]
			switch variable, found := environment.Lookup(name); {
			case found && variable.Reach == shell.Exported && variable.Value.Known():
				claims++
				assert.True(t, arrives && value == variable.Value.String(), "%s is %q (%t), not %q, after:\n%s", name,
					value, arrives, variable.Value, texts[i])
			case found && variable.Reach != shell.Exported && variable.Reach != shell.MaybeExported, !found &&
				environment.Opaque < 0:
				assert.False(t, arrives, "%s is exported by:\n%s", name, texts[i])
			}
		}
	}
	t.Logf("%d passed, %d stopped, %d values known", passed, stopped, claims)
	require.Greater(t, passed, 250, "the check must not pass by faulting every text")
	require.Greater(t, claims, 400, "nor by giving up")
	require.Greater(t, stopped, 50)
}

func TestValuesWithNoFindingAreExportedAsPreviewed(t *testing.T) {
	t.Parallel()
	w, texts := writer{Rand: rand.New(rand.NewPCG(*bashSeed, 2))}, make([]string, *bashTexts/6)
	for i := range texts {
		texts[i] = w.valuesExport()
	}
	previewed := 0
	for i, exported := range exportedByBash(t, draft(t, aws, "").Record, texts, naName) {
		made := draft(t, aws, texts[i])
		delete(made.Targets, component.WA)
		result := check.Settings(t.Context(), made)
		refused := slices.ContainsFunc(result.Findings, func(found check.Finding) bool {
			return found.Code == check.StrayWords && found.IsError()
		})
		assert.False(t, refused && exported != nil, "bash runs:\n%s", texts[i])
		if len(problems(result)) > 0 || !assert.NotNil(t, exported, "bash stops in:\n%s", texts[i]) ||
			result.Previews[component.NA].Unsure {
			continue
		}
		previewed++
		installed, err := loader.LoadValues(strings.NewReader(exported[naName]))
		require.NoError(t, err)
		assert.Equal(t, installed, result.Previews[component.NA].Customer, texts[i])
		assert.Len(t, installed["podAnnotations"], strings.Count(texts[i], "\n  k"), "a key is lost in:\n%s", texts[i])
	}
	require.Greater(t, previewed, 15)
}
