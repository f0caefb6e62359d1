package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ErrTooLong is returned for a text over MaxBytes.
var ErrTooLong = errors.New("text is too long")

// SyntaxError says where and why a text is not bash.
type SyntaxError struct {
	Position Position
	Cause    string // Holds at most one token of the text.
	Fix      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Position.Line, e.Position.Column, e.Cause)
}

// Script is a parsed text.
type Script struct {
	// File's positions count the bytes that disambiguation added. Read them through Offset or Position.
	File *syntax.File

	text  string
	added insertions
}

// Parse reads normalized text as bash. Its error is ErrTooLong, a *DepthError or a *SyntaxError.
func Parse(text string) (*Script, error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLong
	}
	script, err := parseDisambiguated(text)
	if err != nil {
		return nil, err
	}
	if err := script.checkDepth(); err != nil {
		return nil, err
	}
	if err := script.checkGrammar(); err != nil {
		return nil, err
	}
	return script, nil
}

// Offset returns the byte offset, in the text given to Parse, of a position in File.
func (s *Script) Offset(pos syntax.Pos) int {
	return min(s.added.originalOffset(int(pos.Offset())), len(s.text))
}

// Position locates a position in File. The parser's own columns count bytes, and stop at 16,383.
func (s *Script) Position(pos syntax.Pos) Position {
	return PositionAt(s.text, s.Offset(pos))
}

func parseWith(text string, added insertions) (*Script, error) {
	// A command ends the text with a newline, which decides what a final backslash means.
	source := &stackGuard{text: strings.NewReader(added.apply(text) + "\n")}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(source, "")
	if source.tripped {
		return nil, &DepthError{}
	}
	script := &Script{File: file, text: text, added: added}
	if err != nil {
		return nil, script.explain(err)
	}
	return script, nil
}
