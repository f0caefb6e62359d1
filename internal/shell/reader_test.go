package shell_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

func read(tb testing.TB, text string, watched ...string) shell.Environment {
	tb.Helper()
	script, err := shell.Parse(text)
	require.NoError(tb, err)
	return script.Read(watched...)
}

// resolved are forms that all export V as "a: 1\nb: 2".
var resolved = map[string]string{
	"single quotes":        "export V='a: 1\nb: 2'",
	"double quotes":        "export V=\"a: 1\nb: \\\n2\"",
	"escapes":              `export V=$'a: \x31\nb: \062'`,
	"export first":         "export V\nV='a: 1\nb: 2'",
	"export after":         "V='a: 1\nb: 2'; export V",
	"declare":              "declare -x V='a: 1\nb: 2'",
	"typeset":              "typeset -rx V='a: 1\nb: 2'",
	"set -a":               "set -eua\nV='a: 1\nb: 2'\nset +a",
	"set -o":               "set -o allexport\nV='a: 1\nb: 2'",
	"quoted here-document": "export V=\"$(cat <<'EOF'\na: 1\nb: 2\nEOF\n)\"",
	"here-document":        "N=2\nexport V=$(cat <<EOF\na: 1\nb: ${N}\n\nEOF\n)",
	"tabs stripped":        "export V=$(cat <<-EOF\n\ta: 1\n\t\tb: 2\n\tEOF\n)",
	"read":                 "read -r -d '' V <<'EOF' || true\na: 1\nb: 2\nEOF\nexport V",
	"append":               "export V='a: 1'\nV+=$'\\n'\nexport V+=\"b: 2\"",
	"reassignment":         "export V=\"$(cat file)\"\nV='a: 1\nb: 2'",
	"earlier variables":    "A='a: 1'; B=b\nexport V=\"$A\n${B:-c}: 2\"",
	"braces":               "{ export V='a: 1\nb: 2'; }",
	"after source":         "source ./file\nexport V='a: 1\nb: 2'",
	"beside a function":    "f() { W=1; }\nexport V='a: 1\nb: 2'\nf",
	"before return":        "export V='a: 1\nb: 2'\nreturn\nV=other",
}

func TestResolvesEachForm(t *testing.T) {
	t.Parallel()
	for name, text := range resolved {
		variable, _ := read(t, text).Lookup("V")
		require.Equal(t, shell.Exported, variable.Reach, name)
		require.Empty(t, variable.Value.Doubt, name)
		require.Equal(t, "a: 1\nb: 2", variable.Value.String(), name)
		require.Equal(t, "b", text[variable.Value.Source(len("a: 1\n")):][:1], "%s: where the second line starts", name)
	}
}

func TestKnowsWhatDoesNotReachTheInstaller(t *testing.T) {
	t.Parallel()
	for text, reach := range map[string]shell.Reach{
		"V=1":                        shell.NotExported,
		"V=1\nset -a":                shell.NotExported,
		"export V=1\nexport -n V":    shell.NotExported,
		"export V=1; unset V; V=2":   shell.NotExported,
		"export V=1\nunset V":        shell.Unset,
		"V=1 helm list":              shell.Scoped,
		"(export V=1)":               shell.Scoped,
		"export V=1 | cat":           shell.Scoped,
		"V=1\ntrue && export V":      shell.MaybeExported,
		"source ./settings.sh\nV=1":  shell.MaybeExported,
		"true && set -a\nV=1":        shell.MaybeExported,
		"V=1\neval 'export V'\necho": shell.MaybeExported,
	} {
		variable, found := read(t, text).Lookup("V")
		require.True(t, found, text)
		require.Equal(t, reach, variable.Reach, text)
	}
}

