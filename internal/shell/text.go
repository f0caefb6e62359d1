// Package shell reads a Pre Run or Post Run text without running it. It does no I/O.
package shell

import (
	"strings"
	"unicode/utf8"
)

// MaxBytes caps each text, so that a command holding both fits the 128 KiB that Linux allows "bash -c".
const MaxBytes = 48 << 10

// Normalize returns the text as a command carries it: without a leading BOM, and with LF for CRLF.
func Normalize(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// Position is a place in a text, counted from 1 and in characters. The zero value means unknown.
type Position struct {
	Line, Column int
}

// PositionAt locates a byte offset in normalized text. An editor shows the same place in the text as it was sent.
func PositionAt(text string, offset int) Position {
	before := text[:min(offset, len(text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return Position{
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(before[lineStart:]) + 1,
	}
}
