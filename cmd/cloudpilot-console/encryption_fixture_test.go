package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
)

var (
	oldKey = base64.StdEncoding.EncodeToString([]byte("the old key, which has 32 bytes."))
	newKey = base64.StdEncoding.EncodeToString([]byte("the new key, which has 32 bytes."))
)

func keyVariable(keys ...string) string { return "CONSOLE_ENCRYPTION_KEY=" + strings.Join(keys, ",") }

func openWithKeys(t *testing.T, address string, list ...string) *postgres.DB {
	t.Helper()
	keys, err := encryption.ParseKeys(strings.Join(list, ","))
	require.NoError(t, err)
	database, err := postgres.OpenWithKeys(t.Context(), address, &keys)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	return database
}

// replicaWithKeys starts a console in this process, as serve would with these keys.
func replicaWithKeys(t *testing.T, address string, keys ...string) *apptest.Console {
	t.Helper()
	database := openWithKeys(t, address, keys...)
	_, err := database.UseFirstKey(t.Context(), func(string, int) {})
	require.NoError(t, err)
	return apptest.Start(t, apptest.Config{Database: database, Options: func(options *app.Options) {
		options.PublicURL = "https://console.example"
	}})
}

func column[T any](t *testing.T, database *postgres.DB, statement string) []T {
	t.Helper()
	rows, _ := database.Pool.Query(t.Context(), statement)
	found, err := pgx.CollectRows(rows, pgx.RowTo[T])
	require.NoError(t, err)
	return found
}

// sealedColumns returns the stored values of each sealed column, as one text.
func sealedColumns(t *testing.T, database *postgres.DB) map[string]string {
	t.Helper()
	stored := map[string]string{}
	for _, each := range encryption.Columns {
		statement := fmt.Sprintf("SELECT coalesce(%s::text, '') FROM %s ORDER BY %s",
			each.Name, each.Table, strings.Join(each.PrimaryKey, ", "))
		stored[each.String()] = strings.Join(column[string](t, database, statement), "\n")
	}
	return stored
}

// runPostgresProgram returns what pg_dump or pg_restore prints, without the lines that differ each time.
func runPostgresProgram(t *testing.T, database *postgres.DB, name string, arguments ...string) string {
	t.Helper()
	major := column[int](t, database, "SELECT current_setting('server_version_num')::int / 10000")[0]
	program, err := embedded.Program(t.Context(), "", major, name)
	require.NoError(t, err)
	printed, err := exec.CommandContext(t.Context(), program, arguments...).Output()
	require.NoError(t, err)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(string(printed), "")
}

// shows reports whether a dump has a secret in clear, in hex, in base64 at any offset, or as a digest.
func shows(dump, secret string) bool {
	forms := []string{secret, hex.EncodeToString([]byte(secret)), fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))}
	for offset := range 3 {
		rest := secret[offset:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	for _, form := range forms {
		if strings.Contains(dump, form) {
			return true
		}
	}
	return false
}
