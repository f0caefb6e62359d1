package lab_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

func TestNewRetriesATakenPortAndReportsOtherFailures(t *testing.T) {
	bin, temp := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "etcd"), []byte(`#!/bin/sh
if [ -e "$0.tried" ]; then echo "disk is full"; else echo "bind: address already in use"; fi
: >"$0.tried"
exit 1
`), 0o700))
	t.Setenv("PATH", bin)
	t.Setenv("TMPDIR", temp)

	_, err := lab.New(t.Context())

	require.ErrorContains(t, err, "etcd ended (exit status 1):\ndisk is full")
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
