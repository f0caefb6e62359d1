package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"sigs.k8s.io/yaml"
)

func (s *Session) printJSON(value any) error {
	encoder := json.NewEncoder(s.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// print shows a value as JSON or, for people, as the text.
func (s *Session) print(value any, format string, args ...any) error {
	if s.JSON {
		return s.printJSON(value)
	}
	_, err := fmt.Fprintf(s.Out, format, args...)
	return err
}

// describe shows all of a value's fields, unless getting it failed.
func (s *Session) describe(value any, err error) error {
	if err != nil {
		return err
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	return s.print(value, "%s", text)
}

// done confirms a change that has no data. It is a remark, so it does not go where data does.
func (s *Session) done(err error, format string, args ...any) error {
	if err == nil {
		s.remark(format, args...)
	}
	return err
}

func (s *Session) remark(format string, args ...any) { _, _ = fmt.Fprintf(s.Err, format+"\n", args...) }

func table[T any](s *Session, items list[T], heading string, row func(T) []any) error {
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, strings.ReplaceAll(heading, " ", "\t"))
	for _, item := range items.Items {
		var cells []string
		for _, cell := range row(item) {
			if moment, ok := cell.(time.Time); ok {
				cell = moment.Local().Format(time.DateTime)
			}
			cells = append(cells, cmp.Or(printable(fmt.Sprint(cell)), "-"))
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // It writes to memory.
	return s.print(items, "%s", &text)
}

// fileArgument names a file to read.
type fileArgument struct {
	File string `arg:"" optional:"" default:"-" help:"The file, or - for standard input."`
}

// maxFileBytes is the console's own limit on a request.
const maxFileBytes = 2 << 20

func (f fileArgument) read(s *Session) ([]byte, error) {
	source := s.In
	if f.File != "-" {
		file, err := os.Open(f.File)
		if err != nil {
			return nil, exitError{ExitUsage, err}
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, maxFileBytes+1))
	if err != nil {
		return nil, exitError{ExitUsage, err}
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", f.name(), maxFileBytes>>20)
	}
	return content, nil
}

func (f fileArgument) name() string {
	if f.File == "-" {
		return "<stdin>"
	}
	return f.File
}
