package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReportOfRealGoTest(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body, want string
		ok         bool
	}{
		"AllowsAnOptionalSkip": {`t.Log("first"); t.Skip("optional: needs data")`, "1 tests passed, 0 failed, 1 skipped", true},
		"RefusesAnotherSkip":   {`t.Log("optional: no"); t.Skip("later")`, "sample TestSample: later", false},
		"RefusesASilentSkip":   {`t.Run("Inner", func(t *testing.T) { t.SkipNow() })`, "sample TestSample/Inner", false},
		"ShowsAFailure":        {`t.Error("the reason")`, "the reason", false},
		"ShowsACrash":          {`go panic("the crash"); select {}`, "panic: the crash", false},
		"ShowsABuildError":     {`missing()`, "undefined: missing", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			ok := run(bytes.NewReader(goTestJSON(t, c.body)), &out)
			require.Equal(t, c.ok, ok, out.String())
			require.Contains(t, out.String(), c.want)
			require.NotContains(t, out.String(), "chatter")
		})
	}
}

func TestRefusesARunWithoutTests(t *testing.T) {
	t.Parallel()
	require.False(t, run(strings.NewReader(""), &strings.Builder{}))
}

func goTestJSON(t *testing.T, body string) []byte {
	t.Helper()
	dir := t.TempDir()
	source := `package sample
import "testing"
func TestPasses(t *testing.T) { t.Log("chatter") }
func TestSample(t *testing.T) { ` + body + ` }`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module sample\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sample_test.go"), []byte(source), 0o600))
	cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-json")
	cmd.Dir = dir
	output, _ := cmd.Output() // Most samples fail on purpose.
	return output
}
