// Package cli is the command line's client of a console. It reaches the console through the generated
// client, and starts the runner for the verbs that do a run.
package cli

import (
	"context"
	"errors"
	"io"
	"strconv"
)

// Commands are the client's verbs, for the flag parser.
type Commands struct {
	Clusters   clusterCommands      `cmd:"" group:"Client" help:"List, add, change, unbind and delete clusters."`
	Fleet      fleetCommand         `cmd:"" group:"Client" help:"Count clusters by condition and by installed version."`
	Settings   settingsCommands     `cmd:"" group:"Client" help:"Show, change and restore a cluster's settings."`
	NAValues   valuesCommands       `cmd:"" group:"Client" name:"na-values" set:"text=the Node Autoscaler's values" help:"Get, check and save the Node Autoscaler's values."`
	WAValues   valuesCommands       `cmd:"" group:"Client" name:"wa-values" set:"text=the Workload Autoscaler's values" help:"Get, check and save the Workload Autoscaler's values."`
	PreRun     textCommands         `cmd:"" group:"Client" name:"pre-run" set:"text=Pre Run" help:"Get, check and save Pre Run."`
	PostRun    textCommands         `cmd:"" group:"Client" name:"post-run" set:"text=Post Run" help:"Get, check and save Post Run."`
	ValueSets  valueSetCommands     `cmd:"" group:"Client" help:"List, check, change and restore the values that clusters share."`
	Rollouts   rolloutCommands      `cmd:"" group:"Client" help:"Start, follow and steer changes that reach clusters in stages."`
	Proposals  proposalCommands     `cmd:"" group:"Client" help:"List, show, approve and reject changes that wait for a second person."`
	Overlays   overlayCommands      `cmd:"" group:"Client" help:"List, import, export, preview and delete NodeOverlays."`
	Autoscaler autoscalerCommands   `cmd:"" group:"Client" help:"Show, change and export the cluster autoscaler's settings."`
	Export     exportCommand        `cmd:"" group:"Client" help:"Write records, settings and value sets as files."`
	Diff       diffCommand          `cmd:"" group:"Client" help:"Check such files, and show what apply would change."`
	Apply      applyCommand         `cmd:"" group:"Client" help:"Make the console agree with such files."`
	Command    commandCommands      `cmd:"" group:"Client" help:"Print a command to run against a cluster."`
	Run        runKinds             `cmd:"" group:"Client" help:"Do what a command does, with no download."`
	Runs       runCommands          `cmd:"" group:"Client" help:"List and follow runs."`
	Releases   releaseCommands      `cmd:"" group:"Client" help:"List and publish releases."`
	Keys       keyCommands          `cmd:"" group:"Client" help:"List, make and revoke API keys."`
	Rules      approvalRuleCommands `cmd:"" group:"Client" name:"approval-rules" help:"Say which clusters take a second person to change."`
	Webhooks   webhookCommands      `cmd:"" group:"Client" help:"List, add, test and delete webhooks, and show their deliveries."`
	Audit      auditCommands        `cmd:"" group:"Client" help:"List, show and export who did what."`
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
	// Verb is the command's own struct, with its flags filled in.
	Verb any
	// Build is the program's version.
	Build string
}

// The exit statuses, beside 0.
const (
	// ExitRefused is for a refusal, an error among the findings, or a run that failed.
	ExitRefused = 1
	ExitUsage   = 2
	// ExitUnavailable means that the console did not answer, so that trying again may work.
	ExitUnavailable = 3
	// ExitWouldChange is for a diff that found something to change, and for a plan where that was asked for.
	ExitWouldChange = 4
)

// ExitStatus is the error of a verb that has printed all that there is to say.
type ExitStatus int

func (s ExitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

func (s ExitStatus) orNil() error {
	if s == 0 {
		return nil
	}
	return s
}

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
