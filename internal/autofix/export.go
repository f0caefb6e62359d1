package autofix

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var (
	errNoPlace = errors.New(
		"is built in a way that cannot be edited safely, such as from text that another export shares")
	errEndsEarly = errors.New("is not set, and Pre Run may return or exit before an export at its end would run")
)

// MergeValues returns normalized Pre Run with some YAML merged into a component's values, as MergeYAML does it. Its
// error is a sentence that says why that cannot be done.
func MergeValues(preRun string, record values.Record, comp component.Name, over string) (string, error) {
	name := comp.Spec().ValuesVariable
	merged, err := mergeValues(preRun, record, name, over)
	if err != nil {
		return "", fmt.Errorf("%s %w.", name, err) // Pages show it as it is.
	}
	return merged, nil
}

func mergeValues(preRun string, record values.Record, name, over string) (string, error) {
	before, err := readSource(preRun, record)
	if err != nil {
		return "", err
	}
	variable, isSet := before.environment.Lookup(name)
	switch {
	case !isSet && before.environment.Opaque >= 0:
		line := shell.PositionAt(preRun, before.environment.Opaque).Line
		return "", fmt.Errorf("may be set by the command on line %d, so only a run knows its values", line)
	case !variable.Value.Known():
		return "", fmt.Errorf("%s, so only a run knows its values", variable.Value.Doubt)
	case isSet && variable.Reach != shell.Exported:
		return "", errors.New("is set, but may not be exported when Pre Run ends")
	}
	wanted, err := MergeYAML(variable.Value.String(), over)
	if err != nil || wanted == variable.Value.String() {
		return preRun, err
	}
	var candidates []source
	if isSet {
		candidates = before.edited(name, over)
	} else if appended, err := before.with(withExport(preRun, name, wanted)); err == nil {
		candidates = []source{appended}
	} else {
		return "", err
	}
	for _, after := range candidates {
		if result, _ := after.environment.Lookup(name); result.Reach == shell.Exported && readsAs(result.Value, wanted) && before.exportsLike(after, name) {
			return after.text, nil
		}
	}
	if !isSet {
		return "", errEndsEarly
	}
	return "", errNoPlace
}

func withExport(preRun, name, text string) string {
	if preRun != "" && !strings.HasSuffix(preRun, "\n") {
		preRun += "\n"
	}
	return preRun + "export " + name + "=" + shell.Quote("\n"+text) + "\n"
}

// edited returns what Pre Run might be with YAML merged into a variable that it sets.
func (s source) edited(name, over string) []source {
	masked, masks, err := s.masked()
	if err != nil {
		return nil
	}
	variable, _ := masked.environment.Lookup(name)
	merged, err := MergeYAML(variable.Value.String(), over)
	if err != nil {
		return nil
	}
	return masked.rewritten(variable, merged, masks)
}

// rewritten returns what a masked Pre Run might be with another value for a variable, gentlest first, and unmasked.
func (s source) rewritten(variable shell.Variable, value string, masks masks) (candidates []source) {
	texts := []string{s.withValue(variable.Value, value)}
	if index := s.indexAt(variable.Name, variable.Offset); index >= 0 {
		// Writing the whole of it anew would cut its tie to a variable that it is made from.
		if assignment := s.assignments(variable.Name)[index]; !assignment.Append && !expands(assignment) {
			texts = append(texts, s.replaced(s.spanOf(assignment), variable.Name+"="+shell.Quote(value)))
		}
	}
	for _, text := range texts {
		if masked, err := s.with(text); err == nil {
			if restored, err := s.with(masks.restore(masked)); err == nil {
				candidates = append(candidates, restored)
			}
		}
	}
	return candidates
}

func expands(root syntax.Node) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		_, isExpansion := node.(*syntax.ParamExp)
		found = found || isExpansion
		return !found
	})
	return found
}

// readsAs reports whether Helm would read the same values from a variable as from a text.
func readsAs(value shell.Value, text string) bool {
	got, errGot := parse(value.String())
	wanted, errWanted := parse(text)
	return value.Known() && errGot == nil && errWanted == nil && reflect.DeepEqual(got.tree, wanted.tree)
}

// mergeExports moves the values of an overwritten export into the one that replaces it, which wins where they differ.
func mergeExports(before source, offset int) (string, bool) {
	at := slices.IndexFunc(before.environment.Remarks, func(remark shell.Remark) bool {
		return remark.Kind == shell.Overwritten && remark.Offset == offset && isValuesVariable(remark.Variable)
	})
	if at < 0 {
		return "", false
	}
	remark := before.environment.Remarks[at]
	name := remark.Variable
	lost, later := before.indexAt(name, remark.Offset), before.indexAt(name, remark.Later)
	if lost < 0 || later <= lost {
		return "", false
	}
	wanted, ok := before.bothMerged(name, lost, later)
	masked, masks, err := before.masked()
	if !ok || err != nil || len(masked.assignments(name)) <= later {
		return "", false
	}
	merged, ok := masked.bothMerged(name, lost, later)
	if !ok {
		return "", false
	}
	for _, candidate := range masked.rewritten(masked.after(name, later), merged, masks) {
		for _, text := range candidate.without(name, lost) {
			after, err := before.with(text)
			if err == nil && len(after.assignments(name)) >= later && readsAs(after.after(name, later-1).Value, wanted) && before.exportsLike(after, name) {
				return text, true
			}
		}
	}
	return "", false
}

func (s source) bothMerged(name string, lost, later int) (string, bool) {
	first, second := s.after(name, lost).Value, s.after(name, later).Value
	merged, err := MergeYAML(first.String(), second.String())
	return merged, err == nil && first.Known() && second.Known()
}

// without returns what Pre Run might be without an assignment: with all of it gone, or only its value.
func (s source) without(name string, index int) []string {
	all := s.assignments(name)
	if index >= len(all) {
		return nil
	}
	for node := range s.script.Nodes() {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			if len(command.Args) == 0 && slices.Equal(command.Assigns, all[index:index+1]) {
				return []string{s.withoutStatement(statement)}
			}
		case *syntax.DeclClause:
			if !slices.Contains(command.Args, all[index]) {
				continue
			}
			own := s.spanOf(all[index])
			// The later assignment may rely on this one's export.
			bare := s.replaced(own, name)
			namesAnother := func(arg *syntax.Assign) bool { return arg != all[index] && arg.Name != nil }
			if !slices.ContainsFunc(command.Args, namesAnother) {
				return []string{s.withoutStatement(statement), bare}
			}
			// It goes with the blanks and the continued lines that part it from the word before.
			before := command.Variant.End()
			if at := slices.Index(command.Args, all[index]); at > 0 {
				before = command.Args[at-1].End()
			}
			return []string{s.replaced(span{s.script.Offset(before), own.end}, ""), bare}
		}
	}
	return nil
}

// withoutStatement takes its line too, if it has that to itself.
func (s source) withoutStatement(statement *syntax.Stmt) string {
	whole := s.spanOf(statement)
	head, rest := strings.TrimRight(s.text[:whole.start], " \t"), strings.TrimLeft(s.text[whole.end:], " \t")
	if (head == "" || strings.HasSuffix(head, "\n")) && strings.HasPrefix(rest, "\n") {
		return head + rest[1:]
	}
	return s.text[:whole.start] + rest
}
