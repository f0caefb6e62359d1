package run

import (
	"context"
	"fmt"
	"time"
)

// runRetention is how long a run's steps are kept. The audit log keeps that it happened.
const runRetention = 90 * 24 * time.Hour

// Prune deletes old runs, and the signing keys whose last token has expired.
func (s *Service) Prune(ctx context.Context) error {
	if _, err := s.db.RunDeleteOld(ctx, time.Now().Add(-runRetention)); err != nil {
		return fmt.Errorf("prune runs: %w", err)
	}
	if _, err := s.db.SigningKeyDeleteReplaced(ctx, time.Now().Add(-MaxTTL)); err != nil {
		return fmt.Errorf("prune signing keys: %w", err)
	}
	return nil
}
