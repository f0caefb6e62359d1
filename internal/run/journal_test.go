package run

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol/lines"
)

var journalStart = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

// parseJournal takes the shell installer's lines, which are the shortest way to write a journal.
func parseJournal(text string, started time.Time) progress {
	return replay(lines.Form{"journal": text}.Journal(), started)
}

func TestJournalGivesEachStepItsTimeAndOutcome(t *testing.T) {
	t.Parallel()
	at := func(milliseconds time.Duration) time.Time { return journalStart.Add(milliseconds * time.Millisecond) }

	parsed := parseJournal("100 step Read\n100.25 note One.\n100.5 step Check\n101 warn Two.\n101 applied 1\n"+
		"102 step Wait\n103 fail Three.\n103 warn Four.\n104 end 130\n105 step Late\n", journalStart)

	require.Equal(t, progress{
		entries: 9, released: true, exitStatus: new(130),
		steps: []Step{
			{Name: "Read", Status: StepSucceeded, StartedAt: at(0), FinishedAt: new(at(500)), Message: "One."},
			{Name: "Check", Status: StepWarned, StartedAt: at(500), FinishedAt: new(at(2000)), Message: "Two."},
			{Name: "Wait", Status: StepFailed, StartedAt: at(2000), FinishedAt: new(at(4000)), Message: "Three.\nFour."},
		},
	}, parsed)
}

func TestJournalEndsOnlyWithAWholeLastLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, text string
		released   bool
		exitStatus *int
	}{
		{"Empty", "", false, nil},
		{"HalfWritten", "1 step A\n2 end 1", false, nil},
		{"InPostRun", "1 step A\n2 released\n2 step Post Run\n", true, nil},
		{"Success", "1 step A\n2 end 0\n", true, new(0)},
		{"UnreadableStatusIsAFailure", "1 step A\n2 end well\n", true, new(1)},
		{"UnknownLines", "1 note before any step\n\nnoise\n2 novelty x\n", false, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			parsed := parseJournal(c.text, journalStart)
			require.Equal(t, c.released, parsed.released)
			require.Equal(t, c.exitStatus, parsed.exitStatus)
		})
	}
}

func TestJournalKeepsTimesWithinTheRun(t *testing.T) {
	t.Parallel()
	for stamp, want := range map[string]time.Duration{"5": 0, "NaN": 0, "soon": 0, "1e300": command.CredentialTTL, "Inf": command.CredentialTTL} {
		require.Equal(t, journalStart.Add(want), parseJournal("10 step A\n"+stamp+" step B\n", journalStart).steps[1].StartedAt, stamp)
	}
}

func TestJournalBoundsAndCleansWhatIsStored(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("€", maxMessageBytes)
	steps := parseJournal("1 step a\x00b\x1b[0m\xff\n1 step "+long+"\n1 note "+long+"\n"+strings.Repeat("1 step More\n", maxSteps), journalStart).steps

	require.Len(t, steps, maxSteps)
	require.Equal(t, "a b [0m\uFFFD", steps[0].Name)
	require.LessOrEqual(t, len(steps[1].Name), maxNameBytes)
	require.LessOrEqual(t, len(steps[1].Message), maxMessageBytes)
	require.True(t, utf8.ValidString(steps[1].Name+steps[1].Message))
}
