package values

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/memo"
)

// MaxStoredBytes is the limit of one text of stored values.
const MaxStoredBytes = 64 << 10

// AppendMark ends a key of stored values whose list is added to the one below it.
const AppendMark = "+"

// Stored is one text of values that the console keeps, as it was written. A component's are listed lowest first.
type Stored struct {
	Origin Origin `json:"origin"`
	// Priority is that of a value set.
	Priority int    `json:"priority,omitempty"`
	Text     string `json:"text"`
}

// Piece is a part of a string in stored values.
type Piece struct {
	// Form is a placeholder or a reference as it was written, such as ${region}. It is empty for plain text.
	Form string
	Text string
}

// Name returns what stands between a form's braces, or "" if they are not closed.
func (p Piece) Name() string {
	if name, closed := strings.CutSuffix(p.Form, "}"); closed {
		return strings.TrimPrefix(name, "${")
	}
	return ""
}

var storedForm = regexp.MustCompile(`\$\$\{|\$\{[^${}\s]*\}?`)

// Split cuts a string of stored values into plain text and forms.
// A form's text is the form itself, until it is filled.
func Split(text string) (pieces []Piece) {
	done := 0
	for _, match := range storedForm.FindAllStringIndex(text, -1) {
		if match[0] > done {
			pieces = append(pieces, Piece{Text: text[done:match[0]]})
		}
		if form := text[match[0]:match[1]]; form == "$${" {
			pieces = append(pieces, Piece{Text: "${"})
		} else {
			pieces = append(pieces, Piece{Form: form, Text: form})
		}
		done = match[1]
	}
	if done < len(text) {
		pieces = append(pieces, Piece{Text: text[done:]})
	}
	return pieces
}

// Join returns the string that some pieces make.
func Join(pieces []Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String()
}

// Escape returns a tree whose strings mean, as stored values, what they say now.
func Escape(tree Tree) Tree {
	return MapStrings(tree, func(text string) string { return strings.ReplaceAll(text, "${", "$${") }).(Tree)
}

// Reference names text that only a run can read: a variable of its environment, or a key of a Secret.
type Reference struct{ Variable, Secret, Key string }

var referenceName = regexp.MustCompile(`^(?:env:([A-Za-z_]\w*)|secret:([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)/([\w.-]+))$`)

// Reference returns what a piece refers to, if it is a reference.
func (p Piece) Reference() (Reference, bool) {
	match := referenceName.FindStringSubmatch(p.Name())
	if match == nil {
		return Reference{}, false
	}
	return Reference{Variable: match[1], Secret: match[2], Key: match[3]}, true
}

// String returns the reference as it is written.
func (r Reference) String() string {
	if r.Variable != "" {
		return "${env:" + r.Variable + "}"
	}
	return "${secret:" + r.Secret + "/" + r.Key + "}"
}

// HoldsReference reports whether one string holds a reference.
func HoldsReference(text string) bool {
	return strings.Contains(text, "${") && slices.ContainsFunc(Split(text), func(piece Piece) bool {
		_, isReference := piece.Reference()
		return isReference
	})
}

// References lists those in a text of stored values, without repeats.
func References(text string) (references []Reference) {
	for _, piece := range formsIn(text) {
		if reference, ok := piece.Reference(); ok {
			references = append(references, reference)
		}
	}
	return references
}

// HasReferences reports whether a text of stored values needs a runner to fill it.
func HasReferences(text string) bool { return len(References(text)) > 0 }

// FieldsIn lists the fields of the record, labels among them, that a text of stored values has placeholders for.
func FieldsIn(text string) (fields []Field) {
	for _, piece := range formsIn(text) {
		field := Field(piece.Name())
		if field.IsLabel() || slices.Contains(Fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// knownForms spares each cluster of a list the parsing of its sets.
var knownForms = memo.New[[]Piece](4 << 20)

// formsIn returns a list that must not be changed.
func formsIn(text string) []Piece {
	if !strings.Contains(text, "$") && !strings.Contains(text, `\`) && !strings.Contains(text, "!") {
		return nil
	}
	return knownForms.Get(text, parseForms)
}

// parseForms parses the text, since a form in a comment or a key is none, and YAML's escapes may spell one.
func parseForms(text string) (forms []Piece) {
	var tree Tree
	_ = yaml.Unmarshal([]byte(text), &tree) // A text that does not parse is never installed.
	seen := map[string]bool{"": true}
	for _, value := range Strings(tree) {
		for _, piece := range Split(value) {
			if !seen[piece.Form] {
				seen[piece.Form], forms = true, append(forms, piece)
			}
		}
	}
	return forms
}

// Filled says where a run has put the text of a reference. It holds nothing of that text.
type Filled struct {
	Path Path `json:"path"`
	// Start and End are offsets in the string at the path.
	Start int `json:"start"`
	End   int `json:"end"`
}

// Equal reports whether two are the same place.
func (f Filled) Equal(other Filled) bool {
	return slices.Equal(f.Path, other.Path) && f.Start == other.Start && f.End == other.End
}

// Texts returns what to hide, from the values that were filled: the text, or with it the whole string if the text is
// too short to be known by itself. It is nil if the values have no such place.
func (f Filled) Texts(tree Tree) []string {
	const shortestKnown = 4
	value, _ := f.Path.Lookup(tree)
	switch text, _ := value.(string); {
	case f.Start < 0 || f.End <= f.Start || f.End > len(text):
		return nil
	case f.End-f.Start < shortestKnown:
		return []string{text[f.Start:f.End], text}
	default:
		return []string{text[f.Start:f.End]}
	}
}
