// Package auth says who is asking, and what they may do.
package auth

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Role is what a key is for.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
	Upgrader Role = "upgrader"
	Agent    Role = "agent"
)

// Permission is something that some roles may do. Its value completes the sentence "A viewer may not ...".
type Permission string

// The permissions.
const (
	Read              Permission = "read clusters and releases"
	ReadShell         Permission = "read stored values, Pre Run, Post Run or what is made from them"
	Operate           Permission = "change clusters or get their commands"
	UpgradeUnattended Permission = "get the unattended upgrade command"
	Administer        Permission = "manage releases, keys and webhooks or read the audit log"
	CheckIn           Permission = "check in as a cluster's agent"
)

var grants = map[Role][]Permission{
	Viewer:   {Read},
	Operator: {Read, ReadShell, Operate, UpgradeUnattended},
	Admin:    {Read, ReadShell, Operate, UpgradeUnattended, Administer},
	Upgrader: {UpgradeUnattended},
	Agent:    {CheckIn},
}

// Actor is whoever made a request.
type Actor struct {
	// ID is that of the actor's key. It is zero for the console itself, and for someone who signed in through OIDC.
	ID uuid.UUID
	// Login is that of a browser's login, or zero.
	Login uuid.UUID
	// Until is when the key or login ends, or nil.
	Until *time.Time
	Name  string
	Role  Role
	// ClusterID, if set, is the only cluster that the actor sees.
	ClusterID *uuid.UUID
}

// Console is the actor of what the server does by itself, at start.
var Console = Actor{Name: "console", Role: Admin}

// Credential returns the ID that Resume takes: that of the login, or else of the key.
func (a Actor) Credential() uuid.UUID { return cmp.Or(a.Login, a.ID) }

// Can reports whether the actor's role has the permission.
func (a Actor) Can(permission Permission) bool { return slices.Contains(grants[a.Role], permission) }

// Sees reports whether the cluster is within the actor's limit.
func (a Actor) Sees(clusterID uuid.UUID) bool { return a.ClusterID == nil || *a.ClusterID == clusterID }

// Require refuses an actor whose role lacks the permission.
func (a Actor) Require(permission Permission) error {
	if !a.Can(permission) {
		return refusal.Forbidden.Errorf("The %s role may not %s.", a.Role, permission)
	}
	return nil
}

// RequireOn is Require for one cluster. Its answer does not depend on whether that cluster exists.
func (a Actor) RequireOn(clusterID uuid.UUID, permission Permission) error {
	if !a.Sees(clusterID) {
		return refusal.Forbidden.Errorf("This key is limited to cluster %s.", a.ClusterID)
	}
	return a.Require(permission)
}

// Record writes the audit event of a change that the actor makes in tx.
func (a Actor) Record(ctx context.Context, tx *db.Queries, action audit.Action, clusterID *uuid.UUID, detail string) error {
	event := audit.Event{Actor: a.Name, Action: action, ClusterID: clusterID, Detail: detail}
	if a.ID != uuid.Nil {
		event.ActorID = &a.ID
	}
	return audit.Record(ctx, tx, event)
}
