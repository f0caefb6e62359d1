package manifest

import (
	"cmp"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Duplicate is a key that several entries of a list share. Server-side apply refuses the object.
type Duplicate struct {
	// List is the path of the list within the object.
	List values.Path
	// Field is the one that tells entries apart, such as name, and Key is what the copies have there.
	Field, Key string
	Copies     []values.Tree
}

// checkKeys looks at a list whose entries Kubernetes tells apart by a field.
func (f *findings) checkKeys(at values.Path, list []any, field string) {
	var order []string
	copies := map[string][]values.Tree{}
	for _, item := range list {
		entry, _ := item.(values.Tree)
		if entry[field] == nil {
			continue
		}
		// Ports and spread constraints have a second key, which their Go types do not declare.
		protocol, _ := entry["protocol"].(string)
		key := fmt.Sprintln(entry[field], cmp.Or(protocol, "TCP"), entry["whenUnsatisfiable"])
		if copies[key] = append(copies[key], entry); len(copies[key]) == 2 {
			order = append(order, key)
		}
	}
	for _, key := range order[:min(len(order), maxProblems-len(f.duplicates))] {
		f.duplicates = append(f.duplicates, Duplicate{List: at, Field: field, Key: fmt.Sprint(copies[key][0][field]), Copies: copies[key]})
	}
}
