package shell_test

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

func randomText(random *rand.Rand) string {
	special := []string{
		"'", `"`, `\`, `'\''`, "$", "$(echo x)", "`echo x`", "${HOME}", "$'", "!", "!!", "~", "*", "{a,b}", "#", ";", "&", "|", "<", ",",
		" ", "\t", "\n", "\r", "\\\n", "-n", "%s", "é", "’", "日本", "😀", "\u00a0", "\x01", "\x7f",
	}
	var text strings.Builder
	for range random.IntN(12) {
		if random.IntN(3) == 0 {
			text.WriteByte(byte(1 + random.IntN(255)))
		} else {
			text.WriteString(special[random.IntN(len(special))])
		}
	}
	return text.String()
}

func TestBashReadsQuotedTextBackUnchanged(t *testing.T) {
	t.Parallel()
	for _, locale := range []string{"C", "C.UTF-8"} {
		t.Run(locale, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			var texts []string
			var program strings.Builder
			for range 2000 {
				text := randomText(random)
				texts = append(texts, text)
				program.WriteString("export VALUE=" + shell.Quote(text) + "\nprintf '%s\\0' \"$VALUE\"\n")
			}
			bash := exec.CommandContext(t.Context(), testtool.Path(t, "bash"))
			bash.Stdin, bash.Env = strings.NewReader(program.String()), []string{"LC_ALL=" + locale}

			printed, err := bash.Output()

			require.NoError(t, err)
			require.Equal(t, texts, strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00"))
		})
	}
}
