package shell

import (
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// bashOwn matches the variables whose values bash itself changes.
var bashOwn = regexp.MustCompile(`^(_|BASH.*|COMP_.*|DIRSTACK|EPOCH.*|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|MAPFILE|` +
	`(OLD)?PWD|OPT(ARG|IND)|PIPESTATUS|PPID|S?RANDOM|REPLY|SECONDS|SHELLOPTS|SHLVL)$`)

var bashReadOnly = []string{"BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"}

// current returns what a variable holds at this point of the script.
func (r *reader) current(name string) Value {
	value, _ := r.lookup(name)
	return value
}

// lookup also reports whether the variable is sure to be unset.
func (r *reader) lookup(name string) (value Value, absent bool) {
	variable := r.peek(name)
	switch {
	case variable.Value.TooLarge:
		return variable.Value, false
	case r.gaveUp:
		return doubtful("follows a change to how bash itself behaves"), false
	case r.loops > 0:
		return Value{Doubt: "is set in a loop", mayBeEmpty: true}, false
	case !syntax.ValidName(name):
		return r.argument(name)
	case variable.setAt == 0 || bashOwn.MatchString(name):
		return doubtful("comes from the terminal"), false
	case r.opaqueAt > variable.setAt:
		return doubtful("depends on what an eval, a source or a computed command sets"), false
	}
	return variable.Value, variable.absent
}

// peek returns a copy of a variable. One that the script has not touched is as the terminal left it.
func (r *reader) peek(name string) Variable {
	if variable, ok := r.variables[name]; ok {
		return *variable
	}
	return Variable{Name: name}
}

// variable returns a variable in order to change it. Within a branch that is a copy, so that the branch can be undone.
func (r *reader) variable(name string, offset int) *Variable {
	variable, exists := r.variables[name]
	if _, copied := r.undo[name]; exists && (copied || r.undo == nil) {
		return variable
	}
	if r.undo != nil {
		r.undo[name] = variable
	}
	fresh := &Variable{Name: name, Offset: offset}
	if exists {
		*fresh = *variable
		fresh.Value.pieces = slices.Clip(fresh.Value.pieces)
	}
	r.variables[name] = fresh
	return fresh
}

// writable reports whether a variable can be changed. If not, where bash goes on from is not known.
func (r *reader) writable(name string, at syntax.Node) bool {
	if r.peek(name).ReadOnly || slices.Contains(bashReadOnly, name) {
		r.remark(ReadOnly, name, at)
		r.giveUp(at)
		return false
	}
	return true
}

func (r *reader) assign(name string, value Value, at syntax.Node) {
	if !r.writable(name, at) {
		return
	}
	offset := r.script.Offset(at.Pos())
	variable := r.variable(name, offset)
	if r.loses(variable, value, offset) {
		r.Remarks = append(r.Remarks, Remark{Kind: Overwritten, Variable: name, Offset: variable.Offset, Later: offset})
	}
	variable.FromSource = !value.Known() && !value.mayBeEmpty
	if variable.hasAttribute && !value.TooLarge {
		value = doubtful("is an array, or declared with an attribute")
	}
	r.clock++
	variable.Value, variable.Offset, variable.setAt = value, offset, r.clock
	variable.assigned, variable.given, variable.absent = true, false, false
	switch {
	case r.allExport == yes, variable.Reach == Exported && variable.exportedAt >= r.opaqueAt:
		variable.Reach, variable.exportedAt = Exported, r.clock
	case r.allExport == maybe, r.opaqueAt > 0, variable.Reach == MaybeExported:
		variable.Reach = MaybeExported
	default:
		variable.Reach = NotExported
	}
}

// loses reports whether a new value replaces one that nothing has used, on every path and whatever the script is given.
// A default that a branch replaces is not lost.
func (r *reader) loses(old *Variable, value Value, offset int) bool {
	switch {
	case !old.assigned, old.Offset == offset, old.hasAttribute, old.Value.Known() && old.Value.size == 0:
		return false
	case old.setAt <= max(r.usedAt[old.Name], r.sharedAt, r.opaqueAt, r.branchAt):
		return false
	}
	return !r.outline.has("return", old.Offset, offset) && !r.same(old.Value, value)
}

func (r *reader) assignUnknown(name string, at syntax.Node) {
	r.usedAt[name] = r.clock
	r.assign(name, Value{Doubt: "is computed", mayBeEmpty: true}, at)
}

// assignScoped notes an assignment that ends with its command, subshell or function, unless a lasting one says more.
func (r *reader) assignScoped(name string, offset int) {
	if before := r.peek(name); !before.assigned && before.setAt == 0 && before.Reach == NotExported {
		variable := r.variable(name, offset)
		variable.assigned, variable.Reach, variable.Offset = true, Scoped, offset
	}
}

// clear leaves a variable with no value.
func (r *reader) clear(variable *Variable) {
	r.clock++
	variable.Value, variable.setAt = Value{}, r.clock
	variable.absent, variable.given, variable.FromSource, variable.hasAttribute = true, false, false, false
}

// opaque gives up on every variable that has been set so far.
func (r *reader) opaque(at syntax.Node) {
	r.clock++
	r.Opaque, r.opaqueAt = r.script.Offset(at.Pos()), r.clock
	r.succeeded, r.allExport = maybe, r.allExport.or(maybe)
}

// giveUp gives up on every variable, those that are set later too.
func (r *reader) giveUp(at syntax.Node) {
	r.opaque(at)
	r.gaveUp = true
}
