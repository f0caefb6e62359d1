package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/cloudpilotconsole/cloudpilot-console/migrations"
)

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	unlock, err := lockMigrations(ctx, pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("wait for another replica to migrate: %w", err)
	}
	defer unlock()
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations.Files)
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	defer func() { _ = provider.Close() }()

	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format: %w", err)
	}
	if current > known {
		return fmt.Errorf("the database has format %d, and this console knows formats up to %d: run the newer console that wrote it", current, known)
	}
	if err := migrateJobs(ctx, pool); err != nil {
		return fmt.Errorf("migrate the tables of background jobs: %w", err)
	}
	if err := indexSearch(ctx, pool); err != nil {
		return fmt.Errorf("index the clusters for searches: %w", err)
	}
	return nil
}

// jobsVersion is that of River's tables. Raising it changes the database's format, so it needs a migration beside it.
const jobsVersion = 8

func migrateJobs(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: jobsVersion})
	return err
}

const (
	// migrationLock is any number that nothing else in the database locks.
	migrationLock  = 0x636c6f7564706c74
	lockRetryDelay = 200 * time.Millisecond
	lockTimeout    = 10 * time.Minute
)

// lockMigrations makes replicas that start together take turns. The lock belongs to an open transaction, since behind a
// pooler nothing else stays on one server connection. Whoever waits holds none, or the waiters could fill the pooler.
func lockMigrations(ctx context.Context, config *pgx.ConnConfig) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	// Closing the connection ends the transaction.
	unlock = func() { _ = conn.Close(context.Background()) }
	for {
		var locked bool
		_, err := conn.Exec(ctx, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0")
		if err == nil {
			err = conn.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", migrationLock).Scan(&locked)
		}
		if locked {
			return unlock, nil
		}
		if err == nil {
			_, err = conn.Exec(ctx, "ROLLBACK")
		}
		if err != nil {
			unlock()
			return nil, err
		}
		time.Sleep(lockRetryDelay)
	}
}
