package shell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func read(tb testing.TB, text string) shell.Environment {
	tb.Helper()
	script, err := shell.Parse(text)
	require.NoError(tb, err)
	return script.Read(nil)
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
	"function":             "f() { local n=$1; export V=\"a: $n\nb: 2\"; }\nf 1",
	"unset by a function":  "f() { unset S; }\nS=0\nf\nexport V=\"a: 1$S\nb: 2\"",
	"known branch":         "S=prod-1\ncase $S in dev) V=;; prod-*) V=\"a: ${S#*-}\nb: 2\";; esac\nexport V",
	"other branch stops":   "if a; then export V='a: 1\nb: 2'; else exit 1; fi",
	"loop over words":      "V='a: 1'\nfor key in b; do V+=\"\n$key: 2\"; done\nexport V",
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
		"V=1\na && export V":         shell.MaybeExported,
		"source ./settings.sh\nV=1":  shell.MaybeExported,
		"a && set -a\nV=1":           shell.MaybeExported,
		"V=1\neval 'export V'\necho": shell.MaybeExported,
		"export V=1\n. ./a\nV=2":     shell.MaybeExported,
		". ./a\nexport V\nV=2":       shell.Exported,
		"V=1\n. ./a\nb && unset V":   shell.MaybeExported,
	} {
		variable, found := read(t, text).Lookup("V")
		require.True(t, found, text)
		require.Equal(t, reach, variable.Reach, text)
	}
}

var unknowable = []string{
	"if a; then export V=1; fi", "a && export V=1", "a && f() { V=2; }; export V=1; f", "f() { f; }; export V=1; f",
	"if a; then f() { V=2; }; fi; export V=1; f", "export V=1; while a; do V=2; b && break; V=1; done",
	`export V="$(cat file)"`, `export V="$(<file)"`, "export V=`cat file`", "export V=$HOME", "export V", "export V+=1", `export "V=a"`,
	"export V=1; eval x", "export V=1; . ./file", "export V=1; $cmd", "export V=~root", `export V=$'\cA'`, `export V=$'\u00e9'`,
	"export V={a,b}", "export V=1; ((V++))", "export V=; : ${V:=2}", "export V=1; read V", "export V=1; printf -v V x",
	"export V=1; for V in *; do :; done", "declare -xu V=a", "declare -n R=V; export V=1; R=2", "cat() { :; }; export V=$(cat <<<1)",
	"a && return; export V=1", "RANDOM=1; export V=$RANDOM", "export V=1; export $(cat .env)",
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
		variable, _ := read(t, text).Lookup("V")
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
		environment := script.Read(map[string]string{"N": "given"})
		for _, name := range environment.Names() {
			variable, _ := environment.Lookup(name)
			require.LessOrEqual(t, len(variable.Value.String()), shell.MaxValueBytes)
			require.LessOrEqual(t, variable.Offset, len(text))
			require.GreaterOrEqual(t, variable.Value.Source(0), 0)
		}
	})
}
