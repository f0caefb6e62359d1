package runner

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// gracePeriod is how long an interrupted run may take to stop, should the API server have stopped answering.
const gracePeriod = 30 * time.Second

// softMemoryLimit leaves room under 200 MB for the program's own code.
const softMemoryLimit = 112 << 20

// Interrupt is the cause with which a signal ends a run.
type Interrupt struct{ Signal syscall.Signal }

func (i Interrupt) Error() string { return i.Signal.String() }

// Status returns the exit status that a shell would give.
func (i Interrupt) Status() int { return 128 + int(i.Signal) }

// StopSignals returns the signals that interrupt a run. One that this process was started to ignore, as under nohup, does not.
func StopSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{syscall.SIGHUP, syscall.SIGINT}, signal.Ignored), syscall.SIGTERM)
}

// Main is Run for a process that does nothing else. A signal interrupts the run, and so does the end of ctx.
func Main(ctx context.Context, config Config) Outcome {
	// Most of what a run decodes is dropped at once, so it collects garbage less often while it has memory to spare.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(softMemoryLimit)
	return Run(Prepare(ctx), config)
}

// Prepare sets this process up for runs. The context that it returns ends with an Interrupt at a signal, or with ctx.
func Prepare(ctx context.Context) context.Context {
	// Helm and client-go log whole values and objects.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	klog.SetLogger(logr.Discard())
	// Credential plugins and cloud CLIs inherit the environment, and have no use for these.
	for _, name := range []string{protocol.TokenVariable, scalewayKeyVariable} {
		_ = os.Unsetenv(name) // It fails only for a name that is not valid.
	}
	// A closed pipe must not end a run between two changes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	running, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, StopSignals()...)
	go func() {
		cause := Interrupt{syscall.SIGTERM}
		select {
		case received := <-signals:
			cause.Signal = received.(syscall.Signal)
		case <-ctx.Done():
		}
		interrupt(cause)
		time.Sleep(gracePeriod)
		os.Exit(cause.Status())
	}()
	return running
}

// Environment returns this process's variables.
func Environment() map[string]string {
	variables := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return variables
}
