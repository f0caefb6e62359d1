package check

import (
	"regexp"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// The findings about shell that cannot do what it says.
const (
	StrayWords  Code = "stray-words"
	NotShell    Code = "not-shell"
	StopsRun    Code = "stops-run"
	Overwritten Code = "overwritten"
	IndentLost  Code = "indent-lost"
)

// failures words the commands that are sure to fail, in either text.
var failures = map[shell.RemarkKind]string{
	shell.Fails: "This fails on every run for this cluster, and a failure stops %s. Correct it, or add " +
		"`|| true` if it may fail.",
	shell.FailingRead: "`read -d ''` fails at the end of its input, and a failure stops %s. Add `|| true` " +
		"to this line.",
	shell.FailingReturn: "This `return` passes on the failure before it, and a failure of %s stops the command. " +
		"To go on, write `return 0`.",
}

// falseAssignments words what sets no variable for the installer, though it seems to.
var falseAssignments = map[shell.RemarkKind]string{
	shell.Uncalled: "%s is set in a function that is never called, so the installer never sees this value. " +
		"Call the function.",
	shell.Argument: "%s is only an argument of a command here, so the installer never sees it. " +
		"Write `export %[1]s=` on a line of its own.",
	shell.Expanded: "With its dollar sign, this stands for the value of %s and not for its name. Remove the sign.",
	shell.Array:    "Brackets make %s an array, which bash does not export. Put the value in quotes.",
}

// stops words the other places at which Pre Run ends before it should.
var stops = map[shell.RemarkKind]string{
	shell.Exits: "This ends the shell that the installer runs in, so the command stops here and installs nothing. " +
		"Remove it. To end Pre Run early and go on, write `return 0`.",
	shell.Returns: "This `return` ends Pre Run on every run, so the lines below it never run. Remove " +
		"it, or them.",
	shell.LocalOutside: "`local` fails outside a function, and a failure stops Pre Run. Remove the word, or " +
		"write `export`.",
	shell.EarlyCall: "This function is defined only further down, so bash does not find it and Pre Run stops. " +
		"Move its definition up.",
}

// remark words what matters only in Pre Run. failures and strayText word what matters in Post Run too.
func (c *checker) remark(remark shell.Remark) {
	name := remark.Variable
	isValues, isInput := slices.Contains(valuesVariables, name), slices.Contains(installerInputs, name)
	warn := func(code Code, format string, args ...any) {
		if !c.full(code) {
			c.add(c.at(remark.Offset).finding(Warning, code, format, args...))
		}
	}
	switch kind := remark.Kind; {
	case stops[kind] != "":
		warn(StopsRun, "%s", stops[kind])
	case kind == shell.ReadOnly:
		warn(StopsRun, "%.80s is read-only by now, so bash refuses to change it. Use another name, or do not make "+
			"it read-only.", name)
	case kind == shell.Missing:
		warn(StopsRun, "%.80s is required here and has no value, so Pre Run stops. Set it first, or give it a "+
			"default with `:-`.", name)
	case kind == shell.Braces:
		warn(StrayWords, "Bash makes several words of these braces, and each assigns %.80s again. "+
			"Put the value in quotes.", name)
	case kind == shell.LostIndent && isValues:
		warn(IndentLost, "`read` strips the indentation of the first line of %s and not of the others. Write "+
			"`IFS= read`.", name)
	case falseAssignments[kind] != "" && (isValues || isInput && kind != shell.Argument):
		// A program may well be given one of the other inputs, whose names are common.
		warn(NotExported, falseAssignments[kind], name)
	case kind == shell.Overwritten && isInput && !c.full(Overwritten):
		fix := "Remove one of the two."
		if isValues {
			fix = "Merge the two into one export."
		}
		warn(Overwritten, "Line %d sets %s again, so this value is lost. %s", c.at(remark.Later).at.Line, name, fix)
	}
}

func (c *checker) failures(field Field, text string, remarks []shell.Remark) {
	for _, remark := range remarks {
		if format := failures[remark.Kind]; format != "" && !c.full(StopsRun) {
			at := place{field: field, at: shell.PositionAt(text, remark.Offset)}
			c.add(at.finding(Warning, StopsRun, format, field.title()))
		}
	}
}

// fence matches a text that starts as a block of code does in Markdown.
var fence = regexp.MustCompile("\\A\\s*(```)")

// codeFence reports such a start, and whether there is one.
func (c *checker) codeFence(field Field, text string) bool {
	match := fence.FindStringSubmatchIndex(text)
	if match != nil {
		c.add(place{field: field, at: shell.PositionAt(text, match[2])}.finding(Warning, NotShell,
			"These backticks are Markdown's. Bash runs what is between them in a subshell, where no export lasts. "+
				"Remove the first line and the last."))
	}
	return match != nil
}

// strayText reports data that bash takes for its own words. What follows a broken quote is not reported as commands,
// and nothing is after a curly one, since those are the causes.
func (c *checker) strayText(field Field, text string, remarks []shell.Remark) {
	isCurly := func(found Finding) bool { return found.Code == CurlyQuote && found.Field == field }
	if slices.ContainsFunc(c.findings, isCurly) {
		return
	}
	explained := false
	for _, remark := range remarks {
		at := func() place { return place{field: field, at: shell.PositionAt(text, remark.Offset)} }
		switch kind := remark.Kind; {
		case (kind == shell.InnerQuote || kind == shell.StrayWord) && (remark.Fatal || !c.full(StrayWords)):
			c.add(strayWords(at(), remark, text))
		case kind == shell.Redirected && !c.full(NotExported):
			c.add(at().finding(Warning, NotExported, "This redirects the command's input or output, and puts nothing "+
				"in %.80s, so its value is empty or lacks this text. Write the text between single quotes, "+
				"or pass the "+
				`file or the here-document through cat, as in %.80[1]s="$(cat values.yaml)".`, remark.Variable))
		case kind == shell.YAMLLine && !explained:
			c.add(c.valuesFile(at()))
		case kind == shell.NotACommand && !explained:
			c.add(at().finding(Warning, NotShell, "Bash takes this for the name of a command, and stops when it "+
				"finds none. "+
				"Remove a prompt's sign or spaces around `=`, or end the line above with a backslash if this "+
				"continues it."))
		case kind == shell.NotExport && !explained:
			c.add(at().finding(Warning, NotShell, "Bash has no such command, and stops here. Write `export NAME='value'`."))
		case kind == shell.TightBracket && !explained:
			c.add(at().finding(Warning, NotShell, "Bash takes this for the name of a command, and finds none. "+
				"For a test, put a space after `[` and before `]`."))
		default:
			continue
		}
		explained = true
	}
}

func strayWords(at place, remark shell.Remark, text string) Finding {
	severity, effect := Warning, "what follows is taken for other variables or commands"
	if remark.Fatal {
		severity, effect = Error, "bash refuses what follows as the name of a variable on every run"
	}
	switch {
	case remark.Kind == shell.StrayWord:
		return at.finding(severity, StrayWords, "The space before this word ends the assignment, and %s. "+
			"Write NAME='value', with the whole value in quotes and no spaces around `=`.", effect)
	case text[remark.Offset] == '"':
		return at.finding(severity, StrayWords, "This quote ends the value of %.80s, and %s. "+
			`Within double quotes, write it as \" or use single quotes.`, remark.Variable, effect)
	}
	return at.finding(severity, StrayWords, "This quote or apostrophe ends the value of %.80s, and %s. "+
		`Within single quotes, write it as '\'' or use double quotes.`, remark.Variable, effect)
}

// isCutShort reports whether stray words have ended a variable's value.
func (c *checker) isCutShort(name string) bool {
	return slices.ContainsFunc(c.environment.Remarks, func(remark shell.Remark) bool {
		return remark.Variable == name && (remark.Kind == shell.InnerQuote || remark.Kind == shell.StrayWord)
	})
}

// firstKey finds the first line that is not a comment, if it is a YAML key.
var firstKey = regexp.MustCompile(`\A(?:[ \t]*(?:#.*|---)?\n)*[ \t]*([\w.-]+:)(?:\s|\z)`)

// unparsedValuesFile names the likely cause of a syntax error in a text that starts as YAML does.
func (c *checker) unparsedValuesFile(unparsed Finding, text string) {
	if unparsed.Code != ShellSyntax {
		return
	}
	if match := firstKey.FindStringSubmatchIndex(text); match != nil {
		c.add(c.valuesFile(place{field: unparsed.Field, at: shell.PositionAt(text, match[2])}))
	}
}

func (c *checker) valuesFile(at place) Finding {
	name, other := component.WA.Spec().ValuesVariable, ""
	if c.provider().HasNA() {
		name, other = component.NA.Spec().ValuesVariable, " The Workload Autoscaler's go in "+name+"."
	}
	return at.finding(Warning, NotShell, "This looks like a values file, but %s is bash, which would run it as a "+
		"command and stop. Helm values belong in the stored values, or in a variable of Pre Run: "+
		"write export %s='...' with the YAML between "+
		`the quotes, or export %[2]s="$(cat values.yaml)".%s`, at.field.title(), name, other)
}
