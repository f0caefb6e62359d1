package main

import (
	"fmt"
	"io"
	"reflect"

	"github.com/alecthomas/kong"
)

// refuseRepeatedFlags catches a flag with one value that is given two, of which the parser would drop the first.
// The server's verbs only warn: deployments override a flag by adding to a command line, and a console must still
// start after an upgrade.
func refuseRepeatedFlags(parsed *kong.Context, warnings io.Writer) error {
	earlier := map[*kong.Flag]*kong.Path{}
	for _, part := range parsed.Path {
		flag := part.Flag
		if flag == nil || flag.IsCumulative() {
			continue
		}
		before, repeated := earlier[flag]
		earlier[flag] = part
		if !repeated || reflect.DeepEqual(valueAt(parsed, before), valueAt(parsed, part)) {
			continue
		}
		// The values are left out, since one may be a key.
		if !isServerVerb(parsed.Selected()) {
			return fmt.Errorf("--%s is given more than once, and takes one value", flag.Name)
		}
		_, _ = fmt.Fprintf(warnings, "cloudpilot-console: --%s is given more than once; the last is used\n", flag.Name)
	}
	return nil
}

func isServerVerb(verb *kong.Node) bool {
	group := verb.ClosestGroup()
	return group != nil && group.Key == "Server"
}

// valueAt returns the value that one use of a flag gives it. The parser keeps only the last, so this parses up to it.
func valueAt(parsed *kong.Context, use *kong.Path) any {
	upToUse := parsed.Args[:len(parsed.Args)-len(use.Remainder())]
	traced, _ := kong.Trace(parsed.Kong, upToUse) // It returns no error.
	return traced.FlagValue(use.Flag)
}
