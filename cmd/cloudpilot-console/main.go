// Command cloudpilot-console keeps each cluster's Pre Run and Post Run, and hands out the commands that install
// the autoscalers. It is the server, a client of one, and the runner that those commands download.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cli"
)

const description = `Keeps each cluster's Pre Run and Post Run, and hands out the commands that install the autoscalers.

Examples:

  cloudpilot-console serve
  export CONSOLE_URL=https://console.example.com CONSOLE_API_KEY=...
  cloudpilot-console pre-run check prod pre-run.sh
  cloudpilot-console run install-na prod

The exit status is 1 for a refusal or a failed check or run, 2 for wrong usage, and 3 if the console did not answer.`

// version is set by the linker in a release build.
var version string

type program struct {
	Serve            serveCommand       `cmd:"" group:"Server" help:"Migrate the database, then serve the console."`
	Demo             demoServeCommand   `cmd:"" group:"Server" help:"Serve a fleet of sample clusters, in a temporary database."`
	NewAdminKey      newAdminKeyCommand `cmd:"" group:"Server" help:"Make an admin key through the database, for when the last one is lost."`
	RotateSigningKey rotateCommand      `cmd:"" group:"Server" help:"Sign new commands with a new key. Those that were already copied keep working."`
	Encryption       encryptionCommand  `cmd:"" group:"Server" help:"Say which key the database is encrypted with, and whether an old one is still needed."`
	Backup           backupCommand      `cmd:"" group:"Server" help:"Write the whole database to a file. The console may be running."`
	Restore          restoreCommand     `cmd:"" group:"Server" help:"Fill an empty database from a backup."`
	cli.Commands
	Agent      cli.Agent      `cmd:"" group:"In a cluster" help:"Report the cluster to the console, and apply what it allows."`
	Completion cli.Completion `cmd:"" help:"Print a completion script for bash, zsh or fish."`
	Complete   cli.Complete   `cmd:"" hidden:""`
	Runner     cli.Runner     `cmd:"" hidden:""`

	cli.Options
	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	var flags program
	parser := kong.Must(&flags, kong.Name("cloudpilot-console"), kong.Description(description),
		kong.Vars{"version": "cloudpilot-console " + builtVersion()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	arguments := os.Args[1:]
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	}
	parsed, err := parser.Parse(arguments)
	if err == nil {
		err = cmp.Or(refuseEmptyArguments(parsed), refuseRepeatedFlags(parsed, os.Stderr))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "cloudpilot-console: %v\nAdd --help for usage.\n", err)
		os.Exit(cli.ExitUsage)
	}
	session := &cli.Session{Options: flags.Options, Context: context.Background(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Words: strings.Fields(parsed.Command())}
	session.Build, session.Verb = builtVersion(), parsed.Selected().Target.Interface()
	if err = errors.Join(parsed.BindToProvider(session.Client), parsed.BindToProvider(untilSignal)); err == nil {
		err = session.Conclude(parsed.Run(session))
	}
	if status, ok := errors.AsType[cli.ExitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "cloudpilot-console:", err)
		os.Exit(cli.Status(err))
	}
}

// untilSignal is for the verbs that have a database to stop. The client's do not ask for it, so a signal ends them
// at once, even while they wait for standard input.
func untilSignal() (context.Context, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	return ctx, nil
}

// refuseEmptyArguments catches a script's unset variable, which in a request's path would name another route.
func refuseEmptyArguments(parsed *kong.Context) error {
	for _, part := range parsed.Path {
		if argument := part.Positional; argument != nil && argument.Target.Interface() == "" {
			return fmt.Errorf("<%s> is empty", argument.Name)
		}
	}
	return nil
}

func builtVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, build.Main.Version, "(devel)")
	}
	return version
}
