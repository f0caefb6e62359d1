package backup

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Encryption says which keys the database's values are under. It neither migrates nor needs a key.
func (d Database) Encryption(ctx context.Context) (postgres.Encryption, error) {
	conn, err := d.connect(ctx)
	if err != nil {
		return postgres.Encryption{}, err
	}
	defer func() { _ = conn.Close(ctx) }()
	return postgres.ReadEncryption(ctx, conn)
}

// RestoreWithKeys is Restore that leaves every value under the first key. It restores nothing unless the keys open the
// backup.
func (d Database) RestoreWithKeys(ctx context.Context, from io.Reader, keys encryption.Keys) error {
	// The dump may come from a pipe, so what is read of it here is kept for the restore.
	var start bytes.Buffer
	state, err := d.encryptionOfDump(ctx, io.TeeReader(from, &start))
	if err != nil {
		return err
	}
	if err := state.Check(keys); err != nil {
		return fmt.Errorf("nothing was restored, since in this backup %w", err)
	}
	if err := d.Restore(ctx, io.MultiReader(&start, from)); err != nil {
		return err
	}
	database, err := postgres.OpenWithKeys(ctx, d.URL, &keys)
	if err == nil {
		defer database.Close()
		_, err = database.UseFirstKey(ctx, func(string, int) {})
	}
	if err != nil {
		return fmt.Errorf("the backup is restored, and the server's start has to finish encrypting it: %w", err)
	}
	return nil
}

// asScript makes pg_restore print SQL, and touch no database.
const asScript = "--file=-"

// encryptionRow matches the table's one row in that SQL.
var encryptionRow = regexp.MustCompile(`(?m)^t\t(\w+)\t\{([\w,]*)\}\t`)

func (d Database) encryptionOfDump(ctx context.Context, from io.Reader) (postgres.Encryption, error) {
	major, _, err := d.inspect(ctx)
	if err != nil {
		return postgres.Encryption{}, err
	}
	var script strings.Builder
	if err := d.run(ctx, major, from, &script, "pg_restore", asScript, "--data-only", "--table=encryption"); err != nil {
		return postgres.Encryption{}, err
	}
	found := encryptionRow.FindStringSubmatch(script.String())
	if found == nil {
		return postgres.Encryption{Key: encryption.Off}, nil // It is from before there was encryption.
	}
	earlier := strings.Fields(strings.ReplaceAll(found[2], ",", " "))
	return postgres.EncryptionOf(db.Encryption{KeyID: found[1], EarlierKeyIds: earlier}), nil
}
