package cli

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestAnAuditExportThatEndsEarlyFails(t *testing.T) {
	t.Parallel()
	const event = `{"id":1}` + "\n"
	for name, rest := range map[string]io.Reader{
		"the console says so":  strings.NewReader(`{"error":"The export is incomplete."}` + "\n"),
		"a line is cut":        strings.NewReader(`{"id":2}`),
		"the connection broke": iotest.ErrReader(io.ErrUnexpectedEOF),
	} {
		var out strings.Builder
		require.ErrorContains(t, copyEvents(&out, io.MultiReader(strings.NewReader(event), rest)), "incomplete", name)
		require.Equal(t, event, out.String(), name)
	}
}
