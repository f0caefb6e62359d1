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

// parseTemplate returns a template's own body and its definitions, by name.
func parseTemplate(name, source string) (defined map[string]*parse.Tree, err error) {
	tree, defined := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	_, err = tree.Parse(source, "", "", defined)
	return defined, err
}

func (sources meteredSources) add(source string, defined map[string]*parse.Tree) {
	sources[source] = withMeter(source, defined)
}

// meterSource meters the text that tpl is about to run. Anything that tpl will refuse is left for it to report.
func meterSource(value any) any {
	source, _ := value.(string)
	if !strings.Contains(source, "{{") {
		return value
	}
	defined, err := parseTemplate("tpl", source)
	if err != nil {
		return value
	}
	return string(withMeter(source, defined))
}

// meterCalls matches what withMeter inserts, which Helm's errors may quote.
var meterCalls = regexp.MustCompile(`\{\{- meterStep \d+}}| \| meter(Printed|Assigned)|meterSource +`)

// withMeter returns a template with the meter's calls in it. defined holds what its source parses to.
func withMeter(source string, defined map[string]*parse.Tree) []byte {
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
	return append(metered, source[from:]...)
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

// quoted matches a string or a character, which may hold anything.
const quoted = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`"

var (
	// pipelineText matches from the start of a pipeline to the end of its action.
	pipelineText = regexp.MustCompile(`^(?s)((?:` + quoted + "|[^\"`'])*?)(?:\\s-)?}}")
	// operandPart matches what may nest in an operand, or end it.
	operandPart = regexp.MustCompile(quoted + `|[()|}\s]`)
)

func meterList(insertions []insertion, source string, list *parse.ListNode) []insertion {
	if list == nil {
		return insertions
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			insertions = meterTpl(insertions, source, node.Pipe)
			call := " | meterPrinted"
			if len(node.Pipe.Decl) > 0 {
				call = " | meterAssigned"
			}
			// A pipeline may end in a bar that leads nowhere.
			if match := pipelineText.FindStringSubmatch(source[node.Pipe.Pos:]); match != nil && !strings.HasSuffix(strings.TrimSpace(match[1]), "|") {
				insertions = append(insertions, insertion{node.Pipe.Pos + parse.Pos(len(match[1])), call})
			}
		case *parse.TemplateNode:
			insertions = meterTpl(insertions, source, node.Pipe)
		case *parse.RangeNode:
			insertions = meterBranch(append(insertions, stepAt(node.List)), source, node.BranchNode)
		case *parse.IfNode:
			insertions = meterBranch(insertions, source, node.BranchNode)
		case *parse.WithNode:
			insertions = meterBranch(insertions, source, node.BranchNode)
		}
	}
	return insertions
}

func meterBranch(insertions []insertion, source string, branch parse.BranchNode) []insertion {
	insertions = meterTpl(insertions, source, branch.Pipe)
	return meterList(meterList(insertions, source, branch.List), source, branch.ElseList)
}

// meterTpl turns each "tpl TEXT" within an operand into "tpl (meterSource TEXT)".
func meterTpl(insertions []insertion, source string, operand parse.Node) []insertion {
	if chain, ok := operand.(*parse.ChainNode); ok {
		operand = chain.Node
	}
	pipe, _ := operand.(*parse.PipeNode)
	if pipe == nil {
		return insertions
	}
	for _, command := range pipe.Cmds {
		if name, ok := command.Args[0].(*parse.IdentifierNode); ok && name.Ident == "tpl" && len(command.Args) > 1 {
			after := name.Pos + parse.Pos(len(name.Ident))
			end := after + parse.Pos(operandLength(source[after:]))
			insertions = append(insertions, insertion{after, " (meterSource"}, insertion{end, ")"})
		}
		for _, argument := range command.Args {
			insertions = meterTpl(insertions, source, argument)
		}
	}
	return insertions
}

// operandLength measures the operand that a text starts with, and the space before it. The parser keeps no ends.
func operandLength(text string) int {
	length, depth := len(text)-len(strings.TrimLeft(text, " \t\r\n")), 0
	for {
		found := operandPart.FindStringIndex(text[length:])
		switch part := text[length:][found[0]:found[1]]; {
		case part == "(":
			depth++
		case depth == 0 && len(part) == 1:
			return length + found[0]
		case part == ")":
			depth--
		}
		length += found[1]
	}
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
