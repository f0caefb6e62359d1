// Package download keeps what commands download: bootstraps, runners and shell installers. Each is named by its
// SHA-256 and lives in the database, so a command works against any replica and outlives an upgrade of the console.
package download

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shellinstaller"
)

const (
	retryDelay = time.Second
	// renewalSlack covers the time between two renewals by a replica, and a Pre Run that takes long.
	renewalSlack = 24 * time.Hour
)

// Store keeps downloads.
type Store struct {
	db      *postgres.DB
	runners []Runner
	// ready is closed once this version's downloads are stored. bootstraps, which names each kind's, is then set.
	ready      chan struct{}
	bootstraps map[plan.Kind]string
}

// NewStore returns at once, and stores this version's downloads in the background, since compressing a runner takes
// seconds. It keeps trying until ctx ends.
func NewStore(ctx context.Context, database *postgres.DB, runners []Runner, log zerolog.Logger) *Store {
	s := &Store{db: database, runners: runners, ready: make(chan struct{}), bootstraps: map[plan.Kind]string{}}
	go func() {
		for {
			err := s.storeAll(ctx)
			if err == nil {
				close(s.ready)
			}
			if err == nil || ctx.Err() != nil {
				return
			}
			log.Warn().Err(err).Msg("the runners could not be stored yet, so commands have to wait")
			time.Sleep(retryDelay)
		}
	}()
	return s
}

func (s *Store) storeAll(ctx context.Context) error {
	pinned, err := s.offerRunners(ctx)
	if err != nil {
		return err
	}
	for _, installer := range shellinstaller.All {
		if _, err := s.storeScript(ctx, installer.Content); err != nil {
			return err
		}
	}
	for _, kind := range append(slices.Clip(plan.RunKinds), plan.Connect, plan.Exchange) {
		text, err := script.Bootstrap{Kind: kind, Runners: pinned}.Render()
		if err != nil {
			return err
		}
		if s.bootstraps[kind], err = s.storeScript(ctx, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) storeScript(ctx context.Context, content []byte) (string, error) {
	name := fmt.Sprintf("%x", sha256.Sum256(content))
	if err := s.db.InstallerInsert(ctx, db.InstallerInsertParams{SHA256: name, Content: content}); err != nil {
		return "", fmt.Errorf("store an installer: %w", err)
	}
	return name, nil
}

// Wait returns once this version's downloads are stored.
func (s *Store) Wait(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
		return refusal.Busy.Errorf("The console is still storing its runners. Try again shortly; its log has the cause if this lasts.")
	}
}

// Bootstrap returns the SHA-256 of a kind's bootstrap, once all that it pins can be downloaded.
func (s *Store) Bootstrap(ctx context.Context, kind plan.Kind) (string, error) {
	if err := s.Wait(ctx); err != nil {
		return "", err
	}
	return s.bootstraps[kind], nil
}

// Script returns a bootstrap or a shell installer that this or an earlier version of the console has handed out.
// They are small, and are kept for ever.
func (s *Store) Script(ctx context.Context, name string) ([]byte, error) {
	content, err := s.db.InstallerGet(ctx, protocol.OneLine(name))
	if postgres.NoRow(err) {
		return nil, refusal.NotFound.Errorf("This console has no such installer. Get a new command.")
	} else if err != nil {
		return nil, fmt.Errorf("read an installer: %w", err)
	}
	return content, nil
}

// Prune renews this replica's runners, and deletes those that no replica has offered for longer than a command lasts.
func (s *Store) Prune(ctx context.Context, commandTTL time.Duration) error {
	if err := s.Wait(ctx); err != nil {
		return err
	}
	if _, err := s.offerRunners(ctx); err != nil {
		return err
	}
	if err := s.db.RunnerDeleteOld(ctx, (commandTTL + renewalSlack).Seconds()); err != nil {
		return fmt.Errorf("prune runners: %w", err)
	}
	return nil
}
