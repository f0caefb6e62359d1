package check

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// TerraformRewrite is a line that the vendor's Terraform provider changes before it runs the command.
// The provider works line by line, and knows nothing of quotes or here-documents.
const TerraformRewrite Code = "terraform-rewrite"

var (
	// leadingAssignment has what the provider takes for a name, its value, and the gap after that.
	leadingAssignment = regexp.MustCompile(`^(export\s+)?([A-Z_][A-Z\d_]*)=("[^"]*"|'[^']*'|[^\s;]+)(\s*;\s*|\s+|$)`)
	unsetThenCommand  = regexp.MustCompile(`^unset(\s+[A-Z_][A-Z\d_]*)+\s*;\s*[^\s#]`)
	awsWithProfile    = regexp.MustCompile(`^([A-Z_][A-Z\d_]*=\S+\s+)*aws\s(.*\s)?--profile[=\s]`)
)

func (c *checker) terraformRewrites(field Field, script *shell.Script, text string) {
	var quoted []bool
	isData := func(offset int) bool {
		if quoted == nil {
			quoted = quotedBytes(script, len(text))
		}
		return offset < len(quoted) && quoted[offset]
	}
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		start := end - len(strings.TrimLeft(line, " \t"))
		severity, effect := rewriteOf(text, start, start+len(strings.TrimSuffix(text[start:end], "\n")), isData)
		if effect != "" {
			c.add(place{field: field, at: shell.PositionAt(text, start)}.finding(severity, TerraformRewrite, "When Terraform runs this command, its provider %s", effect))
		}
		if c.full(TerraformRewrite) {
			return
		}
	}
}

// rewriteOf says what the provider does to the line from start to end. Where that is just what it means to do, it is only worth a note.
func rewriteOf(text string, start, end int, isData func(int) bool) (Severity, string) {
	line := text[start:end]
	if unsetThenCommand.MatchString(line) {
		return Warning, "drops the semicolon after `unset`, so the rest of the line never runs. Put that on a line of its own."
	}
	if awsWithProfile.MatchString(line) {
		if isData(start) {
			return Warning, "takes --profile out of this line, although it is part of a value. Start the line with something else."
		}
		return Info, "takes --profile out of this line, so that its own aws_profile applies."
	}
	match := leadingAssignment.FindStringSubmatchIndex(line)
	if match == nil {
		return Info, ""
	}
	name, gap, rest := line[match[4]:match[5]], line[match[8]:match[9]], line[match[1]:]
	cutsValue := isData(start + match[8])
	if name != "AWS_PROFILE" && name != "AWS_DEFAULT_PROFILE" {
		if cutsValue && (rest == "" && gap != "" || rest != "" && gap != " " && gap != "; ") {
			return Warning, "changes the first blanks in this value, which may be YAML's indentation. Start the value on the next line, or use `declare -x`."
		}
		return Info, ""
	}
	exportsMore := match[2] >= 0 && !strings.Contains(gap, ";") && rest != "" && rest[0] != '#'
	if exportsMore || cutsValue || isData(start) || len(text) <= maxReparsedBytes && !parses(text[:start]+text[start+match[1]:]) {
		return Warning, "deletes this " + name + " assignment, and that breaks or changes what stands around it. Give it a line of its own, outside any `if` or value."
	}
	return Info, "deletes this " + name + " assignment, so that its own aws_profile applies."
}

// maxReparsedBytes spares a long text from being parsed again for each line. Should a deletion break it, the command says so before it runs anything.
const maxReparsedBytes = 8 << 10

func parses(text string) bool {
	_, err := shell.Parse(text)
	return err == nil
}

// quotedBytes marks the bytes inside quotes, here-documents and substitutions.
func quotedBytes(script *shell.Script, size int) []bool {
	opens := make([]int, size+2)
	mark := func(start, end int) {
		opens[start]++
		opens[max(start, end)]--
	}
	for node := range script.Nodes() {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
			mark(script.Offset(node.Pos())+1, script.Offset(node.End()))
		case *syntax.Redirect:
			if node.Hdoc != nil {
				mark(script.Offset(node.Hdoc.Pos()), script.Offset(node.Hdoc.End()))
			}
		}
	}
	quoted, depth := make([]bool, size), 0
	for i := range quoted {
		depth += opens[i]
		quoted[i] = depth > 0
	}
	return quoted
}
