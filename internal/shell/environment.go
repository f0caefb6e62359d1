package shell

import (
	"maps"
	"regexp"
	"slices"
)

// Reach says whether a variable gets to the installer, which is a child process.
type Reach int

// The ways in which a variable stands when the script ends.
const (
	NotExported Reach = iota
	Exported
	MaybeExported
	// Unset means that the script assigns it and then unsets it.
	Unset
	// Scoped means that the script assigns it only for one command or in a subshell.
	Scoped
)

// Variable is one that a script sets.
type Variable struct {
	Name  string
	Value Value
	Reach Reach
	// Offset is where the script last sets it.
	Offset int
	// Used means that the script itself reads it.
	Used bool
	// FromSource means that on every path through the script it is set from something that only a run can know.
	FromSource bool

	// assigned and setAt say whether and when, in statements run, it was last given a value.
	assigned bool
	setAt    int
	// volatile marks a variable that a function sets, and odd one with an attribute that changes what is assigned to it.
	volatile, odd bool
	// unread means that nothing has used the value since it was assigned.
	unread bool
}

// RemarkKind is a sort of text that bash reads otherwise than its writer is likely to.
type RemarkKind int

// The remarks.
const (
	// LostQuotes is a pair of quotes within a value's own quotes, as in "a: "true"".
	LostQuotes RemarkKind = iota
	// LostIndent is a read without IFS= of a text whose first line is indented.
	LostIndent
	// FailingRead is a read -d '' whose failure at the end of its input is not caught.
	FailingRead
	// Overwritten is an assignment whose value is always replaced before anything uses it.
	Overwritten
)

// Remark is a place where a variable is set in such a way.
type Remark struct {
	Kind     RemarkKind
	Variable string
	Offset   int
	// Later is the offset of the assignment that replaces an Overwritten one.
	Later int
}

// Environment is what a script leaves behind.
type Environment struct {
	variables map[string]*Variable
	Remarks   []Remark
	// Opaque is the offset of the last command that may set any variable at all, such as eval or source, or -1.
	Opaque int
}

// Lookup returns a variable, if the script sets or exports it by name.
func (e Environment) Lookup(name string) (Variable, bool) {
	if variable, ok := e.variables[name]; ok {
		return *variable, true
	}
	return Variable{}, false
}

// Names lists those variables in order.
func (e Environment) Names() []string { return slices.Sorted(maps.Keys(e.variables)) }

// Read works out what the script exports, without running it. Whatever it cannot be sure of has a Doubt.
// Only the variables in watched have FromSource followed through branches.
func (s *Script) Read(watched ...string) Environment {
	r := &reader{
		script: s, watched: watched, functions: map[string]bool{}, used: map[string]bool{},
		Environment: Environment{variables: map[string]*Variable{}, Opaque: -1},
	}
	r.statements(s.File.Stmts)
	for name, variable := range r.variables {
		if !variable.assigned && (variable.Reach == NotExported || variable.Reach == Unset) {
			delete(r.variables, name)
			continue
		}
		if r.opaqueAt > variable.setAt && variable.Reach != Exported {
			variable.Reach = MaybeExported
		}
		if variable.Reach != Unset && variable.Reach != Scoped {
			variable.Value = r.current(name)
		}
		variable.Used = r.used[name]
	}
	return r.Environment
}

// bashOwn matches the variables whose values bash itself changes.
var bashOwn = regexp.MustCompile(`^(_|BASH.*|COMP_.*|DIRSTACK|EPOCH.*|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|MAPFILE|(OLD)?PWD|OPT(ARG|IND)|PIPESTATUS|PPID|S?RANDOM|REPLY|SECONDS|SHELLOPTS|SHLVL)$`)

// current returns what a variable holds at this point of the script.
func (r *reader) current(name string) Value {
	variable, ok := r.variables[name]
	switch {
	case !ok || !variable.assigned || variable.Reach == Scoped || bashOwn.MatchString(name):
		return doubtful("comes from the terminal")
	case variable.Value.TooLarge:
		return variable.Value
	case r.bewildered:
		return doubtful("follows a change to how bash itself behaves")
	case r.opaqueAt > variable.setAt:
		return doubtful("may be changed by a later eval, source or computed command")
	case variable.volatile && r.calledAt > variable.setAt:
		return doubtful("may be changed by a function")
	}
	return variable.Value
}

func (r *reader) use(name string) {
	r.used[name] = true
	if variable, ok := r.variables[name]; ok {
		variable.unread = false
	}
}

func (r *reader) variable(name string, offset int) *Variable {
	variable, ok := r.variables[name]
	if !ok {
		variable = &Variable{Name: name, Offset: offset}
		r.variables[name] = variable
	}
	return variable
}

func (r *reader) assign(name string, value Value, offset int) {
	variable := r.variable(name, offset)
	if variable.unread && r.branches == 0 && r.opaqueAt < variable.setAt && r.calledAt < variable.setAt &&
		(!value.Known() || value.String() != variable.Value.String()) {
		r.Remarks = append(r.Remarks, Remark{Kind: Overwritten, Variable: name, Offset: variable.Offset, Later: offset})
	}
	variable.unread = r.functionDepth == 0 && (!value.Known() || value.size > 0)
	if variable.Reach == Unset || variable.Reach == Scoped {
		variable.Reach = NotExported
	}
	variable.FromSource = !value.Known() && !value.mayBeEmpty && (r.branches == 0 || slices.Contains(r.watched, name))
	switch {
	case value.TooLarge:
	case r.functionDepth > 0:
		value, variable.volatile = doubtful("is set in a function"), true
	case r.branches > 0:
		value = doubtful("is set in a branch or a loop")
	case variable.odd:
		value = doubtful("is read-only, an array, or declared with an attribute")
	}
	variable.Value, variable.Offset, variable.assigned, variable.setAt = value, offset, true, r.clock
	if r.allExport == Exported {
		r.setReach(variable, Exported)
	} else if (r.allExport == MaybeExported || r.opaqueAt > 0) && variable.Reach != Exported {
		variable.Reach = MaybeExported
	}
}

func (r *reader) setReach(variable *Variable, reach Reach) {
	variable.volatile = variable.volatile || r.functionDepth > 0 && reach != Exported
	if r.branches > 0 && variable.Reach != reach {
		reach = MaybeExported
	}
	variable.Reach = reach
}

// assignScoped notes an assignment that ends with its command or subshell, unless a lasting one says more.
func (r *reader) assignScoped(name string, offset int) {
	if variable := r.variable(name, offset); !variable.assigned && variable.Reach == NotExported {
		variable.assigned, variable.Reach, variable.Offset, variable.setAt = true, Scoped, offset, r.clock
	}
}
