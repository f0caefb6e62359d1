package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cli"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

type rotateCommand struct {
	RevokeOld bool `help:"End every command and run that an older key signed, as after a leak."`
	databaseFlags
}

func (rotateCommand) Help() string { return "Examples:\n\n  cloudpilot-console rotate-signing-key" }

func (c *rotateCommand) Run(ctx context.Context, session *cli.Session) error {
	if err := c.useExisting(); err != nil {
		return err
	}
	database, closeDatabase, err := c.open(ctx, zerolog.Nop())
	if err != nil {
		return err
	}
	defer closeDatabase()
	if err := run.RotateSigningKey(ctx, database, c.RevokeOld); err != nil {
		return err
	}
	_, err = fmt.Fprintln(session.Err, "Every replica now signs with the new key.")
	return err
}

type backupCommand struct {
	File string `arg:"" help:"The file to write. It must not exist, and will hold secrets."`
	databaseFlags
}

func (backupCommand) Help() string { return "Examples:\n\n  cloudpilot-console backup console.dump" }

func (c *backupCommand) Run(ctx context.Context) error {
	if err := c.useExisting(); err != nil {
		return err
	}
	address, stop, err := c.start(ctx, zerolog.Nop())
	if err != nil {
		return err
	}
	defer stop()
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(backup.Database{URL: address, BinDir: c.PostgresBin}.Dump(ctx, file), file.Sync(), file.Close()); err != nil {
		// Half a backup must not pass for one.
		return errors.Join(err, os.Remove(c.File))
	}
	return nil
}

type restoreCommand struct {
	File string `arg:"" help:"A file that backup wrote."`
	databaseFlags
}

func (restoreCommand) Help() string {
	return "Examples:\n\n  cloudpilot-console restore console.dump --data-dir ./new-data"
}

func (c *restoreCommand) Run(ctx context.Context) error {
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
	return backup.Database{URL: address, BinDir: c.PostgresBin}.Restore(ctx, file)
}
