package shell_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// snippets reads a file of texts that are set apart by lines of four dashes.
func snippets(tb testing.TB, name string) []string {
	tb.Helper()
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(tb, err)
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n----\n")
}

// bashAccepts checks the syntax as a command does. It runs nothing.
func bashAccepts(t *testing.T, text string) bool {
	t.Helper()
	bash := exec.CommandContext(t.Context(), testtool.Path(t, "bash"), "-O", "extglob", "-n")
	bash.Stdin = strings.NewReader(text + "\n")
	output, err := bash.CombinedOutput()
	// After a mistake within [[ ]], bash complains and still exits with 0.
	return err == nil && !strings.Contains(string(output), "conditional")
}

func TestParseAcceptsWhatBashAccepts(t *testing.T) {
	t.Parallel()
	for _, text := range snippets(t, "accepted.txt") {
		assert.True(t, bashAccepts(t, text), "bash refuses:\n%s", text)
		_, err := shell.Parse(text)
		assert.NoError(t, err, text)
	}
}

func TestParseRefusesWhatBashRefuses(t *testing.T) {
	t.Parallel()
	for _, text := range snippets(t, "refused.txt") {
		assert.False(t, bashAccepts(t, text), "bash accepts:\n%s", text)
		_, err := shell.Parse(text)
		assert.ErrorAs(t, err, new(*shell.SyntaxError), text)
	}
}

// Most of these pass "bash -n" only to fail or warn in a run. The rest are rare, and easily written another way.
func TestParseIsStricterThanBash(t *testing.T) {
	t.Parallel()
	for _, text := range snippets(t, "stricter.txt") {
		assert.True(t, bashAccepts(t, text), "bash refuses:\n%s", text)
		_, err := shell.Parse(text)
		assert.ErrorAs(t, err, new(*shell.SyntaxError), text)
	}
}
