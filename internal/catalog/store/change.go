package store

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Change is all that may change in a published release. What is nil stays as it is.
type Change struct {
	Channel   *catalog.Channel
	Withdrawn *bool
}

// Change promotes or withdraws a release, or undoes either. Asking for what is already so writes nothing.
func (s *Releases) Change(ctx context.Context, actor auth.Actor, version string, change Change) (*catalog.Release, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	release, err := s.Get(ctx, actor, version)
	switch {
	case err != nil:
		return nil, err
	case change == Change{}:
		return nil, refusal.Invalid.Errorf("Give the release a channel, or say whether it is withdrawn.")
	case change.Channel != nil && !change.Channel.Valid():
		return nil, errBadChannel
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		if change.Channel != nil {
			if err := setChannel(ctx, tx, actor, release.Version, *change.Channel); err != nil {
				return err
			}
		}
		if change.Withdrawn != nil {
			return setWithdrawn(ctx, tx, actor, release.Version, *change.Withdrawn)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("change release %s: %w", release.Version, err)
	}
	return s.Get(ctx, actor, version)
}

func setChannel(ctx context.Context, tx *db.Queries, actor auth.Actor, version string, channel catalog.Channel) error {
	changed, err := tx.ReleaseUpdateChannel(ctx, db.ReleaseUpdateChannelParams{
		Semver: catalog.BareVersion(version), Channel: string(channel),
	})
	if err != nil || changed == 0 {
		return err
	}
	return actor.Record(ctx, tx, audit.ReleasePromote, nil, fmt.Sprintf("%s (%s)", version, channel))
}

func setWithdrawn(ctx context.Context, tx *db.Queries, actor auth.Actor, version string, withdrawn bool) error {
	changed, err := tx.ReleaseUpdateWithdrawn(ctx, db.ReleaseUpdateWithdrawnParams{
		Semver: catalog.BareVersion(version), Withdrawn: withdrawn,
	})
	if err != nil || changed == 0 {
		return err
	}
	action := audit.ReleaseReinstate
	if withdrawn {
		action = audit.ReleaseWithdraw
	}
	return actor.Record(ctx, tx, action, nil, version)
}
