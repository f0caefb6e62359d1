package runner

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

const (
	indent = "    "
	// A wait shows on a terminal once it has lasted for statusDelay.
	statusDelay    = 2 * time.Second
	statusInterval = 500 * time.Millisecond
	eraseLine      = "\r\x1b[K"
	defaultWidth   = 80
)

// output prints a run's lines, and keeps the journal that the console shows as its history. Errors in writing are
// ignored, since a closed terminal is no reason to stop between two changes.
type output struct {
	stdout, stderr io.Writer

	mu     sync.Mutex
	events []protocol.Event
	// statusShown means that the cursor is at the end of a line about a wait, which the next line replaces.
	statusShown bool
	// filters hide secrets in all that is printed or journalled.
	filters []func(string) string
	mask    mask
	warned  []string
	// log, unless it is nil, is given each event.
	log func(protocol.Event)
}

func newOutput(stdout, stderr io.Writer) *output { return &output{stdout: stdout, stderr: stderr} }

// newJournalOutput returns one that prints nothing.
func newJournalOutput(log func(protocol.Event)) *output {
	return &output{stdout: io.Discard, stderr: io.Discard, log: log}
}

// Step begins a step.
func (o *output) Step(format string, args ...any) {
	o.line(o.stdout, "==> ", protocol.Step, fmt.Sprintf(format, args...))
}

// Note adds a line to the step.
func (o *output) Note(format string, args ...any) {
	o.line(o.stdout, indent, protocol.Note, fmt.Sprintf(format, args...))
}

// Warn adds a warning to the step.
func (o *output) Warn(format string, args ...any) {
	o.line(o.stderr, indent+"warning: ", protocol.Warning, fmt.Sprintf(format, args...))
}

// WarnOnce is Warn for what several steps may find alike.
func (o *output) WarnOnce(text string) {
	if !slices.Contains(o.warned, text) {
		o.warned = append(o.warned, text)
		o.Warn("%s", text)
	}
}

// Hide has all later text pass through a filter.
func (o *output) Hide(filter func(string) string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.filters = append(o.filters, filter)
}

// Mask has all later text hide what references were filled with.
func (o *output) Mask(texts ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mask = o.mask.with(texts...)
}

// Masked returns the mask so far.
func (o *output) Masked() mask {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.mask
}

// filtered needs the lock.
func (o *output) filtered(text string) string {
	text = o.mask.text(text)
	for _, filter := range o.filters {
		text = filter(text)
	}
	return text
}

// Fail gives a cause of failure, which may have several lines.
func (o *output) Fail(text string) {
	prefix := "error: "
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			o.line(o.stderr, indent+prefix, protocol.Failure, line)
			prefix = "  "
		}
	}
}

// Print adds the console's notes and warnings.
func (o *output) Print(messages plan.Messages) {
	for _, message := range messages {
		if message.Warning {
			o.Warn("%s", message.Text)
		} else {
			o.Note("%s", message.Text)
		}
	}
}

// Say prints text that stays out of the journal, such as a diff.
func (o *output) Say(text string) { o.write(o.stdout, strings.TrimSuffix(text, "\n")+"\n") }

// Finding prints a finding. The journal gets only the summary, since the message may be made from a value.
func (o *output) Finding(kind protocol.EventType, message, summary string) {
	to, prefix := o.stderr, "warning: "
	switch kind {
	case protocol.Failure:
		prefix = "error: "
	case protocol.Note:
		to, prefix = o.stdout, ""
	default:
	}
	o.write(to, indent+prefix+protocol.OneLine(message)+"\n")
	o.Record(protocol.Event{Type: kind, Text: summary})
}

func (o *output) line(to io.Writer, prefix string, kind protocol.EventType, text string) {
	text = protocol.OneLine(text)
	o.write(to, prefix+text+"\n")
	o.Record(protocol.Event{Type: kind, Text: text})
}

func (o *output) write(to io.Writer, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.statusShown {
		_, _ = io.WriteString(o.stderr, eraseLine)
		o.statusShown = false
	}
	_, _ = io.WriteString(to, o.filtered(text))
}

// Record adds an event to the journal.
func (o *output) Record(event protocol.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	event.Seconds = float64(time.Now().UnixMilli()) / 1000
	event.Text = o.filtered(event.Text)
	o.events = append(o.events, event)
	if o.log != nil {
		o.log(event)
	}
}

// Journal returns the events so far.
func (o *output) Journal() protocol.Journal {
	o.mu.Lock()
	defer o.mu.Unlock()
	return protocol.Journal{Events: slices.Clone(o.events)}
}

// Waiting shows what a long wait is for, on a terminal, until done is called.
func (o *output) Waiting(what func() string) (done func()) {
	terminal, isFile := o.stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(terminal.Fd())) {
		return func() {}
	}
	began := time.Now()
	stop := every(statusInterval, func() {
		if waited := time.Since(began); waited >= statusDelay {
			o.showStatus(terminal, fmt.Sprintf("%sWaiting %s for %s", indent, waited.Truncate(time.Second), what()))
		}
	})
	return func() {
		stop()
		o.write(o.stderr, "")
	}
}

func (o *output) showStatus(terminal *os.File, text string) {
	width, _, _ := term.GetSize(int(terminal.Fd()))
	o.mu.Lock()
	defer o.mu.Unlock()
	// A line that wrapped could not be erased.
	_, _ = fmt.Fprintf(terminal, "%s%.*s", eraseLine, cmp.Or(width, defaultWidth)-1, protocol.OneLine(o.filtered(text)))
	o.statusShown = true
}

// every calls do at an interval. After stop has returned, do is not running and will not run again.
func every(interval time.Duration, do func()) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(interval):
				do()
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}
