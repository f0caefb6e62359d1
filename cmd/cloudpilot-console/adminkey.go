package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cli"
)

type newAdminKeyCommand struct {
	Name string `default:"recovery" help:"What the audit log will call the key."`
	databaseFlags
}

// Help shows both kinds of database.
func (*newAdminKeyCommand) Help() string {
	return "Run it as the server's user, with the server's database settings. The server may be running.\n\nExamples:\n\n" +
		"  cloudpilot-console new-admin-key --data-dir /var/lib/cloudpilot-console\n" +
		"  CONSOLE_DATABASE_URL=postgres://... cloudpilot-console new-admin-key"
}

// Run needs no key: whoever can reach the database could write one there anyway.
func (c *newAdminKeyCommand) Run(ctx context.Context, session *cli.Session) error {
	database, closeDatabase, err := c.openExisting(ctx, nil)
	if err != nil {
		return err
	}
	defer closeDatabase()
	key, err := auth.NewKeys(database).Create(ctx, auth.Console, auth.NewKey{Name: c.Name, Role: auth.Admin})
	if err != nil {
		return err
	}
	if session.JSON {
		return json.NewEncoder(session.Out).Encode(map[string]string{"id": key.ID.String(), "key": key.Secret})
	}
	_, err = fmt.Fprintln(session.Out, key.Secret)
	return err
}
