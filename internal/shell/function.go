package shell

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrameCount bounds how deep calls are followed, which also ends a recursion.
const maxFrameCount = 16

// followedCommands are those whose usual meaning the reader relies on, even if a function has the name.
var followedCommands = []string{
	"export", "declare", "typeset", "readonly", "local", "let", "cat", "command", "builtin", "command_not_found_handle",
}

// frame is one call of a function.
type frame struct {
	// arguments is nil if they are not known.
	arguments []Value
	// hidden holds the variables that its local ones stand in front of.
	hidden map[string]hiddenVariable
	// unsure is the reader's count at the call.
	unsure int
}

type hiddenVariable struct {
	Variable
	// always is false if it is hidden only on some paths.
	always bool
}

func (r *reader) newFrame(arguments []Value) *frame {
	return &frame{arguments: arguments, hidden: map[string]hiddenVariable{}, unsure: r.unsure}
}

func (r *reader) define(declaration *syntax.FuncDecl) {
	if declaration.Name == nil {
		return
	}
	name := declaration.Name.Value
	r.functions[name], r.succeeded = declaration.Body, yes
	// The parser puts all of `f() { a; } && b` in the body.
	_, runsOn := declaration.Body.Cmd.(*syntax.BinaryCmd)
	if runsOn || r.unsure > 0 || r.subshells > 0 {
		r.functions[name] = nil
	}
	if runsOn {
		r.opaque(declaration)
	}
	if slices.Contains(followedCommands, name) {
		r.giveUp(declaration)
	}
}

// invoke reads a function's body in the place of a call.
func (r *reader) invoke(body *syntax.Stmt, call *syntax.CallExpr) {
	if body == nil || len(r.frames) >= maxFrameCount || !r.canReread(body, 1) {
		r.opaque(call)
		return
	}
	// Bash's versions differ on what becomes of an assignment before a function's name.
	if len(call.Assigns) > 0 {
		r.opaque(call)
		defer r.opaque(call)
	}
	arguments, _ := r.fields(call.Args)
	own := r.newFrame(arguments)
	r.frames = append(r.frames, own)
	r.statement(body)
	r.returned = no
	r.frames = r.frames[:len(r.frames)-1]
	for name, outer := range own.hidden {
		inner := r.peek(name)
		if !outer.always {
			outer.Variable = r.merge(inner, outer.Variable)
		}
		*r.variable(name, 0) = outer.Variable
		if inner.assigned {
			r.assignScoped(name, inner.Offset)
		}
	}
}

// hide puts a local variable with no value in front of the one of that name.
func (r *reader) hide(name string) {
	own := r.frames[len(r.frames)-1]
	outer, again := own.hidden[name]
	switch {
	case outer.always:
	case again:
		// It is local already on some paths, and keeps its value there.
		own.hidden[name] = hiddenVariable{Variable: r.merge(outer.Variable, r.peek(name))}
		r.perhaps(func() { r.clear(r.variable(name, 0)) })
	default:
		own.hidden[name] = hiddenVariable{r.peek(name), r.unsure == own.unsure}
		r.clear(r.variable(name, 0))
	}
}

// hiddenBy counts the calls that have a local variable of this name.
func (r *reader) hiddenBy(name string) (count int) {
	for _, each := range r.frames {
		if _, ok := each.hidden[name]; ok {
			count++
		}
	}
	return count
}

// isLocal reports whether a variable is sure to be the current function's own.
func (r *reader) isLocal(name string) bool {
	return len(r.frames) > 0 && r.frames[len(r.frames)-1].hidden[name].always
}

// argument looks up $1 and the like.
func (r *reader) argument(name string) (value Value, absent bool) {
	number, err := strconv.Atoi(name)
	if len(r.frames) == 0 || err != nil || number == 0 {
		return doubtful("is computed"), false
	}
	switch arguments := r.frames[len(r.frames)-1].arguments; {
	case arguments == nil:
		return doubtful("is computed"), false
	case number < len(arguments):
		return arguments[number], false
	}
	return Value{}, true
}

func (r *reader) forgetArguments() {
	if len(r.frames) > 0 {
		r.frames[len(r.frames)-1].arguments = nil
	}
}

// findEarlyCall finds a call above its function's definition. One that wraps a program of its name is no mistake.
func (r *reader) findEarlyCall(name string, call *syntax.CallExpr) {
	later, ok := r.outline.functions[name]
	if ok && later.Pos().After(call.Pos()) && !r.mentions(later, name) && !r.handled {
		r.remark(EarlyCall, "", call)
	}
}

// findUncalled notes the variables that are set only in a function whose name stands in no command.
func (r *reader) findUncalled() {
	if r.Opaque >= 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.outline.functions)) {
		if len(r.outline.words[name]) > 0 {
			continue
		}
		syntax.Walk(r.outline.functions[name].Body, func(node syntax.Node) bool {
			if assignment, ok := node.(*syntax.Assign); ok && assignment.Name != nil && !assignment.Naked {
				r.remark(Uncalled, assignment.Name.Value, assignment)
			}
			_, nested := node.(*syntax.FuncDecl)
			return !nested
		})
	}
}
