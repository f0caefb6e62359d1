package embedded

import (
	"bytes"
	"strings"

	"github.com/rs/zerolog"
)

const tailLines = 8

// output logs what a child prints, and keeps the last lines to explain a failure.
type output struct {
	log     zerolog.Logger
	partial []byte
	last    []string
}

func (o *output) Write(chunk []byte) (int, error) {
	o.partial = append(o.partial, chunk...)
	for {
		line, rest, complete := bytes.Cut(o.partial, []byte("\n"))
		if !complete {
			return len(chunk), nil
		}
		o.record(string(line))
		o.partial = rest
	}
}

func (o *output) record(line string) {
	level := zerolog.DebugLevel
	if strings.HasPrefix(line, "PANIC:") || strings.Contains(line, "was terminated by signal") {
		level = zerolog.ErrorLevel
	}
	o.log.WithLevel(level).Str("source", "postgres").Msg(line)
	o.last = append(o.last, line)
	o.last = o.last[max(0, len(o.last)-tailLines):]
}

// tail may be called only after the child has exited.
func (o *output) tail() string {
	if len(o.last) == 0 {
		return ""
	}
	return "\n  " + strings.Join(o.last, "\n  ")
}
