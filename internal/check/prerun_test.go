package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// spelledOut puts the values variables' names in the place of NA and WA.
var spelledOut = strings.NewReplacer("NA=", naName+"=", "NA+=", naName+"+=", "$NA", "$"+naName, " NA\n", " "+naName+"\n", "WA=", waName+"=")

// shellMistakes each have one error or warning, at the mark.
var shellMistakes = []struct {
	code     check.Code
	severity check.Severity
	text     string
	says     string
}{
	{check.Overwritten, check.Warning, "export ‸NA='logLevel: debug'\nexport NA='replicas: 3'\n", "Line 2"},
	{check.Overwritten, check.Warning, "export ‸NA=$(cat a)\necho done\nNA='replicas: 3'\n", "Merge"},
	{check.Overwritten, check.Warning, "export ‸STORAGE_CLASS=a STORAGE_CLASS=b", "Remove"},
}

func TestFindsShellThatCannotDoWhatItSays(t *testing.T) {
	t.Parallel()
	for _, c := range shellMistakes {
		t.Run(c.text, func(t *testing.T) {
			t.Parallel()
			before, after, _ := strings.Cut(spelledOut.Replace(c.text), here)
			at := shell.PositionAt(before+after, len(before))
			found := problems(check.Settings(draft(t, aws, before+after)))
			require.Len(t, found, 1)
			require.Contains(t, found[0].Message, c.says)
			require.Equal(t, check.Finding{
				Code: c.code, Severity: c.severity, Message: found[0].Message, Field: check.PreRun, Line: at.Line, Column: at.Column,
			}, found[0])
		})
	}
}

// problems leaves out the notes.
func problems(result check.Result) (found []check.Finding) {
	for _, finding := range result.Findings {
		if finding.Severity != check.Info {
			found = append(found, finding)
		}
	}
	return found
}

func TestPassesShellThatDoesWhatItSays(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"export NA='replicas: 3'\nexport NA=\"$NA\nlogLevel: debug\"",
		"export NA='replicas: 3'\nNA+='\nlogLevel: debug'",
		"export NA=''\nexport NA='replicas: 3'",
		"export NA='replicas: 3'\nexport NA='replicas: 3'",
		"export NA='replicas: 3'\nif [ -f big ]; then export NA='replicas: 5'; fi",
	} {
		require.Empty(t, problems(check.Settings(draft(t, aws, spelledOut.Replace(text)))), text)
	}
}
