package runner

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

const checkInTimeout = 30 * time.Second

// AgentConsole is a client of the agent's routes. It reaches the console as a run does.
type AgentConsole struct{ console *console }

// NewAgentConsole takes the proxy and the authorities from the variables.
func NewAgentConsole(url, key string, variables map[string]string) (*AgentConsole, error) {
	c := &console{url: url, token: key}
	return &AgentConsole{c}, c.connect(Config{Variables: variables})
}

// CheckIn makes one attempt.
func (c *AgentConsole) CheckIn(ctx context.Context, report protocol.CheckIn) (reply protocol.CheckedIn, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkInTimeout)
	defer cancel()
	err = c.console.tell(ctx, protocol.CheckInPath, report, &reply)
	return reply, err
}

// SendNodes makes one attempt.
func (c *AgentConsole) SendNodes(ctx context.Context, nodes protocol.AgentNodes) error {
	return c.console.tell(ctx, protocol.AgentNodesPath, nodes, nil)
}

// RefusesKey reports whether the console does not know a key, or does not let it check in.
func RefusesKey(err error) bool {
	refused, ok := errors.AsType[refusedError](err)
	return ok && (refused.status == http.StatusUnauthorized || refused.status == http.StatusForbidden)
}
