package check

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// maxEvalDepth bounds the work, since each eval within an eval parses its text again.
const maxEvalDepth = 8

// errTrap finds a trap on ERR, which would replace the one that stops the command when a step fails.
func errTrap(field Field, script *shell.Script) []Finding {
	call := findErrTrap(script, maxEvalDepth)
	if call == nil {
		return nil
	}
	return []Finding{field.errorAt(script.Position(call.Args[0].Pos()), ErrTrap,
		"changes the ERR trap, which the command needs in order to stop when something fails. "+
			"Remove ERR from this `trap`; to handle a failure, write `command || handler`.")}
}

func findErrTrap(script *shell.Script, evalsLeft int) *syntax.CallExpr {
	for node := range script.Nodes() {
		if call, ok := node.(*syntax.CallExpr); ok && changesErrTrap(call, evalsLeft) {
			return call
		}
	}
	return nil
}

func changesErrTrap(call *syntax.CallExpr, evalsLeft int) bool {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = shell.Unquote(word)
	}
	for len(words) > 0 {
		options, operands := splitOptions(words[1:])
		switch words[0] {
		case "builtin", "command":
			if strings.ContainsAny(options, "vV") { // These only describe the command.
				return false
			}
			words = operands
		case "eval":
			if evalsLeft == 0 {
				return false
			}
			inner, err := shell.Parse(strings.Join(operands, " "))
			return err == nil && findErrTrap(inner, evalsLeft-1) != nil
		case "trap":
			// Every option of trap only prints. Its first operand is the action, unless it stands alone and resets.
			if len(operands) > 1 {
				operands = operands[1:]
			}
			return options == "" && slices.ContainsFunc(operands, namesErr)
		default:
			return false
		}
	}
	return false
}

// splitOptions reads arguments as a builtin does, and returns the option letters.
func splitOptions(args []string) (options string, operands []string) {
	var letters strings.Builder
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := args[0]
		args = args[1:]
		if option == "--" {
			break
		}
		letters.WriteString(option[1:])
	}
	return letters.String(), args
}

// namesErr also looks inside a list such as {ERR,EXIT}.
func namesErr(signal string) bool {
	for name := range strings.SplitSeq(strings.Trim(signal, "{}"), ",") {
		if strings.EqualFold(name, "ERR") {
			return true
		}
	}
	return false
}
