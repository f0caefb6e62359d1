package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
)

const (
	// stopTimeout is under the 30 seconds that Kubernetes allows before it kills.
	stopTimeout = 20 * time.Second
	// gcPercent is above Go's 100. The heap is so small that a busy console would spend a sixth of its time collecting.
	gcPercent = 250
)

// Help shows a trial, and a server for a team.
func (*serveCommand) Help() string {
	return "Examples:\n\n  cloudpilot-console serve\n" +
		"  cloudpilot-console serve --listen :8080 --public-url https://console.example.com"
}

// Run serves until ctx ends.
func (c *serveCommand) Run(ctx context.Context) error {
	log, err := newLogger(c.LogLevel)
	if err != nil {
		return err
	}
	// Helm's library prints whole values to the standard logger when they do not merge.
	stdlog.SetOutput(io.Discard)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	tlsConfig, err := c.tlsConfig()
	if err != nil {
		return err
	}
	// Taking the port first means that a second console stops before it touches the database. Requests wait until it is migrated.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; CONSOLE_LISTEN sets another address", err)
	}
	defer func() { _ = listener.Close() }()
	options := app.Options{AdminKey: c.AdminKey, ProfileDir: c.ProfileDir, Samples: c.Samples.or(c.DatabaseURL == ""), Log: log}
	if options.PublicURL, err = c.publicURL(listener.Addr().(*net.TCPAddr)); err != nil {
		return err
	}
	if options.OIDC, err = c.oidcConfig(); err != nil {
		return err
	}
	if options.TrustedProxies, err = c.trustedProxies(); err != nil {
		return err
	}
	options.AgentImage = c.AgentImage
	if _, err := script.ParseImage(c.AgentImage); err != nil {
		return fmt.Errorf("CONSOLE_AGENT_IMAGE: %w", err)
	}
	if options.Runners, err = c.runners(log); err != nil {
		return err
	}
	keys, err := encryption.ParseKeys(c.EncryptionKey)
	if err != nil {
		return err
	}
	database, closeDatabase, err := c.open(ctx, log, &keys)
	if err != nil {
		return err
	}
	defer closeDatabase()
	if err := useFirstKey(ctx, database, log); err != nil {
		return err
	}
	return serveConsole(ctx, database, options, listener, tlsConfig, func(console *app.App) {
		welcome(os.Stdout, options, console.AdminKey)
	})
}

// serveConsole runs a console on an open database until ctx ends. It calls ready just before the first request.
func serveConsole(ctx context.Context, database *postgres.DB, options app.Options, listener net.Listener,
	tlsConfig *tls.Config, ready func(*app.App),
) error {
	log := options.Log
	// Closing the database waits for the work in the background, so that has to end first.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	console, err := app.New(ctx, database, options)
	if err != nil {
		return err
	}
	log.Info().Stringer("listen", listener.Addr()).Str("publicURL", options.PublicURL).
		Any("runners", download.Platforms(options.Runners)).Msg("serving")
	if console.AdminKey.Revoked {
		log.Warn().Msg(revokedAdminKey)
	}
	ready(console)
	var background sync.WaitGroup
	background.Go(func() { console.KeepUp(ctx) })
	defer background.Wait()
	defer cancel()
	defer console.StoreKeyUses(ctx)
	return serveUntilDone(ctx, listener, tlsConfig, console.Router, log)
}

func serveUntilDone(ctx context.Context, listener net.Listener, tlsConfig *tls.Config, handler http.Handler, log zerolog.Logger) error {
	server := &http.Server{
		Handler: handler, TLSConfig: tlsConfig, ErrorLog: stdlog.New(log, "", 0), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: app.LongestRequest + time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() {
		if tlsConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}
	log.Info().Msg("stopping once the open requests are answered")
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := server.Shutdown(stopping); err != nil {
		log.Warn().Msg("cutting off the requests that are still open")
		return server.Close()
	}
	return nil
}
