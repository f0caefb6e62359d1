package helmchart

import (
	"maps"
	"slices"
	"text/template/parse"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Reads is a tree of the value paths that templates name, whether or not the branch that names one is taken.
// It is how a key under a feature that is off can be told from one that nothing reads.
type Reads struct {
	Children map[string]*Reads
	// Whole means that the value is written out or ranged over, so that any key under it counts.
	Whole bool
	// Handed means that the value is passed to something whose use of it cannot be seen from here.
	Handed bool
}

// Child returns what is read under a key, or nil. It may be called on nil.
func (r *Reads) Child(key string) *Reads {
	if r == nil {
		return nil
	}
	return r.Children[key]
}

// at returns the node at a path, adding it if need be.
func (r *Reads) at(path values.Path) *Reads {
	for _, key := range path {
		if r.Children == nil {
			r.Children = map[string]*Reads{}
		}
		if r.Children[key] == nil {
			r.Children[key] = &Reads{}
		}
		r = r.Children[key]
	}
	return r
}

// scan notes what a chart's templates read. A library chart's are run with its parent's values.
// parsed is told of each template, since parsing them is most of the work of loading a chart.
func (r *Reads) scan(loaded *chartv2.Chart, parsed func(source string, defined map[string]*parse.Tree)) {
	all := &templates{bodies: map[string]*parse.ListNode{}, followed: map[call]bool{}, open: map[string]bool{}}
	for _, file := range loaded.Templates {
		// A template that does not parse fails the render, which reports it.
		if defined, err := parseTemplate(file.Name, string(file.Data)); err == nil {
			parsed(string(file.Data), defined)
			for name, template := range defined {
				all.bodies[name] = template.Root
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all.bodies)) {
		scope{templates: all, root: r, variables: map[string]*Reads{}}.walk(all.bodies[name])
	}
	for _, subchart := range loaded.Dependencies() {
		if subchart.Metadata.Type == "library" {
			r.scan(subchart, parsed)
		}
	}
}

// templates are those of one chart, by name.
type templates struct {
	bodies   map[string]*parse.ListNode
	followed map[call]bool
	// open has those that are being followed now.
	open map[string]bool
}

type call struct {
	name     string
	argument *Reads
}

// include follows a value into the template that it is passed to, if that is one of the chart's and does not call itself.
func (s scope) include(name string, argument *Reads) {
	body, known := s.bodies[name]
	switch {
	case !known || s.open[name]:
		hand(argument)
	case argument != nil && !s.followed[call{name, argument}]:
		s.followed[call{name, argument}], s.open[name] = true, true
		scope{s.templates, s.root, argument, map[string]*Reads{"$": argument}}.walk(body)
		s.open[name] = false
	}
}

// scope says which values the dot and the variables stand for at one point of a template. Nil is anything else.
type scope struct {
	*templates
	root, dot *Reads
	variables map[string]*Reads
}

func (s scope) nested(dot *Reads) scope {
	return scope{s.templates, s.root, dot, maps.Clone(s.variables)}
}

func (s scope) walk(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if result := s.pipeline(node.Pipe); result != nil && len(node.Pipe.Decl) == 0 {
				result.Whole = true
			}
		case *parse.IfNode:
			inner := s.nested(s.dot)
			inner.pipeline(node.Pipe)
			inner.walk(node.List)
			inner.walk(node.ElseList)
		case *parse.WithNode:
			inner := s.nested(s.dot)
			inner.nested(inner.pipeline(node.Pipe)).walk(node.List)
			inner.walk(node.ElseList)
		case *parse.RangeNode:
			if ranged := s.nested(s.dot).pipeline(node.Pipe); ranged != nil {
				ranged.Whole = true
			}
			body := s.nested(nil)
			for _, variable := range node.Pipe.Decl {
				delete(body.variables, variable.Ident[0])
			}
			body.walk(node.List)
			s.walk(node.ElseList)
		case *parse.TemplateNode:
			s.include(node.Name, s.pipeline(node.Pipe))
		}
	}
}

// pipeline returns the value that a pipeline results in, if it is one of the values unchanged.
func (s scope) pipeline(pipe *parse.PipeNode) (result *Reads) {
	if pipe == nil {
		return nil
	}
	for _, command := range pipe.Cmds {
		result = s.command(command, result)
	}
	for _, variable := range pipe.Decl {
		if pipe.IsAssign {
			// The variable outlives this scope, where it may hold either.
			hand(result, s.variables[variable.Ident[0]])
		}
		s.variables[variable.Ident[0]] = result
	}
	return result
}

func (s scope) command(command *parse.CommandNode, piped *Reads) *Reads {
	var operands []*Reads
	var keys values.Path
	for _, argument := range command.Args {
		if text, ok := argument.(*parse.StringNode); ok {
			keys = append(keys, text.Text)
		}
		operands = append(operands, s.operand(argument))
	}
	function, ok := command.Args[0].(*parse.IdentifierNode)
	if !ok {
		return operands[0]
	}
	given := slices.DeleteFunc(append(operands, piped), func(operand *Reads) bool { return operand == nil })
	switch function.Ident {
	case "toYaml", "mustToYaml", "toYamlPretty", "toJson", "mustToJson", "toPrettyJson", "toRawJson", "toToml":
		for _, operand := range given {
			operand.Whole = true
		}
	case "not", "empty", "eq", "ne", "len", "kindIs", "typeIs":
	case "include":
		if len(keys) == 1 && len(given) == 1 && command.Args[1].Type() == parse.NodeString {
			s.include(keys[0], given[0])
		} else {
			hand(given...)
		}
	case "index", "get", "hasKey":
		if len(operands) > 2 && operands[1] != nil && len(keys) == len(operands)-2 {
			return operands[1].at(keys)
		}
		hand(given...)
	case "default", "required", "and", "or", "coalesce", "deepCopy":
		if len(given) == 1 {
			return given[0]
		}
		hand(given...)
	default:
		hand(given...)
	}
	return nil
}

func hand(operands ...*Reads) {
	for _, operand := range operands {
		if operand != nil {
			operand.Handed = true
		}
	}
}

func (s scope) operand(node parse.Node) *Reads {
	switch node := node.(type) {
	case *parse.DotNode:
		return s.dot
	case *parse.FieldNode:
		return s.follow(s.dot, node.Ident)
	case *parse.VariableNode:
		return s.follow(s.variables[node.Ident[0]], node.Ident[1:])
	case *parse.ChainNode:
		return s.follow(s.operand(node.Node), node.Field)
	case *parse.PipeNode:
		return s.pipeline(node)
	}
	return nil
}

// follow goes down some fields. From something unknown, a field named Values is taken to be the chart's.
func (s scope) follow(from *Reads, fields []string) *Reads {
	if from != nil {
		return from.at(fields)
	}
	if at := slices.Index(fields, "Values"); at >= 0 {
		return s.root.at(fields[at+1:])
	}
	return nil
}
