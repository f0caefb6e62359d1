package cli

import (
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type keyCommands struct {
	List   listKeys  `cmd:"" help:"List the keys that have not been revoked, with their expiry and last use."`
	Create createKey `cmd:"" help:"Make a key, and print it this once."`
	Revoke revokeKey `cmd:"" help:"Revoke a key, with its logins and commands."`
}

func (keyCommands) Help() string {
	return examples("keys create ci --role operator --expires-in 2160h", "keys create nightly --role upgrader --cluster prod")
}

type listKeys struct{}

func (listKeys) Run(c *Client) error {
	found, err := collect[api.Key](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListKeys(c.Context, &api.ListKeysParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "NAME ROLE CLUSTER EXPIRES USED ID", func(key api.Key) []any {
		var expires, used any = "never", ""
		if key.ExpiresAt != nil {
			expires = *key.ExpiresAt
		}
		if key.LastUsedAt != nil {
			used = *key.LastUsedAt
		}
		return []any{key.Name, key.Role, valueOf(key.ClusterID), expires, used, key.ID}
	})
}

type createKey struct {
	Name      string         `arg:"" help:"What the audit log will call it."`
	Role      api.Role       `required:"" enum:"viewer,operator,admin,upgrader,agent" help:"One of ${enum}."`
	Cluster   *string        `help:"The name or ID of the one cluster that it may see."`
	ExpiresIn *time.Duration `placeholder:"720h" help:"How long it lasts. Default: for good."`
}

func (k createKey) Run(c *Client) error {
	wanted := api.NewKey{Name: k.Name, Role: k.Role}
	if k.Cluster != nil {
		id, err := c.clusterID(*k.Cluster)
		if err != nil {
			return err
		}
		wanted.ClusterID = &id
	}
	if k.ExpiresIn != nil {
		wanted.ExpiresAt = new(time.Now().Add(*k.ExpiresIn))
	}
	key, err := data[api.Key](c.api.CreateKey(c.Context, wanted)) //nolint:bodyclose // The reply's reader closes it.
	if err != nil {
		return err
	}
	c.remark("Made key %s. It is shown this once.", key.ID)
	return c.print(key, "%s\n", valueOf(key.Key))
}

type revokeKey struct {
	ID string `arg:"" name:"id" help:"The key's ID, as the list shows it."`
}

func (r revokeKey) Run(c *Client) error {
	_, err := data[any](c.api.RevokeKey(c.Context, r.ID)) //nolint:bodyclose // The reply's reader closes it.
	return c.done(err, "Revoked %s.", r.ID)
}

type auditCommand struct {
	Cluster *string `help:"Only the events of the cluster with this name or ID."`
	limitFlag
}

func (auditCommand) Help() string { return examples("audit --cluster prod", "audit --limit 0 --json") }

func (a auditCommand) Run(c *Client) error {
	var only *uuid.UUID
	if a.Cluster != nil {
		id, err := c.clusterID(*a.Cluster)
		if err != nil {
			return err
		}
		only = new(uuid.MustParse(id))
	}
	found, err := collect[api.AuditEvent](a.Limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListAuditEvents(c.Context, &api.ListAuditEventsParams{ClusterID: only, Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "WHEN WHO ACTION CLUSTER DETAIL", func(event api.AuditEvent) []any {
		return []any{event.Time, event.Actor, event.Action, valueOf(event.ClusterID), event.Detail}
	})
}
