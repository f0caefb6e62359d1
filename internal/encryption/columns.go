package encryption

import (
	"fmt"
	"slices"
)

// Form is how a column holds a sealed value. In each, nothing that a user writes can be taken for one.
type Form int

const (
	// Text is a text column, which holds the envelope. Clear text that starts like one is escaped.
	Text Form = iota
	// Bytes is the same for a bytea column.
	Bytes
	// JSON is a jsonb column of objects or arrays, which holds the envelope as a JSON string.
	JSON
	// Fields is a jsonb column of objects, in which some strings each become {"sealed": envelope}. SQL can read the
	// rest, and a console that knows no encryption fails on the row rather than use it.
	Fields
)

// Column is a column whose values are sealed.
type Column struct {
	Table, Name string
	Form        Form
	// Fields names the strings that are sealed, if Form is Fields.
	Fields []string
	// PrimaryKey names the columns of the table's primary key.
	PrimaryKey []string
	// BoundTo names the columns that identify a row in its place, where the primary key is not known before the insert.
	BoundTo []string
}

var (
	byID  = []string{"id"}
	texts = []string{"preRunCommand", "postRunCommand", "naValues", "waValues"}
	bySet = []string{"name", "revision"}
)

// The sealed columns. What was installed, a run's request and its plan hold digests of texts, against which a guess
// at a short secret could be tested. Findings, comments and a run's messages may quote values.
var (
	ClusterSettings  = &Column{Table: "cluster", Name: "settings", Form: Fields, Fields: texts, PrimaryKey: byID}
	ClusterInstalled = &Column{Table: "cluster", Name: "installed", Form: JSON, PrimaryKey: byID}
	ClusterStates    = &Column{Table: "cluster", Name: "states", Form: JSON, PrimaryKey: byID}
	RevisionSettings = &Column{
		Table: "cluster_revision", Name: "settings", Form: Fields, Fields: texts,
		PrimaryKey: []string{"cluster_id", "revision"},
	}
	SetNAValues = &Column{Table: "value_set_revision", Name: "na_values", PrimaryKey: byID, BoundTo: bySet}
	SetWAValues = &Column{Table: "value_set_revision", Name: "wa_values", PrimaryKey: byID, BoundTo: bySet}
	RunRequest  = &Column{
		Table: "run", Name: "request", Form: JSON, PrimaryKey: byID, BoundTo: []string{"cluster_id", "kind", "revision"},
	}
	RunPlan         = &Column{Table: "run", Name: "plan", Form: JSON, PrimaryKey: byID}
	RunSteps        = &Column{Table: "run", Name: "steps", Form: JSON, PrimaryKey: byID}
	RolloutFinding  = &Column{Table: "rollout_cluster", Name: "finding", PrimaryKey: []string{"rollout_id", "cluster_id"}}
	ProposalContent = &Column{Table: "proposal", Name: "content", Form: Bytes, PrimaryKey: byID}
	ProposalComment = &Column{Table: "proposal", Name: "comment", PrimaryKey: byID}
	DecisionComment = &Column{Table: "proposal", Name: "decision_comment", PrimaryKey: byID}
	SigningSecret   = &Column{Table: "signing_key", Name: "secret", Form: Bytes, PrimaryKey: byID}
	WebhookURL      = &Column{Table: "webhook", Name: "url", PrimaryKey: byID}
	WebhookSecret   = &Column{Table: "webhook", Name: "secret", PrimaryKey: byID}
)

// Columns is the one list from which values are encrypted, moved to another key, and guarded in the database.
var Columns = []*Column{
	SigningSecret, WebhookURL, WebhookSecret, ClusterSettings, ClusterInstalled, ClusterStates, RevisionSettings,
	SetNAValues, SetWAValues, RunRequest, RunPlan, RunSteps, RolloutFinding,
	ProposalContent, ProposalComment, DecisionComment,
}

func (c *Column) String() string { return c.Table + "." + c.Name }

// Identity names the columns whose values Of takes.
func (c *Column) Identity() []string {
	if c.BoundTo != nil {
		return c.BoundTo
	}
	return c.PrimaryKey
}

// Cell is a column of one row. A sealed value opens only in the cell that it was sealed for.
type Cell struct {
	column   *Column
	identity []any
}

// Of returns the cell of the row whose Identity has these values.
func (c *Column) Of(identity ...any) Cell { return Cell{c, identity} }

func (c Cell) String() string { return fmt.Sprintf("%s of row %v", c.column, c.identity) }

func (c Cell) field(name string) Cell {
	return Cell{c.column, append(slices.Clone(c.identity), name)}
}

// additionalData is part of the stored format. No part can hold a NUL, since Postgres stores none in a text.
func (c Cell) additionalData() []byte {
	data := append(make([]byte, 0, 96), c.column.String()...)
	for _, part := range c.identity {
		data = fmt.Append(append(data, 0), part)
	}
	return data
}
