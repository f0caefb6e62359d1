package helmchart

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// meteredSources holds each of a chart's templates with the meter's calls in it, by its own text.
type meteredSources map[string][]byte

// apply gives a loaded chart and its subcharts the metered templates.
func (sources meteredSources) apply(loaded *chartv2.Chart) {
	for i, file := range loaded.Templates {
		if metered, ok := sources[string(file.Data)]; ok {
			loaded.Templates[i] = &common.File{Name: file.Name, Data: metered}
		}
	}
	for _, subchart := range loaded.Dependencies() {
		sources.apply(subchart)
	}
}

// insertion is text to put into a template. None has a line break, so Helm's errors keep their lines.
type insertion struct {
	at   parse.Pos
	text string
}

// add meters a template. defined holds what its source parses to.
func (sources meteredSources) add(source string, defined map[string]*parse.Tree) {
	var insertions []insertion
	for _, tree := range defined {
		insertions = meterBody(insertions, source, tree.Root)
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return int(a.at - b.at) })
	var metered []byte
	var from parse.Pos
	for _, each := range insertions {
		metered, from = append(append(metered, source[from:each.at]...), each.text...), each.at
	}
	sources[source] = append(metered, source[from:]...)
}

// meterBody meters a list that may be run many times.
func meterBody(insertions []insertion, source string, body *parse.ListNode) []insertion {
	// An empty definition must stay empty, or it would replace another of its name.
	if !parse.IsEmptyTree(body) {
		insertions = append(insertions, stepAt(body))
	}
	return meterList(insertions, source, body)
}

// stepAt trims to its left, where there is only space that the action after it may have trimmed.
func stepAt(body *parse.ListNode) insertion {
	return insertion{body.Pos, fmt.Sprintf("{{- meterStep %d}}", textBytes(body))}
}

// pipelineText matches from the start of a pipeline to the end of its action. Quotes may hold braces.
var pipelineText = regexp.MustCompile("^(?s)((?:\"(?:\\\\.|[^\"\\\\])*\"|`[^`]*`|'(?:\\\\.|[^'\\\\])*'|[^\"`'])*?)(?:\\s-)?}}")

func meterList(insertions []insertion, source string, list *parse.ListNode) []insertion {
	if list == nil {
		return insertions
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			call := " | meterPrinted"
			if len(node.Pipe.Decl) > 0 {
				call = " | meterAssigned"
			}
			// A pipeline may end in a bar that leads nowhere.
			if match := pipelineText.FindStringSubmatch(source[node.Pipe.Pos:]); match != nil && !strings.HasSuffix(strings.TrimSpace(match[1]), "|") {
				insertions = append(insertions, insertion{node.Pipe.Pos + parse.Pos(len(match[1])), call})
			}
		case *parse.RangeNode:
			insertions = meterList(meterList(append(insertions, stepAt(node.List)), source, node.List), source, node.ElseList)
		case *parse.IfNode:
			insertions = meterList(meterList(insertions, source, node.List), source, node.ElseList)
		case *parse.WithNode:
			insertions = meterList(meterList(insertions, source, node.List), source, node.ElseList)
		}
	}
	return insertions
}

// textBytes is the most of its own text that one run of a list writes, outside the loops in it.
func textBytes(list *parse.ListNode) (bytes int) {
	if list == nil {
		return 0
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			bytes += len(node.Text)
		case *parse.IfNode:
			bytes += max(textBytes(node.List), textBytes(node.ElseList))
		case *parse.WithNode:
			bytes += max(textBytes(node.List), textBytes(node.ElseList))
		}
	}
	return bytes
}
