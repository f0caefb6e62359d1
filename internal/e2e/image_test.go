package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImageBuildIsGivenEveryPackage(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(checkout, ".dockerignore"))
	require.NoError(t, err)
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f",
		`{{if and .Module .Module.Main}}{{slice .ImportPath (len .Module.Path)}}/{{end}}`, mainPackage)
	list.Dir = checkout
	output, err := list.Output()
	require.NoError(t, err)
	folders := strings.Fields(string(output))
	require.Contains(t, folders, "/migrations/")

	// The file leaves out everything, and then names plain paths. The last that matches decides.
	rules := strings.Split(string(text), "\n")
	slices.Reverse(rules)
	for _, folder := range folders {
		last := slices.IndexFunc(rules, func(rule string) bool { return strings.HasPrefix(folder, "/"+strings.TrimPrefix(rule, "!")+"/") })
		require.True(t, last >= 0 && strings.HasPrefix(rules[last], "!"), ".dockerignore leaves out %s", folder)
	}
}
