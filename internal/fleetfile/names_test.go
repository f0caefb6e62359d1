package fleetfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFolderNamesAreSafeEverywhere(t *testing.T) {
	for name, want := range map[string]string{
		"prod-eu_1.a": "prod-eu_1.a", "Prod": "prod", "..": "unnamed", ".git": "git", "-rf": "rf", "東京": "unnamed",
		"my cluster.": "my-cluster", `a\b:c*?"<>|`: "a-b-c", "café": "caf", "a@12345678": "a-12345678",
		"CON": "_con", "nul.txt": "_nul.txt", "com1": "_com1", "console": "console", "git~1": "git-1",
		strings.Repeat("a", 63) + ".b": strings.Repeat("a", 63),
	} {
		require.Equal(t, want, slug(name), name)
	}
}

func TestNamesakesGetFoldersOfTheirOwn(t *testing.T) {
	require.Equal(t, map[string]string{
		"11111111-a": "prod@11111111", "22222222-a": "prod@22222222-a", "22222222-b": "prod@22222222-b",
		"33333333-a": "dev",
	}, folderNames(map[string]string{
		"11111111-a": "prod", "22222222-a": "Prod", "22222222-b": "prod", "33333333-a": "dev",
	}))
}
