package autofix

import (
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// MergeStored returns normalized stored values with some YAML merged in, as MergeYAML does it. Its error is a sentence
// that says why that cannot be done.
func MergeStored(text, over string) (string, error) {
	merged, err := MergeYAML(text, over)
	if err != nil {
		return "", fmt.Errorf("The stored text %w.", err) // Pages show it as it is.
	}
	return merged, nil
}

// AsAdditions returns values to merge into a stored text, so that each of their lists adds entries and drops none.
// Its key gets the mark that adds to the list below, unless the text already replaces that list.
func AsAdditions(text string, added values.Tree) values.Tree {
	own, _ := parse(text) // One that cannot be read has no lists.
	over := values.Tree{}
	for path, value := range values.Leaves(added) {
		_, isList := value.([]any)
		if _, replaced := path.Lookup(own.tree); isList && !replaced {
			path = otherForm(path)
		}
		path.Set(over, value)
	}
	return over
}
