package runner

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// shortestHidden spares numbers and words that would turn up all over an error.
	shortestHidden = 4
	longestLine    = 1000
)

// schedulingKeys hold labels and taints, which an error may show.
var schedulingKeys = []string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"}

// quotingErrors are the YAML parser's errors that quote a part of a value, each with what to say in its place.
var quotingErrors = map[string]string{
	"invalid map key":  "a key is a map or a list. Put a value that starts with {{ in quotes.",
	"unknown anchor":   "an alias has no anchor. Put a value that starts with * in quotes.",
	"cannot decode !!": "a value does not fit its tag. Put a value that starts with ! in quotes.",
}

// redactor puts the path of each of the customer's values in its place, since Helm and Kubernetes quote them in errors.
type redactor struct{ replacer *strings.Replacer }

func newRedactor(customer values.Tree) redactor {
	paths := map[string]string{}
	collectValues(nil, customer, paths)
	// The longest comes first, so that one value inside another does not leave the rest of that showing.
	forms := slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, "[value of "+paths[form]+"]")
	}
	return redactor{strings.NewReplacer(pairs...)}
}

// collectValues adds each form in which an error could quote a value, with the value's path.
func collectValues(at values.Path, value any, paths map[string]string) {
	var text string
	switch value := value.(type) {
	case values.Tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(schedulingKeys, key) {
				collectValues(at.Child(key), value[key], paths)
			}
		}
	case []any:
		for i, item := range value {
			collectValues(at.Child(strconv.Itoa(i)), item, paths)
		}
	case string:
		text = value
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
		collectValues(at, fmt.Sprint(value), paths)
	}
	if len(text) < shortestHidden {
		return
	}
	inJSON, _ := json.Marshal(text) // A string always can be.
	inGo := strconv.Quote(text)
	forms := strings.FieldsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) })
	forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text)), string(inJSON[1:len(inJSON)-1]), inGo[1:len(inGo)-1])
	for _, form := range forms {
		if form = strings.TrimSpace(form); len(form) >= shortestHidden {
			paths[form] = at.String()
		}
	}
}

func (r redactor) text(text string) string {
	lines := strings.Split(r.replacer.Replace(text), "\n")
	for i, line := range lines {
		for cause, instead := range quotingErrors {
			if before, _, found := strings.Cut(line, cause); found {
				line = before + instead
			}
		}
		lines[i] = strings.ToValidUTF8(line[:min(len(line), longestLine)], "")
	}
	return strings.Join(lines, "\n")
}

// error returns the redacted text of an error, or "" for nil.
func (r redactor) error(err error) string {
	if err == nil {
		return ""
	}
	return r.text(err.Error())
}
