package main

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
)

// databaseFlags say where the console's data is.
type databaseFlags struct {
	DatabaseURL string `env:"CONSOLE_DATABASE_URL" name:"database-url" placeholder:"URL" help:"PostgreSQL 15 or later. Default: a private server under the data folder."`
	DataDir     string `env:"CONSOLE_DATA_DIR" placeholder:"DIR" help:"Where the private server keeps its data."`
	PostgresBin string `env:"CONSOLE_POSTGRES_BIN" placeholder:"DIR" help:"The folder with initdb and postgres, if they are not in a usual place."`

	EncryptionKey string `env:"CONSOLE_ENCRYPTION_KEY" placeholder:"KEY,..." help:"32 bytes in base64, to encrypt stored texts, values and secrets. More keys, after commas, are for changing it."`
}

func (d *databaseFlags) findDataDir() (err error) {
	if d.DataDir == "" {
		d.DataDir, err = embedded.DefaultDataDir()
	}
	return err
}

// start returns the database's address, for which it starts the private server if there is no other.
func (d *databaseFlags) start(ctx context.Context, log zerolog.Logger) (address string, stop func(), err error) {
	if d.DatabaseURL != "" {
		return d.DatabaseURL, func() {}, nil
	}
	if err := d.findDataDir(); err != nil {
		return "", nil, err
	}
	private, err := embedded.Start(ctx, embedded.Options{DataDir: d.DataDir, BinDir: d.PostgresBin, Log: log})
	if err != nil {
		return "", nil, err
	}
	return private.URL(), func() {
		if err := private.Stop(); err != nil {
			log.Error().Err(err).Msg("the private database did not stop cleanly")
		}
	}, nil
}

// open makes sure that the keys fit the database, unless they are nil.
func (d *databaseFlags) open(ctx context.Context, log zerolog.Logger, keys *encryption.Keys,
) (database *postgres.DB, closeAll func(), err error) {
	address, stop, err := d.start(ctx, log)
	if err != nil {
		return nil, nil, err
	}
	if database, err = postgres.OpenWithKeys(ctx, address, keys); err != nil {
		stop()
		return nil, nil, err
	}
	return database, func() { database.Close(); stop() }, nil
}

func (d *databaseFlags) startExisting(ctx context.Context) (address string, stop func(), err error) {
	if err := d.useExisting(); err != nil {
		return "", nil, err
	}
	return d.start(ctx, zerolog.Nop())
}

func (d *databaseFlags) openExisting(ctx context.Context, keys *encryption.Keys,
) (database *postgres.DB, closeAll func(), err error) {
	if err := d.useExisting(); err != nil {
		return nil, nil, err
	}
	return d.open(ctx, zerolog.Nop(), keys)
}

// useExisting readies the flags for upkeep. It shares the private server of a console that is running,
// and refuses to make a new, empty one in a folder that was mistyped.
func (d *databaseFlags) useExisting() error {
	if d.DatabaseURL != "" {
		return nil
	}
	if err := d.findDataDir(); err != nil {
		return err
	}
	if !embedded.Exists(d.DataDir) {
		return fmt.Errorf("there is no database in %s; set CONSOLE_DATA_DIR or CONSOLE_DATABASE_URL as the server has it, and run this as the server's user", d.DataDir)
	}
	d.DatabaseURL = embedded.RunningURL(d.DataDir)
	return nil
}
