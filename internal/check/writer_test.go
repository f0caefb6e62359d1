package check_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// writer makes random Pre Runs. Every one ends: its loops are short, and a function calls only earlier ones.
// A, B and C hold data, and S and T the short words that conditions look at.
type writer struct {
	*rand.Rand
	// open lets a text depend on what only a run can know. It then has no failure that is meant, such as an exit 1,
	// since whether that is reached would not be the check's to say.
	open             bool
	depth, functions int
	inFunction       bool
}

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }
func (w writer) name() string                  { return w.pick("A", "B", "C") }

// fill replaces each «kind» in a form with a new text of that kind.
func (w writer) fill(form string) string {
	before, rest, found := strings.Cut(form, "«")
	if !found {
		return form
	}
	kind, after, _ := strings.Cut(rest, "»")
	inner := w
	inner.depth++
	write := map[string]func() string{
		"N": w.name, "word": w.word, "if": inner.condition, "do": inner.statements, "one": inner.statement,
		"=":     func() string { return w.name() + w.pick("=", "=", "+=") + w.word() },
		"S":     func() string { return w.pick("S", "T") },
		"short": func() string { return w.fill(w.pick(shortWords...)) },
		"match": func() string { return w.fill(w.pick(patterns...)) },
	}
	return before + write[kind]() + w.fill(after)
}

var (
	shortWords = []string{
		"demo", "aws", "prod-1", "''", "1", "0", `"$«S»"`, `"$«S»"`, `"${«S»:-x}"`, `"$CLUSTER_NAME"`,
		"$CLOUD_PROVIDER",
		`"$CLUSTER_REGION"`, `"${CLUSTER_REGION%-*}"`, `"${«S»##*o}"`, `"${«S»%%[0-9]}"`, `"${«S»#?}"`, `"${«S»:+set}"`,
	}
	patterns = []string{"demo", "d*", "*-?", `"d*"`, "*[0-9]", "[!d]*", `"$«S»"`, "${«S»}*", "''", "aws", "*'-'*"}
	tests    = []string{
		"true", "false", "[ «short» = «short» ]", "[ «short» != «short» ]", "test -n «short»", "[ -z «short» ]",
		"[ «short» ]",
		"[ ! «short» == «short» ]",
		"[[ «short» == «match» ]]", "[[ «short» != «match» ]]", "[[ ! -n «short» && «short» = «match» || -z «short» ]]",
		"[[ «short» && ( «short» == «match» || ! «short» ) ]]", "[[ «short» =~ ^(demo|prod)-?[0-9]*$ ]]",
	}
	openTests = []string{
		"[ -d . ]", "[ -f missing ]", `[ -n "$«N»" ]`, `[ "$(echo a)" = a ]`, "[ $«S» = demo ]", "[[ $«N» < b ]]",
		"[ «short» = «short» -o «short» = «short» ]", "[ 2 -gt 1 ]", "((1 > 2))",
	}

	plainForms = []string{
		"«=»", "«=»", "«=» «=»", "export «=»", "export «=»", "export «=»", "export «=» C=$A", "declare -x «=»",
		"declare «=»", "typeset +x «=»",
		"export -n «=»", "export «N»", "export A B C", "export A B C", "export -n «N»", "unset «N»", "unset -v «N»",
		"declare -x «N»", "declare «N»",
		"«S»=«short»", "«S»=«short»", "export «N»=«short»", "set -a", "set +a", "set -o allexport",
		"set +o allexport", "set -- a", "«=» true",
		"echo hi", ": # it's a comment", ": ${«N»:=d}", "set +e", "set -e", "set +o pipefail", "command unset «N»",
	}
	nestedForms = []string{
		"( «do» )", "{ «do» }", "if «if»; then «do» fi", "if «if»; then «do» else «do» fi",
		"if «if»; then «do» elif «if»; then «do» else «do» fi", "«if» && { «do» } || true", "«if» || { «do» }",
		"! { «do» } || :",
		"case «short» in «match») «do» ;; «match»|«match») «do» ;; esac",
		"case «short» in «match») «do» ;; *) «do» ;; esac",
		"for «S» in «short» «short»; do «do» done", ": \"$( «do» )\"", "{ «do» } >/dev/null",
	}
	openForms = []string{
		"eval 'A=e'", ". ./library", "«S»=$(echo demo)", "printf -v «N» x", "«N»=$((1 + 2))", "declare -u «N»",
		"«N»=(a b)",
		"for ((i = 0; i < 2; i++)); do «do» done", "for «S» in a b; do «do» «if» && break; «do» done",
		"export \"«N»=q\"",
		"while read -r «S»; do «do» done <<<$'demo\\nx'", "case «short» in «match») «do» ;& «match») «do» ;;& *) " +
			"«do» ;; esac",
		"«=» &", "export «=» $(echo B=z)",
	}
	// meantFailures are written only where it is known whether they are reached.
	meantFailures = []string{
		"«if»", "«if» && «one»", "«if» || exit 1", "«if» && return 3", "«if» || return", "return", "exit", "set -u",
		"unset «S»", `: "${«S»:?}"`, "export «N»=$(false)",
		"«N»=$(exit 1)", "export «N»=$(exit 1)", "false | cat", "( exit 2 )", "«if» && return 0",
	}
	mistakeForms = []string{
		"exit 0", "exec cat", "return 0", "«if» && return 0; :", "local «=»", "readonly «=»", "declare -r «N»",
		"export «N»='a: 'b c'\nd: e'", "export «N»='\n# don't do it, it's bad\n'", "export «N»=\"a: \"b c\"\"",
		"«N»='a: 'b c'\n'",
		"export «N»=a: 1", "export «N»=a b", "export «N» = a", "«N» = a", "«N»= 'a: 1'", "export «N»='a: 'b;c'\n'",
		"export «N»='a: 'b c=d'\n'",
		"export «N»=<<EOT\na: 1\nEOT\n:", "replicas: 3", "- a", "$ export «=»", "export UID=1", "later",
	}
	functionForms = []string{
		"local «=»", "local «N»", "local -x «=»", "local «S»=«short»", "declare -g «=»", `«N»="${1:-none}"`,
		`«S»="${2-}"`, "return 0", "«if» && return 0; :",
	}
)

