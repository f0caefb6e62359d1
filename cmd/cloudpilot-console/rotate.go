package main

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cli"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
)

type rotateCommand struct {
	RevokeOld bool `help:"End every command and run that an older key signed, as after a leak."`
	databaseFlags
}

func (rotateCommand) Help() string { return "Examples:\n\n  cloudpilot-console rotate-signing-key" }

func (c *rotateCommand) Run(ctx context.Context, session *cli.Session) error {
	keys, err := encryption.ParseKeys(c.EncryptionKey)
	if err != nil {
		return err
	}
	database, closeDatabase, err := c.openExisting(ctx, new(keys.OrOff()))
	if err != nil {
		return err
	}
	defer closeDatabase()
	if err := command.RotateSigningKey(ctx, database, c.RevokeOld); err != nil {
		return err
	}
	_, err = fmt.Fprintln(session.Err, "Every replica now signs with the new key.")
	return err
}
