package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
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
	// Scoped means that the script assigns it only for one command, in a subshell or as a function's own.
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
	// ReadOnly means that it is so on some path.
	ReadOnly bool

	// assigned means that the script has given it a value.
	assigned bool
	// These are the reader's clock when it last changed, and when it was last marked for export.
	setAt, exportedAt int
	// given marks a variable that still has the value that the script started with, and absent one that has none.
	given, absent bool
	// hasAttribute marks an array, or one with an attribute that changes what is assigned to it.
	hasAttribute bool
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

// Read works out what the script exports when it is sourced under set -eE -o pipefail, without running it.
// given holds the variables that are set before it starts. Whatever it cannot be sure of has a Doubt.
// Past a place that stops the run, it reads on as if that were corrected.
func (s *Script) Read(given map[string]string) Environment {
	r := &reader{
		Environment: Environment{variables: map[string]*Variable{}, Opaque: -1},
		flow:        flow{succeeded: yes, errExit: yes, pipeFail: yes},
		script:      s,
		outline:     s.outline(),
		functions:   map[string]*syntax.Stmt{},
		clock:       1,
		usedAt:      map[string]int{},
	}
	for name, text := range given {
		r.variables[name] = &Variable{Name: name, Value: fromOutside(text, 0), given: true, setAt: r.clock}
	}
	r.findStrayText()
	r.statements(s.File.Stmts)
	r.findUncalled()
	for name, variable := range r.variables {
		if !r.finish(variable) {
			delete(r.variables, name)
		}
	}
	return r.Environment
}

// finish gives a variable its last value and reach, and reports whether the script has set it.
func (r *reader) finish(variable *Variable) bool {
	if variable.absent && variable.Reach == Exported {
		variable.Reach = Unset
	}
	untouched := variable.given || !variable.assigned && (variable.Reach == NotExported || variable.Reach == Unset)
	if untouched && !variable.ReadOnly {
		return false
	}
	if (r.gaveUp || r.opaqueAt > variable.setAt) && variable.Reach != Exported {
		variable.Reach = MaybeExported
	}
	if variable.Reach != Unset && variable.Reach != Scoped {
		variable.Value = r.current(variable.Name)
	}
	variable.Used = r.outline.expanded[variable.Name]
	return true
}