func (w writer) condition() string {
	switch n := w.IntN(12); {
	case n == 0 && w.depth < 3:
		return w.fill(w.pick("{ «if» && «if»; }", "{ «if» || «if»; }", "{ ! «if»; }", "{ «do» }", "( «do» )"))
	case n == 1 && w.functions > 0:
		return w.call()
	case n < 7 && w.open:
		return w.fill(w.pick(openTests...))
	}
	return w.fill(w.pick(tests...))
}

func (w writer) call() string {
	call := fmt.Sprint("f", w.IntN(w.functions)) + w.pick("", " «short»", " «short» «short»")
	if w.open {
		call = w.pick("", "", "", "«=» ") + call
	}
	return w.fill(call)
}

func (w writer) statements() (text string) {
	for range w.IntN(2) + 1 {
		text += w.statement() + "\n"
	}
	return text
}

func (w writer) statement() string {
	switch n := w.IntN(100); {
	case n < 4:
		return w.fill(w.pick(mistakeForms...))
	case n < 14 && w.open && w.depth < 3:
		return w.fill(w.pick(openForms...))
	case n < 11 && !w.open && w.depth < 3:
		return w.fill(w.pick(meantFailures...))
	// A pipeline's status is known only to a run, so no condition or loop is made of one.
	case n < 16 && w.depth == 0:
		return w.fill("{ «do» } | cat")
	case n < 36 && w.depth < 3:
		return w.fill(w.pick(nestedForms...))
	case n >= 36 && n < 48 && w.functions > 0:
		return w.call()
	case n >= 48 && n < 68 && w.inFunction:
		return w.fill(w.pick(functionForms...))
	case n >= 94:
		read := w.pick("", "IFS= ") + w.pick("read -r -d '' ", "read -d '' ", "read -r ", "read -rd '' ")
		return read + w.name() + " " + w.hereDocument(w.pick(" || true", " || true", " || true", "")) + ":"
	}
	return w.fill(w.pick(plainForms...))
}

