package download

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const chunkBytes = 1 << 20

// offerRunners makes sure that the database has this replica's runners, and returns the SHA-256 of each.
func (s *Store) offerRunners(ctx context.Context) (map[script.Platform]string, error) {
	pinned := map[script.Platform]string{}
	for _, runner := range s.runners {
		name, err := runner.sha256()
		if err == nil {
			err = s.offer(ctx, runner, name)
		}
		if err != nil {
			return nil, fmt.Errorf("store the runner for %s: %w", runner.Platform, err)
		}
		pinned[runner.Platform] = name
	}
	return pinned, nil
}

// offer renews a runner or else stores it, whole or not at all.
func (s *Store) offer(ctx context.Context, runner Runner, name string) error {
	if renewed, err := s.db.RunnerRenew(ctx, name); err != nil || renewed > 0 {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		if inserted, err := tx.RunnerInsert(ctx, name); err != nil || inserted == 0 {
			return err
		}
		chunks := bufio.NewWriterSize(&chunkWriter{ctx: ctx, tx: tx, name: name}, chunkBytes)
		// Commands wait for this, and a higher level takes three times as long to save a tenth.
		compressed, _ := gzip.NewWriterLevel(chunks, gzip.BestSpeed) // The level is valid.
		if _, err := io.Copy(compressed, runner.read()); err != nil {
			return err
		}
		return cmp.Or(compressed.Close(), chunks.Flush())
	})
}

// chunkWriter stores each write as the next chunk of a runner.
type chunkWriter struct {
	ctx     context.Context
	tx      *db.Queries
	name    string
	written int32
}

func (w *chunkWriter) Write(content []byte) (int, error) {
	if err := w.tx.RunnerChunkInsert(w.ctx, db.RunnerChunkInsertParams{SHA256: w.name, Number: w.written, Content: content}); err != nil {
		return 0, err
	}
	w.written++
	return len(content), nil
}

// Compressed is a stored runner, as gzip.
type Compressed struct {
	Size int64
	db   *postgres.DB
	name string
}

// Runner finds a runner that a command may still need.
func (s *Store) Runner(ctx context.Context, name string) (Compressed, error) {
	size, err := s.db.RunnerChunkSize(ctx, protocol.OneLine(name))
	if err != nil {
		return Compressed{}, fmt.Errorf("look up a runner: %w", err)
	}
	if size == 0 {
		return Compressed{}, refusal.NotFound.Errorf("This console has no such runner. Get a new command.")
	}
	return Compressed{Size: size, db: s.db, name: name}, nil
}

// Send writes the runner a chunk at a time, so that a slow client holds no database connection.
func (c Compressed) Send(ctx context.Context, to io.Writer) error {
	for number, sent := int32(0), int64(0); sent < c.Size; number++ {
		content, err := c.db.RunnerChunkGet(ctx, db.RunnerChunkGetParams{SHA256: c.name, Number: number})
		if err != nil {
			return fmt.Errorf("read chunk %d of runner %s: %w", number, c.name, err)
		}
		if _, err := to.Write(content); err != nil {
			return err
		}
		sent += int64(len(content))
	}
	return nil
}
