package runner

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// shortestHidden spares numbers and words that would turn up all over an error.
	shortestHidden = 4
	// shortestPart is the least of a longer value that is still known for a part of it, as when a chart has cut it short.
	shortestPart = 8
	longestLine  = 1000

	hiddenInKey = "[hidden]"
)

// schedulingKeys hold labels and taints, which an error may show.
var schedulingKeys = []string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"}

// quotingErrors are the YAML parser's errors that quote a part of a value, each with what to say in its place.
var quotingErrors = map[string]string{
	"invalid map key":  "a key is a map or a list. Put a value that starts with {{ in quotes.",
	"unknown anchor":   "an alias has no anchor. Put a value that starts with * in quotes.",
	"cannot decode !!": "a value does not fit its tag. Put a value that starts with ! in quotes.",
}

var (
	fieldName = regexp.MustCompile(`^[a-z][a-zA-Z]*$`)
	labelKey  = regexp.MustCompile(`^[a-z0-9.-]+\.[a-z]+/[\w.-]+$`)
)

// redactor hides the customer's values in what Helm, the API server and the cluster's events say.
type redactor struct {
	// labels holds what to show for each form in which a value could be quoted, and keys what to show for each key that holds one.
	labels, keys map[string]string
	// inKey holds the labels of those forms that come from a key, and are too long to be a common word.
	inKey map[string]string
	// isPublic reports whether a part of a value is no secret, since the chart has it too. It may be nil.
	isPublic func(part string) bool
}

func newRedactor(isPublic func(string) bool, trees ...values.Tree) redactor {
	r := redactor{labels: map[string]string{}, keys: map[string]string{}, inKey: map[string]string{}, isPublic: isPublic}
	for _, tree := range trees {
		r.collect(nil, tree, false)
	}
	return r
}

func (r redactor) collect(at values.Path, value any, mayShow bool) {
	switch value := value.(type) {
	case values.Tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			r.collect(at.Child(r.collectKey(key, value[key])), value[key], mayShow || slices.Contains(schedulingKeys, key))
		}
	case []any:
		for i, item := range value {
			r.collect(at.Child(strconv.Itoa(i)), item, mayShow)
		}
	case string:
		if !mayShow {
			r.add(value, "[value of "+at.String()+"]")
		}
	case float64:
		r.collect(at, strconv.FormatFloat(value, 'f', -1, 64), mayShow)
		r.collect(at, fmt.Sprint(value), mayShow)
	}
}

// collectKey finds a value that a slip has put into a key, and returns the key as it may be shown. With no space after
// its colon, {value:SECRET} is a key that has no value. So is what follows the comma in {value: a,SECRET}.
func (r redactor) collectKey(key string, value any) string {
	name := strings.IndexAny(key, ":= ") + 1
	if len(key)-name < shortestHidden || name > 0 && value == nil && !r.isKey(key[:name-1]) {
		name = 0
	}
	if name == 0 && (value != nil || r.isKey(key) || len(key) < shortestHidden) {
		return key
	}
	shown := key[:name] + hiddenInKey
	if r.add(key[name:], hiddenInKey); len(key)-name >= shortestPart {
		r.inKey[key[name:]] = hiddenInKey
	}
	for _, form := range append(escapedForms(key), key) {
		r.keys[form] = shown
	}
	return shown
}

// isKey reports whether a text is meant as a key. Only the chart can tell a field from a password in the same style.
func (r redactor) isKey(text string) bool {
	if r.isPublic != nil && r.isPublic(text) || labelKey.MatchString(text) {
		return true
	}
	return fieldName.MatchString(text) && (r.isPublic == nil || len(text) < shortestPart)
}

func (r redactor) add(text, label string) {
	if len(text) < shortestHidden {
		return
	}
	forms := strings.FieldsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) })
	for _, form := range slices.Concat(forms, escapedForms(text), []string{base64.StdEncoding.EncodeToString([]byte(text))}) {
		if form = strings.TrimSpace(form); len(form) >= shortestHidden {
			r.labels[form] = label
		}
	}
}

func escapedForms(text string) []string {
	inJSON, _ := json.Marshal(text) // A string always can be.
	inGo := strconv.Quote(text)
	return []string{string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1]}
}

// shortestFirst lets a longer text win over one that lies inside it.
func shortestFirst(texts map[string]string) []string {
	return slices.SortedFunc(maps.Keys(texts), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

// inKeys hides only the values that are part of a key. That is for the run's own lines, which show paths.
func (r redactor) inKeys(text string) string {
	for _, key := range slices.Backward(shortestFirst(r.keys)) {
		text = strings.ReplaceAll(text, key, r.keys[key])
	}
	return redactor{labels: r.inKey, isPublic: r.isPublic}.replace(text)
}

// covered returns the label of each byte of a text, or "" for one that may be shown.
func (r redactor) covered(text string) []string {
	labels := make([]string, len(text))
	cover := func(start, length int, label string) { copy(labels[start:], slices.Repeat([]string{label}, length)) }
	// Charts also change the letter case.
	parts := map[string][]int{}
	for i := range len(text) - shortestPart + 1 {
		part := strings.ToLower(text[i : i+shortestPart])
		parts[part] = append(parts[part], i)
	}
	forms := shortestFirst(r.labels)
	for _, form := range forms {
		for i := range len(form) - shortestPart + 1 {
			part := form[i : i+shortestPart]
			places := parts[strings.ToLower(part)]
			// With a space at its end, a part is only a shorter word.
			if places == nil || part != strings.TrimSpace(part) || r.isPublic != nil && r.isPublic(part) {
				continue
			}
			for _, place := range places {
				cover(place, shortestPart, r.labels[form])
			}
		}
	}
	for _, form := range forms {
		for i := range len(text) {
			if strings.HasPrefix(text[i:], form) {
				cover(i, len(form), r.labels[form])
			}
		}
	}
	return labels
}

func (r redactor) replace(text string) string {
	if len(r.labels) == 0 {
		return text
	}
	var hidden strings.Builder
	labels := r.covered(text)
	for i, label := range labels {
		if label == "" {
			hidden.WriteByte(text[i])
		} else if i == 0 || labels[i-1] != label {
			hidden.WriteString(label)
		}
	}
	return hidden.String()
}

func (r redactor) text(text string) string {
	lines := strings.Split(r.replace(text), "\n")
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

// redactorFor returns a redactor that leaves readable the names which a step's chart gives its objects.
func (s *step) redactorFor(trees ...values.Tree) redactor {
	names := strings.Join([]string{s.Release.Namespace, s.Release.Name, s.Chart.Name, ""}, "-")
	return newRedactor(func(part string) bool { return strings.Contains(names, part) || s.change.Chart.Mentions(part) }, trees...)
}
