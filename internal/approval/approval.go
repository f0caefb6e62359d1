// Package approval keeps approval rules, and the proposals that wait for a second person.
//
// A proposal stores what a change came to, and not the request for it. Approving applies just that, through the same
// checks as any other change, with the approver's rights, and within the selectors of both people.
package approval

import (
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Service keeps rules and proposals.
type Service struct {
	DB       *postgres.DB
	Keys     *auth.Keys
	Sets     *valueset.Store
	Settings *settings.Store
	Changes  *changeset.Service
	Rollouts *rollout.Service
}

// Status is how a proposal stands.
type Status string

// The statuses. The last two are final.
const (
	Open     Status = "open"
	Approved Status = "approved"
	Rejected Status = "rejected"
)

// Statuses lists them all.
var Statuses = []Status{Open, Approved, Rejected}

// Proposal is a change that was checked and kept, and not applied.
type Proposal struct {
	// ID is 0 for a draft.
	ID     int64
	Status Status
	// Title names what it changes, and quotes no text.
	Title string
	// Author is the Signature of who opened it.
	Author    string
	Comment   string
	CreatedAt time.Time
	// Clusters are those that it reaches, the protected ones first. Rules names those that protected any of them.
	Clusters []protect.Cluster
	Rules    []string
	// Sets names the value sets that it changes.
	Sets []string
	// Decision is nil while it is open.
	Decision *Decision

	// Review is empty in a list, and has no diff, finding or value for an actor who may not read those.
	Review
	// Stale says why an open proposal can no longer be approved, or is "". A list leaves it out.
	Stale string

	author author
	effect effect
	// valuesOnly means that an editor may make the change.
	valuesOnly bool
	// selectors are those of its sets, before and after, and of its stages. Only a draft has them.
	selectors []label.Selector
	// relabelled are the clusters whose labels it changes, as they are now. Only a draft has them.
	relabelled []cluster.Cluster
	// outgrown means that it is stale only for having come to reach another protected cluster.
	outgrown bool
}

// author is who opened a proposal, as the change will name them.
type author struct {
	name, owner string
	key         uuid.UUID
	identities  []string
}

// Decision is how a proposal ended.
type Decision struct {
	By, Comment string
	At          time.Time
}

// Review is what the approver is shown.
type Review struct {
	Changes []Change `json:"changes"`
	// Report is what the check found when the proposal was opened.
	Report preview.Report `json:"report"`
	// Forced means that it is to be stored in spite of errors about values.
	Forced bool `json:"forced,omitempty"`
}

// Subject is the kind of thing that a Change is about.
type Subject string

// The subjects.
const (
	OfCluster  Subject = "cluster"
	OfValueSet Subject = "value-set"
	OfRollout  Subject = "rollout"
)

// Action is what becomes of a subject.
type Action string

// The actions.
const (
	Add     Action = "add"
	Edit    Action = "change"
	Restore Action = "restore"
	Delete  Action = "delete"
	Unbind  Action = "unbind"
	Start   Action = "start"
)

// Change is what a proposal does to one cluster, value set or rollout.
type Change struct {
	Subject   Subject   `json:"subject"`
	Action    Action    `json:"action"`
	Name      string    `json:"name"`
	ClusterID uuid.UUID `json:"clusterID,omitzero"`
	// Note says what the diffs do not show.
	Note  string            `json:"note,omitempty"`
	Diffs []settings.Change `json:"diffs,omitempty"`
}
