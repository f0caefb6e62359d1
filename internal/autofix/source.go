package autofix

import (
	"errors"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var errNotShell = errors.New("is in a Pre Run that has a shell error, or would be too long")

// source is a normalized Pre Run, with what it exports on one cluster.
type source struct {
	text        string
	record      values.Record
	script      *shell.Script
	environment shell.Environment
}

func readSource(text string, record values.Record) (source, error) {
	script, err := shell.Parse(text)
	if err != nil {
		return source{}, errNotShell
	}
	return source{text, record, script, check.ReadPreRun(script, record)}, nil
}

// with reads another text for the same cluster.
func (s source) with(text string) (source, error) { return readSource(text, s.record) }

// span is a part of Pre Run.
type span struct{ start, end int }

func (s span) holds(offset int) bool { return s.start <= offset && offset < s.end }

func (s span) isIn(other span) bool { return other.holds(s.start) }

func (s source) spanOf(node syntax.Node) span {
	return span{s.script.Offset(node.Pos()), s.script.Offset(node.End())}
}

func (s source) replaced(part span, with string) string {
	return s.text[:part.start] + with + s.text[part.end:]
}

// assignments returns those that give a variable a value, in the order of the text.
func (s source) assignments(name string) (found []*syntax.Assign) {
	for node := range s.script.Nodes() {
		if assignment, ok := node.(*syntax.Assign); ok && assignment.Name != nil && assignment.Name.Value == name && !assignment.Naked {
			found = append(found, assignment)
		}
	}
	return found
}

// indexAt returns which of a variable's assignments starts at an offset, or -1.
func (s source) indexAt(name string, offset int) int {
	for i, assignment := range s.assignments(name) {
		if s.spanOf(assignment).start == offset {
			return i
		}
	}
	return -1
}

// after returns a variable as one of its assignments leaves it. The later ones get another name of the same length,
// so that every offset stays true.
func (s source) after(name string, index int) shell.Variable {
	text := []byte(s.text)
	for _, later := range s.assignments(name)[index+1:] {
		text[s.spanOf(later).start] = '_'
	}
	read, _ := s.with(string(text)) // It is the same but for those names.
	variable, _ := read.environment.Lookup(name)
	return variable
}

// exportsLike reports whether two texts export the same, but for one variable's value.
func (s source) exportsLike(other source, but string) bool {
	for _, name := range s.environment.Names() {
		own, _ := s.environment.Lookup(name)
		others, _ := other.environment.Lookup(name)
		if own.Reach != others.Reach || name != but && own.Reach != shell.NotExported && own.Value.String() != others.Value.String() {
			return false
		}
	}
	return true
}
