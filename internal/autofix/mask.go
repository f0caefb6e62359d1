package autofix

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// masks are the expansions inside values, such as $CLUSTER_NAME. While values are merged, a plain word stands for
// each, so that it stays a variable wherever it ends up.
type masks []string

const maskFormat = "cloudpilotmask%dx"

var maskWord = regexp.MustCompile(`cloudpilotmask(\d+)x`)

// masked returns Pre Run with those words. A variable that holds YAML of its own is left, so that a merge sees into it.
func (s source) masked() (source, masks, error) {
	var found masks
	var edits []udiff.Edit
	var within []span
	covered := 0
	for node := range s.script.Nodes() {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && s.holdsYAML(node.Name.Value) {
				within = append(within, s.spanOf(node))
			}
		case *syntax.Redirect:
			if node.Hdoc != nil && len(node.Hdoc.Parts) > 0 {
				within = append(within, s.spanOf(node.Hdoc))
			}
		case *syntax.ParamExp:
			at := s.spanOf(node)
			if at.start < covered || node.Param == nil || s.holdsYAML(node.Param.Value) || !slices.ContainsFunc(within, at.isIn) {
				continue
			}
			if !slices.Contains(found, s.text[at.start:at.end]) {
				found = append(found, s.text[at.start:at.end])
			}
			word := fmt.Sprintf(maskFormat, slices.Index(found, s.text[at.start:at.end]))
			edits, covered = append(edits, udiff.Edit{Start: at.start, End: at.end, New: word}), at.end
		}
	}
	text, err := udiff.Apply(s.text, edits)
	if err != nil || maskWord.MatchString(s.text) {
		return source{}, nil, errNoPlace
	}
	masked, err := s.with(text)
	return masked, found, err
}

var yamlStructure = regexp.MustCompile(`:\s|\n|^\s*[\[{]`)

func (s source) holdsYAML(name string) bool {
	variable, _ := s.environment.Lookup(name)
	return isValuesVariable(name) || yamlStructure.MatchString(variable.Value.String())
}

func isValuesVariable(name string) bool {
	return slices.ContainsFunc(component.All, func(comp component.Name) bool { return comp.Spec().ValuesVariable == name })
}

// restore puts the expansions back, each in the quoting of the place where it now stands.
func (m masks) restore(masked source) string {
	var restored strings.Builder
	all, copied := masked.regions(), 0
	for _, match := range maskWord.FindAllStringSubmatchIndex(masked.text, -1) {
		if index, err := strconv.Atoi(masked.text[match[2]:match[3]]); err == nil && index < len(m) {
			restored.WriteString(masked.text[copied:match[0]] + all.at(match[0]).expansion(m[index]))
			copied = match[1]
		}
	}
	return restored.String() + masked.text[copied:]
}
