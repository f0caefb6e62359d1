package check_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

var mistakes = map[string]struct {
	text         string
	code         check.Code
	line, column int
	says         string
}{
	"OpenSingleQuote":  {"A=1\nexport B='a:\n  b\n", check.ShellSyntax, 2, 10, "single quote is never closed"},
	"OpenDoubleQuote":  {`export B="a`, check.ShellSyntax, 1, 10, "double quote is never closed"},
	"OpenBackquote":    {"echo `date", check.ShellSyntax, 1, 6, "backquote is never closed"},
	"OpenSubstitution": {"\nA=$(date\n", check.ShellSyntax, 2, 3, "Add the closing bracket"},
	"OpenHereDocument": {"cat <<EOF\na\n  EOF\n", check.ShellSyntax, 1, 5, "no spaces around it"},
	"OpenIf":           {"a\n\tif a; then\n b\n", check.ShellSyntax, 2, 2, "must end with `fi`"},
	"StrayFi":          {"a\n\n  fi", check.ShellSyntax, 3, 3, "Remove it"},
	"StrayElse":        {"a; else", check.ShellSyntax, 1, 4, "`else` cannot start a command"},
	"BareFunctionBody": {"f() echo", check.ShellSyntax, 1, 5, "not in braces"},
	"Zsh":              {"echo ${(U)a}", check.ShellSyntax, 1, 6, "bash does not have"},
	"AfterWideLetters": {"echo é名🚀 'a", check.ShellSyntax, 1, 10, "never closed"},
	"AfterBareKey":     {"m[a.b/c]=$((a; b) | c); echo 'a", check.ShellSyntax, 1, 30, "never closed"},
	"AfterComment":     {"a # b \\\n  | c", check.ShellSyntax, 2, 3, "`|`"},
	"FarRight":         {strings.Repeat("a", 20_000) + " 'a", check.ShellSyntax, 1, 20_002, "never closed"},

	"Escape":         {"a\necho é\x1b[0m", check.ControlCharacter, 2, 7, `$'\x1b'`},
	"InComment":      {"# \x7f", check.ControlCharacter, 1, 3, "U+007F"},
	"C1Control":      {"a\u009b", check.ControlCharacter, 1, 2, `$'\xc2\x9b'`},
	"NUL":            {"a\x00", check.ControlCharacter, 1, 2, "NUL"},
	"CarriageReturn": {"a\nb\rc", check.ControlCharacter, 2, 2, "carriage return"},
	"Latin1":         {"caf\xe9", check.ControlCharacter, 1, 4, "0xE9"},
	"UTF16":          {"\xff\xfea\x00", check.ControlCharacter, 1, 1, "UTF-16"},

	"Nested":       {"a\n" + strings.Repeat("( ", 101) + "a" + strings.Repeat(" )", 101), check.TooLarge, 2, 201, "more than 100 levels"},
	"NestedDeeply": {strings.Repeat("(", 40_000), check.TooLarge, 0, 0, "more than 100 levels"},

	"Trap": {"a\nb && trap c ERR\n", check.ErrTrap, 2, 6, "Remove ERR"},
}

func TestShellLocatesTheMistake(t *testing.T) {
	t.Parallel()
	for name, c := range mistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := check.Shell(check.PreRun, c.text)
			require.Len(t, findings, 1)
			message := findings[0].Message
			require.Contains(t, message, c.says)
			require.Equal(t, check.Finding{
				Code: c.code, Severity: check.Error, Message: message, Field: check.PreRun, Line: c.line, Column: c.column,
			}, findings[0])
			require.Equal(t, findings, check.Shell(check.PreRun, asFromWindows(c.text)))
		})
	}
}

func asFromWindows(text string) string {
	return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
}

func TestShellPassesCleanText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "\n", "export A='é\t\uFFFD'", "a \\\n | b\n", "cat <<EOF\na\nEOF\n", "if a; then\n b\nfi\n"} {
		require.Empty(t, check.Shell(check.PreRun, text), text)
		require.Empty(t, check.Shell(check.PreRun, asFromWindows(text)), text)
	}
}

func TestShellNamesTheField(t *testing.T) {
	t.Parallel()
	require.Regexp(t, "^Pre Run is not valid bash", check.Shell(check.PreRun, "'")[0].Message)
	finding := check.Shell(check.PostRun, "'")[0]
	require.Equal(t, check.PostRun, finding.Field)
	require.Regexp(t, "^Post Run is not valid bash", finding.Message)
}

func TestShellLimitsTheBytesSent(t *testing.T) {
	t.Parallel()
	largest := strings.Repeat("é", shell.MaxBytes/2)
	require.Empty(t, check.Shell(check.PreRun, largest))
	for _, text := range []string{largest + "a", "\uFEFF" + largest, strings.Repeat("(", 1<<20)} {
		findings := check.Shell(check.PreRun, text)
		require.Len(t, findings, 1)
		require.Equal(t, check.TooLarge, findings[0].Code)
		require.Contains(t, findings[0].Message, "48 KiB")
	}
}

func FuzzShell(f *testing.F) {
	for _, c := range mistakes {
		if len(c.text) < 100 { // Long seeds slow every mutation down.
			f.Add(c.text)
		}
	}
	for _, text := range append(changesErrTrap, leavesErrTrap...) {
		f.Add(text)
	}
	f.Add("declare -A m=([a.b/c]=1); A=\"$(cat <<-E\n\t${m[$k]:1:2} $'\\x41'\n\tE\n)\" # c \\\n[[ $A =~ (a|b) ]]")
	f.Fuzz(func(t *testing.T, text string) {
		findings := check.Shell(check.PreRun, text)
		require.LessOrEqual(t, len(findings), 1)
		lines := strings.Split(shell.Normalize(text), "\n")
		for _, finding := range findings {
			require.True(t, utf8.ValidString(finding.Message))
			require.LessOrEqual(t, finding.Line, len(lines))
			if finding.Code != check.TooLarge {
				require.Positive(t, finding.Line)
				require.LessOrEqual(t, finding.Column, utf8.RuneCountInString(lines[finding.Line-1])+1)
			}
		}
		if windows := asFromWindows(text); shell.Normalize(text) == text && len(windows) <= shell.MaxBytes {
			require.Equal(t, findings, check.Shell(check.PreRun, windows))
		}
	})
}
