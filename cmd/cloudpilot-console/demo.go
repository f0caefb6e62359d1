package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"os"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
)

const demoListen = "127.0.0.1:8090"

const demoWelcome = `
cloudpilot-console is at %s
Admin key: %s
This is a demo. Its clusters are samples, and its database is deleted when you press Ctrl-C.

Next, open that address and sign in with the key. Or use the client, in another terminal:

  export CONSOLE_URL=%[1]s CONSOLE_API_KEY=%[2]s
  %[3]s clusters list

`

// demoServeCommand has none of the server's variables, so that it cannot reach a real console's port or data.
type demoServeCommand struct {
	Listen      string `placeholder:"HOST:PORT" help:"The address to listen on. Default: 127.0.0.1:8090, or else any free port."`
	PostgresBin string `env:"CONSOLE_POSTGRES_BIN" placeholder:"DIR" help:"The folder with initdb and postgres, if they are not in a usual place."`
}

// Help says what the demo leaves alone.
func (*demoServeCommand) Help() string {
	return "It needs no cluster, and ignores a real console's settings and data.\n\n" +
		"Examples:\n\n  cloudpilot-console demo"
}

// Run serves until ctx ends.
func (c *demoServeCommand) Run(ctx context.Context) error {
	// The log of each request would push the address and the key off the screen.
	log, err := newLogger(zerolog.WarnLevel.String())
	if err != nil {
		return err
	}
	stdlog.SetOutput(io.Discard)
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	defaults := serveCommand{Listen: cmp.Or(c.Listen, demoListen)}
	options := app.Options{Demo: true, Samples: true, Log: log}
	if options.PublicURL, err = defaults.publicURL(listener.Addr().(*net.TCPAddr)); err != nil {
		return fmt.Errorf("the demo has no TLS, so --listen must be a loopback address, such as %s", demoListen)
	}
	if options.Runners, err = defaults.runners(log); err != nil {
		return err
	}
	return c.withDatabase(ctx, log, func(database *postgres.DB) error {
		return serveConsole(ctx, database, options, listener, nil, func(console *app.App) {
			// After "make demo" the program is not on PATH.
			fmt.Printf(demoWelcome, options.PublicURL, console.AdminKey.Made, os.Args[0])
		})
	})
}

func (c *demoServeCommand) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(c.Listen, demoListen))
	if err != nil && c.Listen == "" {
		return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	return listener, err
}

// withDatabase makes a database in a temporary folder, and deletes it afterwards.
func (c *demoServeCommand) withDatabase(ctx context.Context, log zerolog.Logger, use func(*postgres.DB) error) error {
	dir, err := os.MkdirTemp("", "cloudpilot-console-demo-")
	if err != nil {
		return fmt.Errorf("make a folder for the demo's database: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Under root, PostgreSQL runs as another account, which passes through to a private folder of its own.
	if err := os.Chmod(dir, 0o711); err != nil {
		return err
	}
	options := embedded.Options{DataDir: dir, BinDir: c.PostgresBin, Log: log, Disposable: true}
	private, err := embedded.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = private.Stop() }() // Its data is about to be deleted.
	database, err := postgres.Open(ctx, private.URL())
	if err != nil {
		return err
	}
	defer database.Close()
	return use(database)
}