func (w writer) text(choices ...string) (text string) {
	for range w.IntN(4) {
		text += w.fill(w.pick(append(choices, "a", "b: 1", "é", " ", "\n", "\t", "#", "*", "~")...))
	}
	return text
}

func (w writer) hereDocument(rest string) string {
	body := w.text("$«N»", "${«N»}", `\$`, `\\`, `\n`, "\\\na", `"`, "'", "\n\t", "\n  ", `\"`, "${CLUSTER_NAME}",
		"${«N»:-d e}")
	return w.pick("<<EOF", "<<'EOF'", "<<-EOF", `<<-"EOF"`, `<<\EOF`) + rest + "\n" + body + "\nEOF\n"
}

func (w writer) word() (word string) {
	for range w.IntN(2) + 1 {
		switch w.IntN(8) {
		case 0, 1:
			word += "'" + w.text("$«N»", `\`, `"`, "\\\n", `'\''`) + "'"
		case 2, 3, 4:
			word += `"` + w.text("${«N»}", `\$`, `\\`, `\"`, `\n`, "\\\n", "'", "${«N»:-d}", "${«N»-$S}", "${«N»+y}",
				"${CLUSTER_NAME}") + `"`
		case 5:
			word += "$'" + w.text(`\n`, `\t`, `\\`, `\'`, `\x41`, `\101`, `\e`, "$«N»") + "'"
		case 6:
			word += w.fill(w.pick("x", `\'`, `\ `, "${«N»}", "${«S»}", "\\\ny", `\\`, "${«N»%a}"))
		default:
			word += `"$(cat ` + w.hereDocument("") + `)"`
		}
	}
	if w.open && w.IntN(8) == 0 {
		word += w.pick("~", "{p,q}", "$(echo z)", `$'\q'`, `$'\0'`, "${A/a/b}", "${#B}", "$HOME", "`echo y`")
	}
	return word
}

func (w writer) preRun() string {
	text := w.fill("S=«short» T=demo\n")
	text = "S= T=\n" + w.pick("unset A B C\n", "export A=a B= C='c: 1'\n") + text
	if w.open && w.IntN(2) == 0 {
		text = ""
	}
	for count := w.IntN(3); w.functions < count; w.functions++ {
		body := w
		body.inFunction, body.depth = true, 1
		text += fmt.Sprintf("f%d() {\n%s%s}\n", w.functions, body.statements(), body.statements())
	}
	for range w.IntN(3) + 1 {
		text += w.statements()
	}
	if strings.Contains(text, "later") {
		text += "later() { :; }\n"
	}
	return text
}

// valuesExport writes Helm values as people do, with little thought for the quotes around them.
func (w writer) valuesExport() string {
	yaml := "\npodAnnotations:\n"
	for i := range w.IntN(3) + 1 {
		if w.IntN(4) == 0 {
			yaml += "  # " + w.pick("keep this", "don't", "it's the pods' own", "don't, it's set", `the "best" one`,
				`a "very good" one`) + "\n"
		}
		scalar := w.pick("a", "a", "a b", "a b c", "a;b", "a|b", "a&b", ">1", "a b=c", "A B", "k-${CLUSTER_NAME}",
			"$CLOUD_PROVIDER x", "a #b", "")
		quote := w.pick("", "", "'", `"`)
		yaml += fmt.Sprintf("  k%d: %s\n", i, quote+scalar+quote)
	}
	form := w.pick("export NA='%s'", `export NA="%s"`, "NA='%s'\nexport NA\n", "export NA=\"$(cat <<EOF%sEOF\n)\"",
		"export NA=<<EOF%sEOF")
	return fmt.Sprintf(spelledOut.Replace(form), yaml) + "\n"
}
