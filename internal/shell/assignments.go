package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

var (
	// assignmentWord matches a word that is an assignment, or a script that exports one.
	assignmentWord = regexp.MustCompile(`^(?:export )?([A-Za-z_]\w*)=`)
	// takeAssignments are the commands that accept such a word, and set nothing in this shell.
	takeAssignments = []string{"set", "env", "bash", "sh", "sudo"}
)

// findFalseAssignment finds what looks as if it gave the environment a variable, and does not.
func (r *reader) findFalseAssignment(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		if len(node.Args) == 0 || !slices.Contains(takeAssignments, node.Args[0].Lit()) {
			return
		}
		for _, argument := range node.Args[1:] {
			if match := assignmentWord.FindStringSubmatch(Unquote(argument)); match != nil {
				r.remark(Argument, match[1], argument)
			}
		}
	case *syntax.DeclClause:
		for _, argument := range node.Args {
			if argument.Name != nil && argument.Value != nil && expandsToSeveral(*argument.Value) {
				r.remark(Braces, argument.Name.Value, argument)
			}
		}
	case *syntax.Assign:
		if node.Array != nil && node.Name != nil {
			r.remark(Array, node.Name.Value, node)
		} else if name := expandedName(node); name != "" {
			r.remark(Expanded, name, node)
		}
	}
}

// expandsToSeveral reports whether a word has braces such as {a,b}. It takes a copy, which SplitBraces rewrites.
func expandsToSeveral(word syntax.Word) bool {
	return syntax.SplitBraces(&word) && slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		_, isBraces := part.(*syntax.BraceExp)
		return isBraces
	})
}

// expandedName returns X for a declaration's argument $X=value, and otherwise "".
func expandedName(argument *syntax.Assign) string {
	if argument.Name != nil || argument.Value == nil || len(argument.Value.Parts) < 2 {
		return ""
	}
	name, _ := argument.Value.Parts[0].(*syntax.ParamExp)
	rest, _ := argument.Value.Parts[1].(*syntax.Lit)
	if name == nil || name.Param == nil || rest == nil || !strings.HasPrefix(rest.Value, "=") {
		return ""
	}
	return name.Param.Value
}

// standsForExport reports whether a command is a misspelt export, or another shell's.
func standsForExport(name string, arguments []*syntax.Word) bool {
	return name == "setenv" || name != "export" && len(arguments) > 0 &&
		assignmentWord.MatchString(Unquote(arguments[0])) && spelling.Nearest(name, []string{"export"}) != ""
}
