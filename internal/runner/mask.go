package runner

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	maskedText    = "(masked)"
	maskedChanged = "(masked, changed)"
	// maskedPart is the least of a filled text that is masked by itself, as when a chart has cut or wrapped it.
	maskedPart = 16
)

// mask hides the texts that references were filled with. A redactor is only for errors; this is for all that a run
// prints or sends, so it leaves more of the rest readable.
type mask struct {
	texts []string
	// forms holds each form of them that is shorter than maskedPart, and parts every part of the others, in lower case.
	forms []string
	parts map[string]bool
}

// with returns a mask that hides some more texts.
func (m mask) with(texts ...string) mask {
	m = mask{texts: slices.Clone(m.texts), forms: slices.Clone(m.forms), parts: maps.Collect(maps.All(m.parts))}
	for _, text := range texts {
		text = strings.ReplaceAll(text, check.EscapedBrace, "{")
		if strings.TrimSpace(text) == "" || slices.Contains(m.texts, text) {
			continue
		}
		m.texts = append(m.texts, text)
		for _, form := range formsOf(text) {
			form = plaintext.LowerASCII(strings.TrimSpace(form))
			if len(form) >= shortestHidden && len(form) < maskedPart {
				m.forms = append(m.forms, form)
			}
			for i := range len(form) - maskedPart + 1 {
				m.parts[form[i:i+maskedPart]] = true
			}
		}
	}
	return m
}

// formsOf lists the ways in which a chart, an encoder or an error may write a text.
func formsOf(text string) []string {
	forms := slices.Concat(
		[]string{text, strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "{", check.EscapedBrace)},
		[]string{base64.StdEncoding.EncodeToString([]byte(text)), url.QueryEscape(text), url.PathEscape(text)},
		escapedForms(text), strings.FieldsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) }),
	)
	// Within a longer text, it may start at any of the three bytes that base64 takes together.
	for skip := range min(3, len(text)) {
		if whole := (len(text) - skip) / 3 * 3; whole >= shortestHidden {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text[skip:skip+whole])))
		}
	}
	return forms
}

// text masks a line of output. A text too short to tell from a word is masked only where it is quoted or assigned.
func (m mask) text(text string) string {
	if len(m.texts) == 0 {
		return text
	}
	lower, covered := plaintext.LowerASCII(text), make([]bool, len(text))
	cover := func(start, length int) { copy(covered[start:], slices.Repeat([]bool{true}, length)) }
	for i := range len(text) {
		if i+maskedPart <= len(text) && m.parts[lower[i:i+maskedPart]] {
			cover(i, maskedPart)
		}
		for _, form := range m.forms {
			if strings.HasPrefix(lower[i:], form) {
				cover(i, len(form))
			}
		}
		for _, own := range m.texts {
			rest, found := strings.CutPrefix(text[i:], own)
			isQuoted := found && i > 0 && strings.ContainsRune(`"'=`, rune(text[i-1])) && endsWord(rest)
			if isQuoted || found && len(own) >= shortestHidden {
				cover(i, len(own))
			}
		}
	}
	var shown strings.Builder
	for i, isCovered := range covered {
		if !isCovered {
			shown.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			shown.WriteString(maskedText)
		}
	}
	return strings.ToValidUTF8(shown.String(), "")
}

func endsWord(rest string) bool {
	return rest == "" || !unicode.IsLetter(rune(rest[0])) && !unicode.IsDigit(rune(rest[0]))
}

// scalar masks one value of an object, which a chart may have written as a number or a boolean.
func (m mask) scalar(value any) any {
	text := fmt.Sprint(value)
	isText := func(own string) bool { return strings.TrimSpace(own) == strings.TrimSpace(text) }
	if slices.ContainsFunc(m.texts, isText) {
		return maskedText
	}
	if shown := m.text(text); shown != text {
		return shown
	}
	return value
}

// sides masks both sides of a change, before they are written as YAML, which would quote and wrap the texts.
func (m mask) sides(live, planned values.Tree) (shownLive, shownPlanned values.Tree) {
	if len(m.texts) == 0 {
		return live, planned
	}
	shownLive, _ = m.value(live, planned, false).(values.Tree)
	shownPlanned, _ = m.value(planned, live, true).(values.Tree)
	return shownLive, shownPlanned
}

// value masks one side of a change, given what the other side has in the same place.
func (m mask) value(own, other any, isPlanned bool) any {
	switch own := own.(type) {
	case nil:
		return nil
	case values.Tree:
		others, _ := other.(values.Tree)
		shown := maps.Clone(own)
		for key, child := range own {
			shown[key] = m.value(child, others[key], isPlanned)
		}
		return shown
	case []any:
		others, _ := other.([]any)
		shown := make([]any, len(own))
		for i, item := range own {
			shown[i] = m.value(item, counterpart(item, i, others), isPlanned)
		}
		return shown
	}
	shown := m.scalar(own)
	if other == nil || reflect.DeepEqual(own, other) {
		return shown
	}
	if text, _ := shown.(string); isPlanned && shown != own {
		return strings.ReplaceAll(text, maskedText, maskedChanged)
	}
	// What a reference replaces is an earlier secret, even if it was set by hand or stored in the clear.
	holds := func(text string) bool { return len(text) >= shortestHidden && strings.Contains(fmt.Sprint(own), text) }
	if !isPlanned && !slices.ContainsFunc(m.texts, holds) && !reflect.DeepEqual(m.scalar(other), other) {
		return maskedText
	}
	return shown
}

// counterpart finds a list's item in another version of the list: by its name if it has one, or else by its index.
func counterpart(item any, index int, others []any) any {
	nameOf := func(item any) string {
		fields, _ := item.(values.Tree)
		name, _ := fields["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" {
		index = slices.IndexFunc(others, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(others) {
		return nil
	}
	return others[index]
}
