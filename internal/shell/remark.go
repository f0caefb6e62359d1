package shell

import "mvdan.cc/sh/v3/syntax"

// RemarkKind is a sort of text that bash reads otherwise than its writer is likely to.
type RemarkKind int

// The remarks about a value.
const (
	// LostQuotes is a pair of quotes within a value's own quotes, as in "a: "true"".
	LostQuotes RemarkKind = iota
	// LostIndent is a read without IFS= of a text whose first line is indented.
	LostIndent
	// Overwritten is an assignment whose value is always replaced before anything uses it.
	Overwritten
	// InnerQuote is a quote or an apostrophe that was meant as text, and that ends the value.
	InnerQuote
	// StrayWord is a word among a declaration's arguments that was not meant as a variable.
	StrayWord
	// Redirected is a redirection in the place of a value, as in X=<<EOF.
	Redirected
	// Uncalled is an assignment in a function that nothing calls.
	Uncalled
	// Argument is an assignment that is only a word of a command, as in set X=1 or env X=1.
	Argument
	// Expanded is a dollar sign before the name that is to be exported, as in export $X=1.
	Expanded
	// Braces is a declaration's value that bash expands to several words, as in export X={a,b}.
	Braces
	// Array is an array, which bash cannot export.
	Array
)

// The remarks about where a script ends.
const (
	// YAMLLine is a line of YAML where bash expects a command, and NotACommand any other word that cannot be one.
	YAMLLine RemarkKind = iota + Array + 1
	NotACommand
	// NotExport is a word in the place of export, and TightBracket a [ with no space after it.
	NotExport
	TightBracket
	// EarlyCall is a call of a function that is defined only further down.
	EarlyCall
	// Exits is an exit, an exec or the like, after which the shell does nothing more.
	Exits
	// Returns is a return that skips the rest of the script on every run.
	Returns
	// Fails is a command that is sure to fail, with nothing to catch the failure. The kinds below name a cause.
	Fails
	// FailingRead is a read -d '', which fails at the end of its input.
	FailingRead
	// FailingReturn is a return with no status after a failure, as in `test -f file || return`.
	FailingReturn
	// ReadOnly is a change to a read-only variable.
	ReadOnly
	// Missing is the expansion of a variable that is required and has no value.
	Missing
	// LocalOutside is a local that is not in a function.
	LocalOutside
)

// Remark is a place where the script has such a text.
type Remark struct {
	Kind RemarkKind
	// Variable is empty if the remark is not about one.
	Variable string
	Offset   int
	// Later is the offset of the assignment that replaces an Overwritten one.
	Later int
	// Fatal marks an InnerQuote or a StrayWord that bash refuses on every run, which ends the run.
	Fatal bool
}

func (r *reader) remark(kind RemarkKind, variable string, at syntax.Node) {
	r.Remarks = append(r.Remarks, Remark{Kind: kind, Variable: variable, Offset: r.script.Offset(at.Pos())})
}
