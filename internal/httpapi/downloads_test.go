package httpapi_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// consoleWithRunner starts a console whose only runner has this content, and returns the path of its download.
func consoleWithRunner(t *testing.T, database *postgres.DB, content []byte) (c *apptest.Console, path string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "cloudpilot-console_darwin_arm64")
	require.NoError(t, os.WriteFile(file, content, 0o600))
	runners, err := download.OpenRunners(filepath.Dir(file))
	require.NoError(t, err)
	c = apptest.Start(t, apptest.Config{Database: database, Options: func(options *app.Options) { options.Runners = runners }})
	return c, fmt.Sprintf("/installers/runners/%x", sha256.Sum256(content))
}

func TestCommandPinsARunnerThatEveryLaterReplicaServes(t *testing.T) {
	t.Parallel()
	// It does not compress, so it takes several chunks.
	program := make([]byte, 5<<19)
	_, _ = rand.NewChaCha8([32]byte{}).Read(program)
	database := pgtest.Open(t)
	older, path := consoleWithRunner(t, database, program)
	command := get[string](older, "/clusters/"+older.AddCluster("aws", "demo")+"/upgrade/sh")
	newer, _ := consoleWithRunner(t, database, []byte("a later version"))

	bootstrap := newer.As("").Call("GET", "/installers/"+apptest.PinnedDownload(command), nil).Expect(200).Body
	require.Contains(t, bootstrap, "'Darwin arm64') sha256="+filepath.Base(path))
	require.NotContains(t, bootstrap, "Linux")

	request := newRequest(t, newer, "GET", api.BasePath+path, "", "Accept-Encoding", "gzip")
	unzipped, err := gzip.NewReader(strings.NewReader(newer.Do(request).Expect(200).Body))
	require.NoError(t, err)
	served, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	require.True(t, bytes.Equal(program, served))
}

func TestOnlyRunnersThatNoCommandCanNeedArePruned(t *testing.T) {
	t.Parallel()
	database := pgtest.Open(t)
	_, retired := consoleWithRunner(t, database, []byte("the version before"))
	c, current := consoleWithRunner(t, database, []byte("this version"))
	pruneAfter := func(age time.Duration) {
		execute(t, c, "UPDATE runner SET offered_at = now() - make_interval(secs => $1)", age.Seconds())
		require.NoError(t, c.Prune(t.Context()))
		c.Call("GET", current, nil).Expect(200)
	}

	pruneAfter(command.MaxTTL + time.Hour)
	c.Call("GET", retired, nil).Expect(200)

	pruneAfter(2 * command.MaxTTL)
	c.Call("GET", retired, nil).Expect(404, "Get a new command")
}
