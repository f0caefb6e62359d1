package cli

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type keyCommands struct {
	List   listKeys  `cmd:"" help:"List the keys that have not been revoked, with their expiry and last use."`
	Create createKey `cmd:"" help:"Make a key, and print it this once."`
	Revoke revokeKey `cmd:"" help:"Revoke a key, with its logins and commands."`
}

func (keyCommands) Help() string {
	return examples("keys create ci --role reviewer --expires-in 2160h",
		"keys create ada --role editor --selector team=a --owner ada@example.com",
		"keys create nightly --role upgrader --cluster prod")
}

type listKeys struct{}

func (listKeys) Run(c *Client) error {
	found, err := collect[api.Key](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListKeys(c.Context, &api.ListKeysParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "NAME ROLE CLUSTER EXPIRES USED SELECTOR OWNER ID", func(key api.Key) []any {
		var expires, used any = "never", ""
		if key.ExpiresAt != nil {
			expires = *key.ExpiresAt
		}
		if key.LastUsedAt != nil {
			used = *key.LastUsedAt
		}
		return []any{
			key.Name, key.Role, valueOf(key.ClusterID), expires, used, valueOf(key.Selector), valueOf(key.Owner), key.ID,
		}
	})
}

type createKey struct {
	Name      string         `arg:"" help:"What the audit log will call it."`
	Role      api.Role       `required:"" enum:"viewer,reviewer,editor,operator,admin,upgrader,agent" help:"One of ${enum}."`
	Cluster   *string        `help:"The name or ID of the one cluster that it may see."`
	Selector  *string        `help:"Limit it to the clusters that match, such as team=a."`
	Owner     *string        `help:"The person it belongs to, best by the email address that they sign in with."`
	ExpiresIn *time.Duration `placeholder:"720h" help:"How long it lasts. Default: for good."`
}

// Validate keeps a shell variable that was not set from making a key with no limit.
func (k createKey) Validate() error {
	if k.Selector != nil && strings.TrimSpace(*k.Selector) == "" {
		return errors.New("the selector is empty; leave it out for a key that sees every cluster")
	}
	return nil
}

func (k createKey) Run(c *Client) error {
	wanted := api.NewKey{Name: k.Name, Role: k.Role, Selector: k.Selector, Owner: k.Owner}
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
