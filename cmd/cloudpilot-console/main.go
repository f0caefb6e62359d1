// Command cloudpilot-console keeps each cluster's Pre Run and Post Run, and hands out the commands that install the autoscalers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type program struct {
	Serve serveCommand `cmd:"" help:"Migrate the database, then serve the console."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)

	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parsed := kong.Parse(&program{},
		kong.Name("cloudpilot-console"),
		kong.Description("Keeps each cluster's Pre Run and Post Run, and hands out the commands that install the autoscalers."),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	parsed.FatalIfErrorf(parsed.Run())
}
