// Package label reads the labels of cluster records and the selectors over them, by Kubernetes' rules. It does no I/O.
package label

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// The labels that selectors see on every cluster, and that nobody can set.
const (
	Provider = reservedPrefix + "provider"
	Region   = reservedPrefix + "region"

	reservedPrefix = "console/"
)

// MaxCount is how many labels a cluster may have.
const MaxCount = 64

// Set holds labels by key.
type Set map[string]string

// Keys returns the keys in order.
func (s Set) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// String returns the labels as Parse reads them.
func (s Set) String() string {
	pairs := s.Keys()
	for i, key := range pairs {
		pairs[i] = key + "=" + s[key]
	}
	return strings.Join(pairs, ", ")
}

// Validate refuses too many labels, and names the first that breaks a rule.
func (s Set) Validate() error {
	if len(s) > MaxCount {
		return refusal.Invalid.Errorf("A cluster may have %d labels, and this would have %d.", MaxCount, len(s))
	}
	for _, key := range s.Keys() {
		if found := ownKeyFault(key); found != nil {
			return found.refuse(fmt.Sprintf("The label key %.80q", key), key)
		}
		if found := valueFault(s[key]); found != nil {
			return found.refuse(fmt.Sprintf("The value %.80q of label %s", s[key], key), s[key])
		}
	}
	return nil
}

// fault is a mistake at a byte offset of some text.
type fault struct {
	at      int
	problem string
}

// after returns the fault as it lies in a longer text.
func (f *fault) after(offset int) *fault {
	if f == nil {
		return nil
	}
	return &fault{f.at + offset, f.problem}
}

// SyntaxError is the refusal of a text that has a mistake.
type SyntaxError struct {
	// Text is the whole of what was read, and Offset the byte at which the mistake is. That may be its end.
	Text   string
	Offset int
	cause  error
}

func (e *SyntaxError) Error() string { return e.cause.Error() }

// Unwrap makes the error a refusal of kind Invalid.
func (e *SyntaxError) Unwrap() error { return e.cause }

func (f *fault) refuse(subject, text string) error {
	position := utf8.RuneCountInString(text[:f.at]) + 1
	cause := refusal.Invalid.Errorf("%s has a mistake at position %d: %s.", subject, position, f.problem)
	return &SyntaxError{Text: text, Offset: f.at, cause: cause}
}

// ownKeyFault is keyFault for a label that someone sets.
func ownKeyFault(key string) *fault {
	if strings.HasPrefix(key, reservedPrefix) {
		return &fault{0, "keys that start with " + reservedPrefix + " are the console's own"}
	}
	return keyFault(key)
}

// Kubernetes decides what is valid. The functions below add where and why.

func keyFault(key string) *fault {
	if len(validation.IsQualifiedName(key)) == 0 {
		return nil
	}
	prefix, name, hasPrefix := strings.Cut(key, "/")
	switch {
	case !hasPrefix:
		return nameFault("a key", key)
	case len(validation.IsDNS1123Subdomain(prefix)) > 0:
		at := strings.IndexFunc(prefix, func(char rune) bool { return !inName(char) || char == '_' || unicode.IsUpper(char) })
		return &fault{max(at, 0), "the part of a key before / must be a domain name in lower case, such as example.com"}
	}
	return nameFault("a key", name).after(len(prefix) + 1)
}

func valueFault(value string) *fault {
	if len(validation.IsValidLabelValue(value)) == 0 {
		return nil
	}
	return nameFault("a value", value)
}

// nameFault explains a name that is known to be invalid.
func nameFault(what, name string) *fault {
	const ends = " must start and end with a letter or digit"
	switch at := strings.IndexFunc(name, func(char rune) bool { return !inName(char) }); {
	case name == "":
		return &fault{0, what + " is missing"}
	case at >= 0:
		char, _ := utf8.DecodeRuneInString(name[at:])
		return &fault{at, fmt.Sprintf("%s may hold only letters, digits, -, _ and ., and not %q", what, char)}
	case len(name) > validation.LabelValueMaxLength:
		const most = validation.LabelValueMaxLength
		return &fault{most, fmt.Sprintf("%s may have up to %d characters", what, most)}
	case strings.ContainsAny(name[:1], "-_."):
		return &fault{0, what + ends}
	}
	return &fault{len(name) - 1, what + ends}
}

func inName(char rune) bool {
	return char < utf8.RuneSelf && (unicode.IsLetter(char) || unicode.IsDigit(char)) || strings.ContainsRune("-_.", char)
}
