package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/agent"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// Agent is the verb that runs in a cluster.
type Agent struct {
	Interval time.Duration `default:"30s" help:"How often to report. A second at least."`
	Probes   string        `placeholder:"HOST:PORT" help:"Answer /healthz and /readyz there. Default: open no port."`
}

// Help is called by the flag parser.
func (Agent) Help() string {
	return "It reads CONSOLE_URL, CONSOLE_API_KEY, KUBECONFIG or its ServiceAccount, and CLOUDPILOT_TIMEOUT. " +
		"The key has the role agent. A cluster's Commands page has the lines that install it with its chart.\n\n" +
		examples("agent --interval 1m")
}

// Validate is called by the flag parser.
func (a Agent) Validate() error {
	if a.Interval < protocol.MinInterval || a.Interval > protocol.MaxInterval {
		return errors.New("--interval must be from 1s to 24h")
	}
	return nil
}

// Run goes on until a signal stops it.
func (a Agent) Run(c *Client) error {
	if err := c.prepareForRun(); err != nil {
		return err
	}
	running, err := agent.New(agent.Config{
		ConsoleURL: c.address, APIKey: strings.TrimSpace(c.APIKey), Interval: a.Interval, Build: c.Build,
		Variables: runner.Environment(), Log: zerolog.New(zerolog.SyncWriter(c.Err)).With().Timestamp().Logger(),
	})
	// A credential plugin inherits the environment.
	if err := cmp.Or(err, os.Unsetenv(agent.KeyVariable)); err != nil {
		return exitError{ExitUsage, err}
	}
	if a.Probes != "" {
		listener, err := new(net.ListenConfig).Listen(c.Context, "tcp", a.Probes)
		if err != nil {
			return exitError{ExitUsage, fmt.Errorf("--probes: %w", err)}
		}
		running.Log.Info().Stringer("probes", listener.Addr()).Msg("listening")
		server := &http.Server{Handler: running.Probes(), ReadTimeout: 5 * time.Second}
		go func() { _ = server.Serve(listener) }() // The kubelet notices if it stops.
		defer server.Close()
	}
	running.Run(runner.Prepare(c.Context))
	return nil
}
