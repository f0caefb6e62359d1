package main

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
)

// logDelay is how long a line that is not a warning or an error may wait to be written.
const logDelay = 50 * time.Millisecond

func newLogger(levelName string) (log zerolog.Logger, flush func(), err error) {
	level, err := zerolog.ParseLevel(cmp.Or(strings.TrimSpace(levelName), "info"))
	if err != nil {
		return zerolog.Nop(), nil, errors.New("CONSOLE_LOG_LEVEL must be debug, info, warn or error")
	}
	gathered := &gatheredLog{lines: bufio.NewWriterSize(os.Stderr, 64<<10)}
	log = zerolog.New(gathered).Level(level).With().Timestamp().Logger()
	if isatty.IsTerminal(os.Stderr.Fd()) {
		log = log.Output(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	return log, gathered.flush, nil
}

// gatheredLog spares each request a system call, and the log's reader a wake-up.
type gatheredLog struct {
	mu    sync.Mutex
	lines *bufio.Writer
}

func (g *gatheredLog) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines.Available() < len(line) {
		g.writeOut() // A line is never split between two writes.
	}
	if g.lines.Buffered() == 0 {
		time.AfterFunc(logDelay, g.flush)
	}
	return g.lines.Write(line)
}

// WriteLevel lets no warning or error wait, since a crash may follow it.
func (g *gatheredLog) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	if level >= zerolog.WarnLevel {
		defer g.flush()
	}
	return g.Write(line)
}

func (g *gatheredLog) flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.writeOut()
}

// writeOut drops what cannot be written, as on a full disk, so that the log resumes afterwards.
func (g *gatheredLog) writeOut() {
	if err := g.lines.Flush(); err != nil {
		g.lines.Reset(os.Stderr)
	}
}
