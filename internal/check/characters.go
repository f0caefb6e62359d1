package check

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// characters finds the first character of normalized text that a terminal would act on or mangle in a paste.
func characters(field Field, text string) []Finding {
	for offset := 0; offset < len(text); {
		char, size := utf8.DecodeRuneInString(text[offset:])
		var problem string
		switch {
		case char == utf8.RuneError && size == 1:
			problem = encodingProblem(field, text, offset)
		case unicode.IsControl(char) && char != '\t' && char != '\n':
			problem = controlProblem(field, char)
		default:
			offset += size
			continue
		}
		return []Finding{field.errorAt(shell.PositionAt(text, offset), ControlCharacter, problem)}
	}
	return nil
}

func encodingProblem(field Field, text string, offset int) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return "is UTF-16 text, which " + field.reader() + " cannot read. Save it as UTF-8 and send it again."
	}
	return fmt.Sprintf("is not UTF-8 text: it has the byte 0x%02X. Save it as UTF-8 and send it again.", text[offset])
}

func controlProblem(field Field, char rune) string {
	switch char {
	case 0:
		return "has a NUL character (U+0000), which " + field.reader() + " cannot read. " +
			"Remove it; if the file is UTF-16, save it as UTF-8."
	case '\r':
		return "has a carriage return (U+000D) with no line feed after it. Remove it, or save the text with LF or CRLF line endings."
	}
	if field.isStored() {
		return fmt.Sprintf(`has the control character %U. Remove it, or write \u%04[1]x in double quotes.`, char)
	}
	return fmt.Sprintf(`has the control character %U, which a terminal would act on when the command is pasted. Remove it, or write it as $'%s'.`,
		char, hexEscapes(char))
}

func (f Field) isStored() bool { return f == NAValues || f == WAValues }

// reader names the program that reads a field.
func (f Field) reader() string {
	if f.isStored() {
		return "Helm"
	}
	return "bash"
}

func hexEscapes(char rune) string {
	var escapes strings.Builder
	for _, b := range []byte(string(char)) {
		fmt.Fprintf(&escapes, `\x%02x`, b)
	}
	return escapes.String()
}
