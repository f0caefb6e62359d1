// Package testtool finds the outside programs that tests run.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Path returns where the named program is on PATH, and ends the test if it is missing.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" is not on PATH")
	}
	return path
}

// Missing ends a test that lacks a tool. Under CI that is a failure, since a skip there would go unseen.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	const fix = `; "make test" installs the tools and puts them on PATH`
	if os.Getenv("CI") != "" {
		tb.Fatal(reason + fix)
	}
	tb.Skip(reason + fix)
}
