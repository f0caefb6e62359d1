package script

import (
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

// shape is what decides the lines of a command. It holds no user's text, so there are few.
type shape struct {
	Purpose                       string
	Sample, PreRun, PostRun, Tabs bool
	// Guards and Exports are names with spaces between them.
	Guards, Exports string
}

func (c *Command) shape() shape {
	names := make([]string, len(c.Exports))
	for i, export := range c.Exports {
		names[i] = export.Name
	}
	return shape{
		Purpose: c.Purpose, Sample: c.Sample, PreRun: c.PreRun != "", PostRun: c.PostRun != "",
		Tabs:   strings.Contains(c.PreRun, "\t") || strings.Contains(c.PostRun, "\t"),
		Guards: strings.Join(c.Guards, " "), Exports: strings.Join(names, " "),
	}
}

// piece is fixed text, and the slot that follows it. nth counts the earlier slots of that name.
type piece struct {
	text, slot string
	nth        int
}

const slotMark = "\x00"

var commandTemplate = template.Must(template.New("command.sh.tmpl").Funcs(functions()).ParseFS(templates.Shell, "command/command.sh.tmpl"))

// functions takes a few of sprig's by name. Its quoting functions are not safe for a shell, and others read the environment.
func functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	return template.FuncMap{
		"splitList": all["splitList"], "compact": all["compact"],
		"slot": func(name string) string { return slotMark + name + slotMark },
	}
}

// outlines holds each shape's pieces, since running the template would be a quarter of the work of serving a command.
var outlines sync.Map

func (s shape) outline() ([]piece, error) {
	known, _ := outlines.Load(s)
	if pieces, ok := known.([]piece); ok {
		return pieces, nil
	}
	var marked strings.Builder
	if err := commandTemplate.Execute(&marked, s); err != nil {
		return nil, err
	}
	var pieces []piece
	seen := map[string]int{}
	for rest := marked.String(); rest != ""; {
		var next piece
		next.text, rest, _ = strings.Cut(rest, slotMark)
		next.slot, rest, _ = strings.Cut(rest, slotMark)
		next.nth = seen[next.slot]
		seen[next.slot]++
		pieces = append(pieces, next)
	}
	outlines.Store(s, pieces)
	return pieces, nil
}
