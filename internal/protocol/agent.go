package protocol

import (
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// The agent's routes, below /api/v1. Both take its API key. The second takes AgentNodes.
const (
	CheckInPath    = "/agent/check-in"
	AgentNodesPath = "/agent/nodes"
)

// The bounds of an agent's interval.
const (
	MinInterval = time.Second
	MaxInterval = 24 * time.Hour
)

// The bounds of an agent's backoff: so many intervals, and so long.
const (
	BackoffIntervals = 10
	MaxBackoff       = 5 * time.Minute
)

// LongestBackoff is the longest that an agent waits between attempts while the console is away, jitter included.
// After an outage, the console waits that long before it counts missed reports.
func LongestBackoff(interval time.Duration) time.Duration {
	return max(interval, min(BackoffIntervals*interval, MaxBackoff))
}

// CheckIn is what an agent sends at each interval. The first has no Look, since it takes a Watch to make one.
// One with no Look, no Problem and no Busy only asks for that, and does not count as a report.
type CheckIn struct {
	Version int `json:"version"`
	// Build is the version of the agent's program.
	Build           string  `json:"build"`
	IntervalSeconds float64 `json:"intervalSeconds"`
	// CanApply means that it has the rights to change the releases.
	CanApply bool `json:"canApply,omitempty"`
	// AllowMismatch is CLOUDPILOT_ALLOW_MISMATCH of its own environment.
	AllowMismatch bool `json:"allowMismatch,omitempty"`
	// Busy means that it is in a run, and takes no work.
	Busy bool `json:"busy,omitempty"`

	Look *Look `json:"look,omitempty"`
	// Problem says why it could not look.
	Problem string `json:"problem,omitempty"`
}

// Watch says what an agent is to look at.
type Watch struct {
	// Ticket goes back with the look. It tells the console what was watched, and since when.
	Ticket     string                     `json:"ticket"`
	Components map[component.Name]Watched `json:"components"`
	// Variables names those that the stored values refer to.
	Variables []string `json:"variables,omitempty"`
}

// Look is what an agent saw after it got a Watch.
type Look struct {
	Ticket string `json:"ticket"`
	// Facts has the UID, the cloud, and each component's history and state. Found is nil if it did not search.
	Facts plan.Facts `json:"facts"`
	// Variables names those of the Watch's that the agent can fill.
	Variables []string `json:"variables,omitempty"`
}

// AgentNodes is what an agent sends when it is asked for the nodes.
type AgentNodes struct {
	Nodes
	// AllowMismatch is as in CheckIn.
	AllowMismatch bool `json:"allowMismatch,omitempty"`
}

// CheckedIn answers a CheckIn.
type CheckedIn struct {
	Watch Watch `json:"watch"`
	// Again asks for a look now, and not at the next interval: there was none, or it was out of date.
	Again bool `json:"again,omitempty"`
	// WantsNodes asks for the cluster's nodes.
	WantsNodes bool `json:"wantsNodes,omitempty"`
	// Messages say what the agent waits for. They are repeated for as long as they hold.
	Messages plan.Messages `json:"messages,omitempty"`
	Work     *Work         `json:"work,omitempty"`
}

// Work is a run for the agent to start at once. The console refuses its start if another run has started since.
type Work struct {
	Kind  plan.Kind `json:"kind"`
	Token string    `json:"token"`
	// Variables are what a command would export for the run: pins, inputs and Helm values.
	Variables Variables `json:"variables"`
	// References are what Pre Run gives to the ${env:NAME} of stored values. They fill those, and configure nothing.
	References Variables `json:"references,omitempty"`
}
