// Package auth says who is asking, and what they may do.
package auth

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Role is what a key is for.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Reviewer Role = "reviewer"
	Editor   Role = "editor"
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
	EditValues        Permission = "change stored values, value sets or overlays"
	Operate           Permission = "change clusters or get their commands"
	UpgradeUnattended Permission = "get the unattended upgrade command"
	Administer        Permission = "manage releases, keys, webhooks and approval rules or read the audit log"
	CheckIn           Permission = "check in as a cluster's agent"
)

var grants = map[Role][]Permission{
	Viewer:   {Read},
	Reviewer: {Read, ReadShell},
	Editor:   {Read, ReadShell, EditValues},
	Operator: {Read, ReadShell, EditValues, Operate, UpgradeUnattended},
	Admin:    {Read, ReadShell, EditValues, Operate, UpgradeUnattended, Administer},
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
	// Selector limits the actor to the clusters that it matches. An actor has this or ClusterID, and an admin neither.
	Selector label.Selector
	// Owner is the person behind the actor: a key's owner, or the email address of a login. It may be "".
	Owner string
	// ClaimedOwner is the address of a login whose provider calls it unverified. It counts only against the actor.
	ClaimedOwner string
	// Subject is what the OIDC provider calls someone who signed in through it.
	Subject string

	// Proposes means that a change is held back for a proposal, whether or not a rule asks for that.
	Proposes bool
	// Approval is set while a proposal is applied. The actor then has the author's names and the approver's rights.
	Approval *Approval
}

// Console is the actor of what the server does by itself, at start.
var Console = Actor{Name: "console", Role: Admin}

// Credential returns the ID that Resume takes: that of the login, or else of the key.
func (a Actor) Credential() uuid.UUID { return cmp.Or(a.Login, a.ID) }

// Can reports whether the actor's role has the permission.
func (a Actor) Can(permission Permission) bool { return slices.Contains(grants[a.Role], permission) }

// Limited reports whether there may be clusters that the actor does not see.
func (a Actor) Limited() bool { return a.ClusterID != nil || !a.Selector.Empty() }

// Sees reports whether a cluster is within the actor's limit. The labels are those that selectors see.
func (a Actor) Sees(clusterID uuid.UUID, labels label.Set) bool {
	return (a.ClusterID == nil || *a.ClusterID == clusterID) && a.Selector.Matches(labels)
}

// Covers reports whether the actor sees every cluster that a selector could ever match.
func (a Actor) Covers(selector label.Selector) bool {
	return a.ClusterID == nil && selector.Implies(a.Selector)
}

// Require refuses an actor whose role lacks the permission.
func (a Actor) Require(permission Permission) error {
	if !a.Can(permission) {
		return refusal.Forbidden.Errorf("The %s role may not %s.", a.Role, permission)
	}
	return nil
}
