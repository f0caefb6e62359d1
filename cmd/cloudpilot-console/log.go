package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
)

func newLogger(levelName string) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(cmp.Or(strings.TrimSpace(levelName), "info"))
	if err != nil {
		return zerolog.Nop(), errors.New("CONSOLE_LOG_LEVEL must be debug, info, warn or error")
	}
	var out io.Writer = os.Stderr
	if isatty.IsTerminal(os.Stderr.Fd()) {
		out = zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger(), nil
}