var unknowable = []string{
	"if true; then export V=1; fi", "true && export V=1", "f() { export V=1; }; f", "f() { V=2; }; export V=1; f",
	`export V="$(cat file)"`, `export V="$(<file)"`, "export V=`cat file`", "export V=$HOME", "export V", "export V+=1", `export "V=a"`,
	"export V=1; eval x", "export V=1; . ./file", "export V=1; $cmd", "export V=~root", `export V=$'\cA'`, `export V=$'\u00e9'`,
	"export V={a,b}", "export V=1; ((V++))", "export V=; : ${V:=2}", "export V=1; read V", "export V=1; printf -v V x",
	"export V=1; for V in 2; do :; done", "declare -xu V=a", "declare -n R=V; export V=1; R=2", "cat() { :; }; export V=$(cat <<<1)",
	"true && return; export V=1", "RANDOM=1; export V=$RANDOM", "export V=1; export $(cat .env)",
}

func TestNeverGuesses(t *testing.T) {
	t.Parallel()
	for _, text := range unknowable {
		variable, found := read(t, text).Lookup("V")
		require.True(t, found, text)
		require.False(t, variable.Value.Known(), text)
	}
}

func TestKnowsWhenAValueAlwaysComesFromASource(t *testing.T) {
	t.Parallel()
	for text, always := range map[string]bool{
		`export V="$(cat file)"`: true,
		`export V="$OTHER"`:      true,
		`if a; then export V="$(cat a)"; else export V="$(cat b)"; fi`: true,
		`if a; then export V="$(cat a)"; else export V=''; fi`:         false,
		`if a; then export V="$(cat a)"; fi`:                           false,
		`[ -f a ] && export V="$(cat a)"`:                              false,
		`export V="$(cat a)"; a || V=''`:                               false,
		`export V="$(cat a)"; V=''`:                                    false,
		`export V="${V:-}"`:                                            false,
		`export V=''`:                                                  false,
		`export V`:                                                     false,
	} {
		variable, _ := read(t, text, "V").Lookup("V")
		require.Equal(t, always, variable.FromSource, text)
	}
}

func TestStopsAValueThatGrows(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"export V=x\n" + strings.Repeat("V+=$V\n", 5000),
		"A=x\n" + strings.Repeat("A+=$A\n", 15) + strings.Repeat("B=$A\n", 9000) + "export V=$B",
	} {
		variable, _ := read(t, text).Lookup("V")
		require.True(t, variable.Value.TooLarge)
	}
	variable, _ := read(t, "export V=\n"+strings.Repeat("V+=ab\n", 8000)).Lookup("V")
	require.Len(t, variable.Value.String(), 16000, "many small appends are fine")
}

// scriptWriter makes random scripts out of the forms that the reader follows, and some that it must give up on.
type scriptWriter struct {
	*rand.Rand
	nested bool
}

func (w scriptWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }
func (w scriptWriter) name() string                  { return w.pick("A", "B", "C") }

func (w scriptWriter) text(choices ...string) (text string) {
	for range w.IntN(5) {
		text += strings.ReplaceAll(w.pick(append(choices, "a", "b: 1", "é", " ", "\n", "\t", "#", "*", "~")...), "N", w.name())
	}
	return text
}

func (w scriptWriter) hereDocument(rest string) string {
	body := w.text("$N", "${N}", `\$`, `\\`, `\n`, "\\\na", `"`, "'", "\n\t", "\n  ", `\"`)
	return w.pick("<<EOF", "<<'EOF'", "<<-EOF", `<<-"EOF"`, `<<\EOF`) + rest + "\n" + body + "\nEOF\n"
}

