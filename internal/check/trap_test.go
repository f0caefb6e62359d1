package check_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

var changesErrTrap = []string{
	`trap 'echo failed' ERR`,
	`trap : EXIT ERR INT`,
	`trap - ERR`,
	`trap '' ERR`,
	`trap ERR`,
	`trap -- : err`,
	`trap "$handler" "ERR"`,
	`\trap : E'R'$'\x52'`,
	`trap : {EXIT,ERR}`,
	`A=1 builtin trap : ERR`,
	`command -p -- trap : ERR`,
	`f() { trap : ERR; }; f`,
	`if true; then trap : ERR; fi`,
	`eval "trap '$handler' ERR"`,
	`eval eval trap : ERR`,
	"trap : \\\n  ERR",
	"echo a # a comment does not continue \\\ntrap : ERR",
	"echo \"a\nb\" # nor after a string \\\ntrap : ERR",
}

var leavesErrTrap = []string{
	`trap`,
	`trap : EXIT INT`,
	`trap 'echo ERR' EXIT`,
	`trap ERR USR2`,
	`trap -p ERR`,
	`command -v trap ERR`,
	`command`,
	`echo trap : ERR`,
	`# trap : ERR`,
	`A='trap : ERR'`,
	`eval "$(echo :)"`,
	": <<EOF\ntrap : ERR\nEOF",
}

// keepsErrTrap runs the text, so that bash says which list it belongs in.
func keepsErrTrap(t *testing.T, text string) bool {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), testtool.Path(t, "bash"), "-Ec", "trap ': ours' ERR\n{\n"+text+"\n:\n} >&2\ntrap -p ERR").Output()
	assert.NoError(t, err, text)
	return strings.Contains(string(output), "ours")
}

func TestShellRefusesChangeOfErrTrap(t *testing.T) {
	t.Parallel()
	for _, text := range changesErrTrap {
		assert.False(t, keepsErrTrap(t, text), text)
		if findings := check.Shell(check.PreRun, text); assert.Len(t, findings, 1, text) {
			assert.Equal(t, check.ErrTrap, findings[0].Code, text)
		}
	}
}

func TestShellPassesOtherTraps(t *testing.T) {
	t.Parallel()
	for _, text := range leavesErrTrap {
		assert.True(t, keepsErrTrap(t, text), text)
		assert.Empty(t, check.Shell(check.PreRun, text), text)
	}
}

func TestShellBoundsNestedEval(t *testing.T) {
	t.Parallel()
	assert.Empty(t, check.Shell(check.PreRun, strings.Repeat("eval ", 9_000)))
}
