package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const maxConfigurationBytes = 4 << 10

// Configuration holds, for each component, the fields that the Terraform provider has posted. They mean nothing to the console.
type Configuration map[component.Name]map[string]json.RawMessage

// Configure merges fields into a component's configuration. With removed, it also forgets that the component is installed,
// since the provider uninstalls with helm itself.
func (s *Store) Configure(ctx context.Context, actor auth.Actor, id uuid.UUID, comp component.Name, fields map[string]json.RawMessage, removed bool) (configured Cluster, err error) {
	if err := actor.Require(auth.Operate); err != nil {
		return Cluster{}, err
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		if configured, err = lock(ctx, tx, actor, id); err != nil {
			return err
		}
		before, errBefore := json.Marshal(configured.Configuration)
		merged := map[string]json.RawMessage{}
		maps.Copy(merged, configured.Configuration[comp])
		maps.Copy(merged, fields)
		configured.Configuration[comp] = merged
		after, errAfter := json.Marshal(configured.Configuration)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return fmt.Errorf("encode a configuration: %w", err)
		}
		if len(after) > maxConfigurationBytes || bytes.Contains(after, []byte(`\u0000`)) {
			return refusal.Invalid.Errorf("A configuration may have %d KiB, and no NUL character.", maxConfigurationBytes>>10)
		}
		detail := comp.Spec().Title
		if _, installed := configured.Installed[comp]; removed && installed {
			configured.forget(comp)
			if err := configured.StoreState(ctx, tx); err != nil {
				return err
			}
			detail += ", which was removed"
		} else if bytes.Equal(before, after) {
			return nil
		}
		if err := tx.ClusterUpdateConfiguration(ctx, db.ClusterUpdateConfigurationParams{ID: id, Configuration: after}); err != nil {
			return fmt.Errorf("store the configuration of cluster %s: %w", id, err)
		}
		return actor.Record(ctx, tx, audit.ConfigurationSave, &id, detail)
	})
	return configured, err
}
