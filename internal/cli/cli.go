// Package cli is the command line's client of a console. It is built on the generated client, and uses nothing that another program could not.
package cli

import (
	"context"
	"errors"
	"io"
)

// Commands are the client's verbs, for the flag parser.
type Commands struct {
	Clusters   clusterCommands    `cmd:"" group:"Client" help:"List, add, change, unbind and delete clusters."`
	Settings   settingsCommands   `cmd:"" group:"Client" help:"Show, change and restore a cluster's settings."`
	PreRun     textCommands       `cmd:"" group:"Client" name:"pre-run" set:"text=Pre Run" help:"Get, check and save Pre Run."`
	PostRun    textCommands       `cmd:"" group:"Client" name:"post-run" set:"text=Post Run" help:"Get, check and save Post Run."`
	Overlays   overlayCommands    `cmd:"" group:"Client" help:"List, import, export, preview and delete NodeOverlays."`
	Autoscaler autoscalerCommands `cmd:"" group:"Client" help:"Show, change and export the cluster autoscaler's settings."`
	Command    commandCommands    `cmd:"" group:"Client" help:"Print a command to run against a cluster."`
	Runs       runCommands        `cmd:"" group:"Client" help:"List and follow runs."`
	Releases   releaseCommands    `cmd:"" group:"Client" help:"List and publish releases."`
	Keys       keyCommands        `cmd:"" group:"Client" help:"List, make and revoke API keys."`
	Audit      auditCommand       `cmd:"" group:"Client" help:"List who did what, newest first."`
}

// Options are the flags that every verb takes.
type Options struct {
	URL    string `env:"CONSOLE_URL" name:"url" placeholder:"URL" help:"The console's address, for the client's commands. Default: http://127.0.0.1:8080."`
	APIKey string `env:"CONSOLE_API_KEY" name:"api-key" placeholder:"KEY" help:"The client's API key. Prefer the variable, since other users can see a flag."`
	JSON   bool   `name:"json" help:"Print data as JSON."`
}

// Session is what a verb runs in.
type Session struct {
	Options
	Context  context.Context
	In       io.Reader
	Out, Err io.Writer
	// Words are the command's own, such as pre-run and check.
	Words []string
}

// The exit statuses, beside 0.
const (
	// ExitRefused is for a refusal, an error among the findings, or a run that failed.
	ExitRefused = 1
	ExitUsage   = 2
	// ExitUnavailable means that the console did not answer, so that trying again may work.
	ExitUnavailable = 3
)

type exitError struct {
	status int
	error
}

// Status returns the exit status for a verb's error.
func Status(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return ExitRefused
}
