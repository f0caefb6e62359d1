package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script asks the program itself, so completion never falls behind an upgrade.
var completionScripts = map[string]string{
	"bash": `_cloudpilot_console() {
  local IFS=$'\n'
  COMPREPLY=($("${1/#\~/$HOME}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _cloudpilot_console cloudpilot-console
`,
	"zsh": `_cloudpilot_console() {
  local -a found
  found=(${(f)"$("${words[1]/#\~/$HOME}" complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ${#found} )); then compadd -- "${found[@]}"; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _cloudpilot_console cloudpilot-console
`,
	"fish": `complete -c cloudpilot-console -a '(cloudpilot-console complete -- (commandline -opc)[2..] (commandline -ct | string collect --allow-empty))'
`,
}

// Completion prints a shell's completion script.
type Completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Help shows how to load it.
func (Completion) Help() string {
	return "Examples:\n\n  eval \"$(cloudpilot-console completion bash)\"\n  cloudpilot-console completion fish | source"
}

// Run prints the script.
func (c Completion) Run(s *Session) error {
	_, err := fmt.Fprint(s.Out, completionScripts[c.Shell])
	return err
}

// Complete is what the scripts call.
type Complete struct {
	Words []string `arg:"" optional:""`
}

// Run prints what the last word could become.
func (c Complete) Run(s *Session, parsed *kong.Context) error {
	if len(c.Words) == 0 {
		return nil
	}
	typed, partial := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	// Bash makes three words of --flag=value and replaces only the value. The others keep it as one.
	var kept string
	if flag, value, joined := strings.Cut(partial, "="); joined && strings.HasPrefix(flag, "--") {
		typed, partial, kept = append(typed, flag), value, flag+"="
	} else if partial == "=" {
		partial = ""
	}
	typed = slices.DeleteFunc(typed, func(word string) bool { return word == "=" })
	for _, candidate := range candidates(parsed.Model.Node, typed, partial) {
		if strings.HasPrefix(candidate, partial) {
			_, _ = fmt.Fprintln(s.Out, kept+candidate)
		}
	}
	return nil
}

func candidates(node *kong.Node, typed []string, partial string) (found []string) {
	for _, word := range typed {
		if at := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); at >= 0 {
			node = node.Children[at]
		}
	}
	var flags []string
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(typed) > 0 && typed[len(typed)-1] == "--"+flag.Name && !flag.IsBool() {
			return slices.DeleteFunc(flag.EnumSlice(), func(word string) bool { return word == "" })
		}
		flags = append(flags, "--"+flag.Name)
	}
	if strings.HasPrefix(partial, "-") {
		return flags
	}
	for _, child := range node.Children {
		if !child.Hidden {
			found = append(found, child.Name)
		}
	}
	if len(node.Positional) > 0 && node.Positional[0].Enum != "" {
		return node.Positional[0].EnumSlice()
	}
	return found
}
