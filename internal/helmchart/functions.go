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
)

// maxGenerated bounds what a chart may make from a number in the values, as with "until .Values.replicas".
const maxGenerated = 10_000

var errTooMany = fmt.Errorf("the chart would make more than %d of something from a number in the values", maxGenerated)

// steadyFunctions replace those of Helm's that are random, slow or unbounded. Each result still depends on its
// arguments, so that a value which feeds only these is seen to be read.
var steadyFunctions = func() template.FuncMap {
	usual := sprig.TxtFuncMap()
	untilStep := usual["untilStep"].(func(int, int, int) []int)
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
		"until": func(count int) ([]int, error) {
			return bounded(count, func() []int { return usual["until"].(func(int) []int)(count) })
		},
		"untilStep": func(start, stop, step int) ([]int, error) {
			return bounded(stop-start, func() []int { return untilStep(start, stop, step) })
		},
		"seq": func(limits ...int) (string, error) {
			return bounded(slices.Max(append(limits, 0))-slices.Min(append(limits, 0)), func() string { return usual["seq"].(func(...int) string)(limits...) })
		},
		"repeat": repeated,
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randBytes"} {
		functions[name] = func(count int) (string, error) { return repeated(count, "a") }
	}
	functions["randNumeric"] = func(count int) (string, error) { return repeated(count, "1") }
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

// functionsForOneRender adds a toYaml that remembers its results, since charts write the same labels into every object.
func functionsForOneRender() template.FuncMap {
	functions, written := maps.Clone(steadyFunctions), map[string]string{}
	functions["toYaml"] = func(value any) string {
		// As in Helm's own, what cannot be written comes out empty.
		encoded, err := json.Marshal(value)
		if err != nil {
			return ""
		}
		text, known := written[string(encoded)]
		if !known {
			text = inYAML(encoded)
			written[string(encoded)] = text
		}
		return text
	}
	return functions
}

// inYAML keeps JSON's order of keys. Helm sorts them by a rule that gives keys such as a1b and a10 another order each time.
func inYAML(encoded []byte) string {
	var ordered yaml.MapSlice
	if yaml.Unmarshal(fmt.Appendf(nil, `{"value":%s}`, encoded), &ordered) != nil {
		return ""
	}
	text, _ := yaml.Marshal(ordered[0].Value)
	return strings.TrimSuffix(string(text), "\n")
}

func bounded[T any](count int, build func() T) (result T, err error) {
	if count > maxGenerated || count < -maxGenerated {
		return result, errTooMany
	}
	return build(), nil
}

func repeated(count int, text string) (string, error) {
	return bounded(count, func() string { return strings.Repeat(text, max(count, 0)) })
}

func digest(arguments ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, arguments...)))
}
