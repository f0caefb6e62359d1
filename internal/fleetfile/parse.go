package fleetfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

var syntaxPreamble = regexp.MustCompile(`^yaml: (line \d+: )?`)

// parse returns the documents that are not empty.
func (d *document) parse() ([]*yaml.Node, bool) {
	// Text that is copied from a web page has these. The parser would blame the next line, or take one for a letter.
	for i, line := range d.lines {
		code, _, _ := strings.Cut(line, "#")
		if before, _, found := strings.Cut(code, "\u00a0"); found {
			at := Place{d.file, i + 1, utf8.RuneCountInString(before) + 1}
			d.refuse(at, check.YAMLSyntax, "This is a no-break space. Type a plain space in its place.")
			return nil, false
		}
	}
	roots, err := parseAll(d.lines)
	if err == nil {
		return roots, true
	}
	// The parser names the start of the block that it was in. The fault is on the first line that brings it about.
	faulty := sort.Search(len(d.lines)-1, func(i int) bool {
		_, again := parseAll(d.lines[:i+1])
		return again != nil && again.Error() == err.Error()
	})
	line := strings.TrimLeft(d.lines[faulty], " ")
	cause := syntaxPreamble.ReplaceAllString(err.Error(), "")
	fix := "Check the indentation, and put a value that has `: `, `*`, `!` or `{` in quotes."
	switch {
	case strings.HasPrefix(line, "\t"):
		cause, fix = "this line is indented with a tab", "Indent with spaces."
	case slices.ContainsFunc(d.lines, func(each string) bool { return strings.HasPrefix(each, "<<<<<<< ") }):
		cause, fix = "it has the marks of a merge conflict", "Resolve that first."
	}
	at := Place{d.file, faulty + 1, len(d.lines[faulty]) - len(line) + 1}
	d.refuse(at, check.YAMLSyntax, "This is not valid YAML: %.120s. %s", cause, fix)
	return nil, false
}

func parseAll(lines []string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "")))
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, slices.DeleteFunc(next.Content, isNull)...)
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
