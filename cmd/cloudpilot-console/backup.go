package main

import (
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write. It must not exist, and will hold secrets unless the database is encrypted."`
	databaseFlags
}

func (backupCommand) Help() string { return "Examples:\n\n  cloudpilot-console backup console.dump" }

// Run needs no encryption key. One that is set shows that the backup is meant to be encrypted with it.
func (c *backupCommand) Run(ctx context.Context) error {
	keys, err := encryption.ParseKeys(c.EncryptionKey)
	if err != nil {
		return err
	}
	address, stop, err := c.startExisting(ctx)
	if err != nil {
		return err
	}
	defer stop()
	database := backup.Database{URL: address, BinDir: c.PostgresBin}
	if keys.Any() {
		if err := checkEncrypted(ctx, database, keys); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(database.Dump(ctx, file), file.Sync(), file.Close()); err != nil {
		// Half a backup must not pass for one.
		return errors.Join(err, os.Remove(c.File))
	}
	return nil
}

func checkEncrypted(ctx context.Context, database backup.Database, keys encryption.Keys) error {
	state, err := database.Encryption(ctx)
	if err != nil {
		return err
	}
	if keys.First() != encryption.Off && state.HasClearValues() {
		return errors.New("CONSOLE_ENCRYPTION_KEY is set, and the database is not wholly encrypted yet: " +
			"start the server with the key first, or unset it for a backup in clear")
	}
	return state.Check(keys)
}

type restoreCommand struct {
	File string `arg:"" help:"A file that backup wrote."`
	databaseFlags
}

func (restoreCommand) Help() string {
	return "Examples:\n\n  cloudpilot-console restore console.dump --data-dir ./new-data"
}

// Run needs no encryption key. With one, it leaves the database encrypted with that.
func (c *restoreCommand) Run(ctx context.Context) error {
	keys, err := encryption.ParseKeys(c.EncryptionKey)
	if err != nil {
		return err
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	address, stop, err := c.start(ctx, zerolog.Nop())
	if err != nil {
		return err
	}
	defer stop()
	database := backup.Database{URL: address, BinDir: c.PostgresBin}
	if keys.Any() {
		return database.RestoreWithKeys(ctx, file, keys)
	}
	return database.Restore(ctx, file)
}
