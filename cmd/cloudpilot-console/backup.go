package main

import (
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
)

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
