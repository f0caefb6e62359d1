package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// lastWord returns the last argument of the text's first command.
func lastWord(t *testing.T, text string) string {
	t.Helper()
	script, err := shell.Parse(text)
	require.NoError(t, err, text)
	args := script.File.Stmts[0].Cmd.(*syntax.CallExpr).Args
	return shell.Unquote(args[len(args)-1])
}

func TestUnquote(t *testing.T) {
	t.Parallel()
	for word, want := range map[string]string{
		`a\ b\\c`:      `a b\c`,
		`'it'\''s \n'`: `it's \n`,
		`"\"\$\\\n"`:   `"$\\n`,
		`$'\x41\t%s'`:  "A\t%s",
		`~/{a,b}*`:     `~/{a,b}*`,
		`a"$B"$(c)d`:   "a" + shell.Unknown + shell.Unknown + "d",
	} {
		assert.Equal(t, want, lastWord(t, "echo "+word), word)
	}
}

func TestDisambiguationLeavesStringsAlone(t *testing.T) {
	t.Parallel()
	const value = "[a.b] ((c) d)\n# e \\\nf"
	assert.Equal(t, value, lastWord(t, "echo '"+value+"'"))
	assert.Equal(t, value, lastWord(t, "echo '"+value+"'; m[a.b/c]=$((a; b) | c)"))
}
