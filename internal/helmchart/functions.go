package helmchart

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v2"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/memo"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// steadyFunctions replace those of Helm's that are random or slow. Each result still depends on its
// arguments, so that a value which feeds only these is seen to be read.
var steadyFunctions = func() template.FuncMap {
	functions := template.FuncMap{
		"now":     func() time.Time { return time.Unix(0, 0) },
		"uuidv4":  func() string { return "00000000-0000-4000-8000-000000000000" },
		"randInt": func(low, _ int) int { return low },
		"shuffle": func(text string) string { return text },
		"keys": func(trees ...map[string]any) (keys []string) {
			for _, tree := range trees {
				keys = append(keys, slices.Sorted(maps.Keys(tree))...)
			}
			return keys
		},
	}
	for _, name := range []string{"genPrivateKey", "bcrypt", "htpasswd", "encryptAES", "derivePassword"} {
		functions[name] = digest
	}
	for _, name := range []string{"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey"} {
		functions[name] = func(arguments ...any) struct{ Cert, Key string } {
			return struct{ Cert, Key string }{digest(arguments...), digest(arguments...)}
		}
	}
	return functions
}()

var usualFunctions = sprig.TxtFuncMap()

// boundedFunctions are the meter's own, and those of Helm's that make something from a number.
func boundedFunctions(m *meter) template.FuncMap {
	repeat := func(count int, text string) (string, error) {
		return bounded(m, count, count*len(text), func() string { return strings.Repeat(text, max(count, 0)) })
	}
	functions := template.FuncMap{
		"meterStep": m.step, "meterPrinted": m.printed, "meterAssigned": m.assigned, "meterSource": meterSource,
		"until": func(count int) ([]int, error) {
			return bounded(m, count, 0, func() []int { return usualFunctions["until"].(func(int) []int)(count) })
		},
		"untilStep": func(start, stop, step int) ([]int, error) {
			untilStep := usualFunctions["untilStep"].(func(int, int, int) []int)
			return bounded(m, stop-start, 0, func() []int { return untilStep(start, stop, step) })
		},
		"seq": func(limits ...int) (string, error) {
			span := slices.Max(append(limits, 0)) - slices.Min(append(limits, 0))
			return bounded(m, span, 0, func() string { return usualFunctions["seq"].(func(...int) string)(limits...) })
		},
		"repeat":      repeat,
		"randNumeric": func(count int) (string, error) { return repeat(count, "1") },
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randBytes"} {
		functions[name] = func(count int) (string, error) { return repeat(count, "a") }
	}
	for _, name := range []string{"indent", "nindent"} {
		functions[name] = func(spaces int, text string) (string, error) {
			indent := usualFunctions[name].(func(int, string) string)
			return bounded(m, spaces, spaces*strings.Count(text, "\n"), func() string { return indent(spaces, text) })
		}
	}
	return functions
}

func bounded[T any](m *meter, items, bytes int, build func() T) (result T, err error) {
	if err := m.afford(items, bytes); err != nil {
		return result, err
	}
	return build(), nil
}

func functionsForOneRender(m *meter) template.FuncMap {
	functions := boundedFunctions(m)
	maps.Copy(functions, steadyFunctions)
	functions["toYaml"], functions["fromYaml"] = toYAML, fromYAML
	return functions
}

// Charts write the same labels into every object, and the same defaults for every cluster.
var (
	writtenYAML = memo.New[string](1 << 20)
	readYAML    = memo.New[values.Tree](128 << 10)
)

// toYAML writes nothing for what cannot be written, as Helm's does.
func toYAML(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return writtenYAML.Get(string(encoded), inYAML)
}

// fromYAML gives an error as the key Error, as Helm's does. It returns a copy, since a template may change it.
func fromYAML(text string) values.Tree {
	read := func(text string) values.Tree {
		tree := values.Tree{}
		if err := sigsyaml.Unmarshal([]byte(text), &tree); err != nil {
			tree["Error"] = err.Error()
		}
		return tree
	}
	// An alias can make a short text vast.
	if strings.Contains(text, "*") {
		return read(text)
	}
	if tree := readYAML.Get(text, read); tree != nil {
		return values.Clone(tree)
	}
	return nil
}

// inYAML keeps JSON's order of keys. Helm sorts them by a rule that gives keys such as a1b and a10 another order each time.
func inYAML(encoded string) string {
	var ordered yaml.MapSlice
	if yaml.Unmarshal(fmt.Appendf(nil, `{"value":%s}`, encoded), &ordered) != nil {
		return ""
	}
	text, _ := yaml.Marshal(ordered[0].Value)
	return strings.TrimSuffix(string(text), "\n")
}

func digest(arguments ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, arguments...)))
}
