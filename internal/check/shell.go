package check

import (
	"errors"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// The findings that make a text unfit to put in a command. A save cannot be forced past them.
const (
	ShellSyntax      Code = "shell-syntax"
	ControlCharacter Code = "control-character"
	TooLarge         Code = "too-large"
	ErrTrap          Code = "err-trap"
)

// parseShell checks that text, as the user sent it, can be put in a command. It stops at the first mistake,
// since what follows one cannot be read reliably.
func parseShell(field Field, text string) (*shell.Script, []Finding) {
	if len(text) > shell.MaxBytes {
		return nil, []Finding{field.errorAt(shell.Position{}, TooLarge, fmt.Sprintf(
			"is %d bytes, over the limit of %d (%d KiB). Shorten it, or move the long part to a file that it reads.",
			len(text), shell.MaxBytes, shell.MaxBytes>>10))}
	}
	text = shell.Normalize(text)
	if findings := characters(field, text); len(findings) > 0 {
		return nil, findings
	}
	script, err := shell.Parse(text)
	if err != nil {
		return nil, []Finding{unparsed(field, err)}
	}
	return script, errTrap(field, script)
}

func unparsed(field Field, err error) Finding {
	if invalid, ok := errors.AsType[*shell.SyntaxError](err); ok {
		return field.errorAt(invalid.Position, ShellSyntax, fmt.Sprintf("is not valid bash: %s. %s", invalid.Cause, invalid.Fix))
	}
	var at shell.Position
	if deep, ok := errors.AsType[*shell.DepthError](err); ok {
		at = deep.Position
	}
	return field.errorAt(at, TooLarge, fmt.Sprintf(
		"is nested more than %d levels deep. Close the brackets that are left open, or move the inner part to a function.", shell.MaxDepth))
}
