package refusal

import (
	"slices"
	"strings"
)

// UnlessOneOf refuses a value that is neither empty nor one of the choices, and lists them.
func UnlessOneOf[T ~string](name string, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return Malformed.Errorf("The %s %.40q is not known. Use one of: %s.", name, value, strings.Join(words, ", "))
}
