package autofix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// quoting is how bash reads a part of Pre Run.
type quoting int

const (
	unquoted quoting = iota
	singleQuoted
	dollarQuoted
	doubleQuoted
	expandingDocument
	verbatimDocument
)

// region is a part of Pre Run with one quoting.
type region struct {
	span
	quoting quoting
	// tabs is the indentation that <<- strips.
	tabs string
}

// regions are in the order in which they open.
type regions []region

func (s source) regions() (found regions) {
	for node := range s.script.Nodes() {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			if node.Dollar {
				found = append(found, region{span: s.spanOf(node), quoting: dollarQuoted})
			} else {
				found = append(found, region{span: s.spanOf(node), quoting: singleQuoted})
			}
		case *syntax.DblQuoted:
			found = append(found, region{span: s.spanOf(node), quoting: doubleQuoted})
		case *syntax.CmdSubst:
			found = append(found, region{span: s.spanOf(node)})
		case *syntax.Redirect:
			if node.Hdoc != nil && len(node.Hdoc.Parts) > 0 {
				found = append(found, s.documentRegion(node))
			}
		}
	}
	return found
}

func (s source) documentRegion(redirect *syntax.Redirect) region {
	found := region{span: hereDocument(s.text, s.script.Offset(redirect.Hdoc.Pos()), shell.Unquote(redirect.Word)), quoting: expandingDocument}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		found.quoting = verbatimDocument
	}
	if body := s.text[found.start:found.end]; redirect.Op == syntax.DashHdoc {
		found.tabs = strings.TrimSuffix(body, strings.TrimLeft(body, "\t"))
	}
	return found
}

// at returns the innermost region that holds an offset.
func (r regions) at(offset int) region {
	for _, found := range slices.Backward(r) {
		if found.holds(offset) {
			return found
		}
	}
	return region{}
}

var escapes = map[quoting]*strings.Replacer{
	singleQuoted:      strings.NewReplacer(`'`, `'\''`),
	dollarQuoted:      strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`),
	doubleQuoted:      strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`", `"`, `\"`),
	expandingDocument: strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`"),
	verbatimDocument:  strings.NewReplacer(),
}

// literal returns what bash reads here as exactly this text.
func (r region) literal(text string) string {
	if r.quoting == unquoted {
		return shell.Quote(text)
	}
	return strings.ReplaceAll(escapes[r.quoting].Replace(text), "\n", "\n"+r.tabs)
}

// expansion returns what bash expands here. A verbatim here-document has no such form.
func (r region) expansion(written string) string {
	switch r.quoting {
	case singleQuoted:
		return `'"` + written + `"'`
	case dollarQuoted:
		return `'"` + written + `"$'`
	default:
		return written
	}
}

var dollarEscape = regexp.MustCompile(`^\\(?s:x[[:xdigit:]]{1,2}|[0-7]{1,3}|.)`)

// byteSpan returns where one byte of a value is written, with its escape.
func (s source) byteSpan(all regions, value shell.Value, index int) span {
	at := value.Source(index)
	switch quoting := all.at(at).quoting; {
	case quoting == dollarQuoted:
		return span{at, at + max(1, len(dollarEscape.FindString(s.text[at:])))}
	case quoting != singleQuoted && quoting != verbatimDocument && at > 0 && s.text[at-1] == '\\' && (index == 0 || value.Source(index-1) != at-1):
		return span{at - 1, at + 1}
	}
	return span{at, at + 1}
}

// withValue returns Pre Run with only the changed parts of a value written anew, each where it stands and in that
// place's quoting. The result has to be read back.
func (s source) withValue(value shell.Value, next string) string {
	old, all := value.String(), s.regions()
	if old == "" {
		return s.text
	}
	var edits []udiff.Edit
	for _, edit := range udiff.Lines(old, next) {
		edit = narrowed(old, edit)
		// The byte that an edit starts at says which quoting it is in.
		first := min(edit.Start, len(old)-1)
		place := s.byteSpan(all, value, first)
		if edit.Start == len(old) {
			place.start = place.end
		} else if place.end = place.start; edit.End > edit.Start {
			place.end = s.byteSpan(all, value, edit.End-1).end
		}
		edits = append(edits, udiff.Edit{Start: place.start, End: place.end, New: all.at(value.Source(first)).literal(edit.New)})
	}
	edited, err := udiff.Apply(s.text, edits)
	if err != nil {
		return s.text
	}
	return edited
}

// narrowed leaves out what an edit would write again. New lines go at the end of the line above, to which they belong.
func narrowed(old string, edit udiff.Edit) udiff.Edit {
	for edit.Start < edit.End && edit.New != "" && old[edit.Start] == edit.New[0] {
		edit.Start, edit.New = edit.Start+1, edit.New[1:]
	}
	for edit.Start < edit.End && edit.New != "" && old[edit.End-1] == edit.New[len(edit.New)-1] {
		edit.End, edit.New = edit.End-1, edit.New[:len(edit.New)-1]
	}
	if lines, whole := strings.CutSuffix(edit.New, "\n"); whole && edit.Start == edit.End && strings.HasSuffix(old[:edit.Start], "\n") {
		return udiff.Edit{Start: edit.Start - 1, End: edit.Start - 1, New: "\n" + lines}
	}
	return edit
}
