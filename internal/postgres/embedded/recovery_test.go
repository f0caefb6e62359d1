package embedded

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

func TestRecovery(t *testing.T) {
	t.Parallel()

	t.Run("ReplacesTheOrphanOfAKilledConsole", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		c := startConsole(t, dir)
		saveRow(t, c.url)
		orphan := postmasterIn(t, dir)
		c.kill(t)
		requireRow(t, c.url)

		requireRow(t, mustStart(t, dir).URL())
		require.NotEqual(t, orphan.pid, postmasterIn(t, dir).pid)
		require.NoDirExists(t, orphan.socketDir)
	})

	t.Run("StartsAfterConsoleAndPostgresWereKilled", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		c := startConsole(t, dir)
		saveRow(t, c.url)
		dead := postmasterIn(t, dir)
		c.kill(t)
		require.NoError(t, syscall.Kill(dead.pid, syscall.SIGKILL))
		waitUntilUnused(t, dir)

		requireRow(t, mustStart(t, dir).URL())
		require.NoDirExists(t, dead.socketDir)
	})

	t.Run("SparesAProcessThatTookOverTheStalePID", func(t *testing.T) {
		t.Parallel()
		dir := savedDataDir(t)
		_, runAs := installed(t)
		bystander := exec.CommandContext(t.Context(), "cat")
		isolate(bystander, runAs)
		stdin, err := bystander.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, bystander.Start())
		writeInCluster(t, dir, pidFileName, fmt.Sprintf("%d\n%s\n1\n5432\n%s\n\n0 0\nready\n",
			bystander.Process.Pid, clusterIn(dir), filepath.Join(dir, socketDirPrefix+"1")))

		requireRow(t, mustStart(t, dir).URL())
		require.NoError(t, stdin.Close())
		require.NoError(t, bystander.Wait(), "it was signalled")
	})

	t.Run("IgnoresThePIDFileThatAPowerCutEmptied", func(t *testing.T) {
		t.Parallel()
		dir := savedDataDir(t)
		writeInCluster(t, dir, pidFileName, "")
		requireRow(t, mustStart(t, dir).URL())
	})

	t.Run("LeavesAServerStartedByHandAlone", func(t *testing.T) {
		t.Parallel()
		dir := openTempDir(t)
		first := mustStart(t, dir)
		require.NoError(t, first.Stop())
		byHand := exec.CommandContext(t.Context(), filepath.Join(first.install.dir, "postgres"), "-D", clusterIn(dir), "-h", "", "-k", clusterIn(dir))
		isolate(byHand, first.account)
		byHand.Cancel = func() error { return byHand.Process.Signal(syscall.SIGINT) }
		require.NoError(t, byHand.Start())
		t.Cleanup(func() { _ = byHand.Wait() })
		waitFor(t, func() bool {
			state, err := readPIDFile(clusterIn(dir))
			return err == nil && state.ready
		})

		_, err := tryStart(t, dir)
		require.ErrorContains(t, err, fmt.Sprintf("Is another postmaster (PID %d) running", byHand.Process.Pid))
		require.Equal(t, byHand.Process.Pid, postmasterIn(t, dir).pid)
	})

	t.Run("RestartsPostgresAtTheSameURL", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		server := mustStart(t, dir)
		address := server.URL()
		saveRow(t, address)
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
			dead := postmasterIn(t, dir)
			if signal == syscall.SIGINT {
				require.NoError(t, os.RemoveAll(dead.socketDir)) // As a cleaner of temporary files might.
			}
			require.NoError(t, syscall.Kill(dead.pid, signal))
			waitFor(t, func() bool {
				state, err := readPIDFile(clusterIn(dir))
				return err == nil && state.ready && state.pid != dead.pid
			})
			requireRow(t, address)
		}
	})

	t.Run("StartsAfterACancelledInitdb", func(t *testing.T) {
		t.Parallel()
		installed(t)
		dir := t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result := make(chan error, 1)
		go func() {
			server, err := Start(ctx, Options{DataDir: dir, Log: zerolog.Nop()})
			if err == nil {
				err = server.Stop() // The cancellation came too late.
			}
			result <- err
		}()
		waitForInitdb(t, dir)
		cancel()
		if err := <-result; err != nil {
			require.ErrorIs(t, err, context.Canceled)
		}

		saveRow(t, mustStart(t, dir).URL())
		require.NoDirExists(t, (&dataDir{path: dir}).staging())
	})

	t.Run("StartsAfterAKillDuringInitdb", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		c := spawnConsole(t, dir)
		waitForInitdb(t, dir)
		c.kill(t)
		saveRow(t, mustStart(t, dir).URL())
	})
}

// waitForInitdb returns once initdb has written PG_VERSION, which makes half a database look like a whole one.
func waitForInitdb(t *testing.T, dir string) {
	t.Helper()
	waitFor(t, func() bool {
		written, _ := filepath.Glob(filepath.Join(dir, "*", "PG_VERSION"))
		return len(written) > 0
	})
}
