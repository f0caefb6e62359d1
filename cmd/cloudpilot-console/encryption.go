package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cli"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
)

// useFirstKey brings the database under the server's first key, before any request is served.
func useFirstKey(ctx context.Context, database *postgres.DB, log zerolog.Logger) error {
	state, err := database.UseFirstKey(ctx, func(column string, rows int) {
		log.Info().Str("column", column).Int("rows", rows).Msg("changed the encryption of stored values")
	})
	if err == nil && database.Keys().Any() {
		log.Info().Stringer("keys", database.Keys()).Msg(describeEncryption(state))
	}
	return err
}

func describeEncryption(state postgres.Encryption) string {
	switch {
	case len(state.Earlier) > 0:
		return fmt.Sprintf("The change to key %s has not finished. Keep every key until a server's start finishes it.",
			state.Key)
	case state.Key == encryption.Off:
		return "The database is not encrypted, and needs no key."
	}
	return fmt.Sprintf("The database is encrypted with key %s, and needs no other.", state.Key)
}

type encryptionCommand struct{ databaseFlags }

func (encryptionCommand) Help() string {
	return "It changes nothing. If CONSOLE_ENCRYPTION_KEY is set, it fails unless that opens the database.\n\n" +
		"Examples:\n\n  cloudpilot-console encryption"
}

func (c *encryptionCommand) Run(ctx context.Context, session *cli.Session) error {
	keys, err := encryption.ParseKeys(c.EncryptionKey)
	if err != nil {
		return err
	}
	address, stop, err := c.startExisting(ctx)
	if err != nil {
		return err
	}
	defer stop()
	state, err := backup.Database{URL: address}.Encryption(ctx)
	if err != nil {
		return err
	}
	if session.JSON {
		earlier := append([]encryption.KeyID{}, state.Earlier...)
		err = json.NewEncoder(session.Out).Encode(map[string]any{"key": state.Key, "earlierKeys": earlier})
	} else {
		_, err = fmt.Fprintln(session.Out, describeEncryption(state))
	}
	if err != nil || !keys.Any() {
		return err
	}
	return state.Check(keys)
}