func (w scriptWriter) word() (word string) {
	for range w.IntN(3) + 1 {
		switch w.IntN(7) {
		case 0, 1:
			word += "'" + w.text("$N", `\`, `"`, "\\\n") + "'"
		case 2, 3:
			word += `"` + w.text("${N}", `\$`, `\\`, `\"`, `\n`, "\\\n", "'", "${N:-d}") + `"`
		case 4:
			word += "$'" + w.text(`\n`, `\t`, `\\`, `\'`, `\x41`, `\101`, `\e`, `\q`, `\0`, "$N", "\\\n") + "'"
		case 5:
			word += w.pick("x", `\'`, `\ `, "${A}", "${B}", "\\\ny", "~", "{p,q}", "$(echo z)", `\\`)
		default:
			word += `"$(cat ` + w.hereDocument("") + `)"`
		}
	}
	return word
}

func (w scriptWriter) statement() string {
	assignment := w.name() + w.pick("=", "=", "+=") + w.word()
	switch w.IntN(16) {
	case 0, 1, 2:
		return assignment
	case 3, 4, 5, 6:
		return w.pick("export ", "export ", "declare -x ", "declare ", "declare +x ", "export -n ") + assignment + w.pick("", "", " C=$A")
	case 7, 8:
		return w.pick("export ", "export ", "export -n ", "unset ", "declare -x ", "declare ") + w.name()
	case 9:
		return w.pick("set -a", "set +a", "set -o allexport", "set +o allexport", "set -- a")
	case 10, 11:
		return w.pick("", "IFS= ") + w.pick("read -r -d '' ", "read -d '' ", "read -r ", "read -rd '' ") + w.name() + " " + w.hereDocument(" || true") + ":"
	case 12:
		// A function that called itself would never end.
		inner := scriptWriter{Rand: w.Rand, nested: true}.statement()
		if w.nested {
			return "{ " + inner + "\n}"
		}
		return fmt.Sprintf(w.pick("( %s\n)", "{ %s\n}", "if true; then %s\nfi", "false && { %s\n}", "f() { %s\n}", "f() { %s\n}; f"), inner)
	case 13:
		return assignment + w.pick(" true", " "+w.name()+"=$A")
	case 14:
		if !w.nested {
			return "f"
		}
		fallthrough
	default:
		return w.pick("echo hi", "eval 'A=e'", ": ${B:=d}", "# comment", "export A B C")
	}
}

func TestWhatItClaimsIsWhatBashExports(t *testing.T) {
	t.Parallel()
	writer, dir := scriptWriter{Rand: rand.New(rand.NewPCG(1, 2))}, t.TempDir()
	scripts := make([]string, 600)
	for i := range scripts {
		for range writer.IntN(6) + 1 {
			scripts[i] += writer.statement() + "\n"
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(scripts[i]), 0o600))
	}
	// Each script is sourced in a subshell, which then prints for A, B and C whether it is exported, and its value.
	bash := exec.CommandContext(t.Context(), testtool.Path(t, "bash"), "-c", `for ((i = 0; i < $1; i++)); do (
		. "./$i" >/dev/null 2>&1 </dev/null; set +a
		for name in A B C; do
			declare -p $name >described 2>/dev/null; read -r _ flags _ <described
			[[ $flags == -*x* && ${!name+set} ]] && printf 'exported:%s\0' "${!name}" || printf 'no\0'
		done
	); done`, "bash", fmt.Sprint(len(scripts)))
	bash.Dir, bash.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	output, err := bash.Output()
	require.NoError(t, err)
	answers := strings.Split(string(output), "\x00")
	require.Len(t, answers, 3*len(scripts)+1)

	claims := 0
	for i, text := range scripts {
		script, err := shell.Parse(text)
		if err != nil {
			continue
		}
		environment := script.Read()
		for j, name := range []string{"A", "B", "C"} {
			switch variable, found := environment.Lookup(name); {
			case found && variable.Reach == shell.Exported && variable.Value.Known():
				claims++
				require.Equal(t, answers[3*i+j], "exported:"+variable.Value.String(), "%s in\n%s", name, text)
			case found && variable.Reach != shell.Exported && variable.Reach != shell.MaybeExported, !found && environment.Opaque < 0:
				require.Equal(t, "no", answers[3*i+j], "%s in\n%s", name, text)
			}
		}
	}
	require.Greater(t, claims, 120, "the reader must not pass by giving up")
}

func FuzzRead(f *testing.F) {
	for _, text := range resolved {
		f.Add(text)
	}
	for _, text := range unknowable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = shell.Normalize(text)
		script, err := shell.Parse(text)
		if err != nil {
			return
		}
		environment := script.Read("V")
		for _, name := range environment.Names() {
			variable, _ := environment.Lookup(name)
			require.LessOrEqual(t, len(variable.Value.String()), shell.MaxValueBytes)
			require.LessOrEqual(t, variable.Offset, len(text))
			require.GreaterOrEqual(t, variable.Value.Source(0), 0)
		}
	})
}
