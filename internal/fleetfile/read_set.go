package fleetfile

import (
	"errors"
	"path"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func (r *reader) set(folder string) (found Set, ok bool) {
	before := len(r.findings)
	var written setFile
	d := r.open(path.Join(folder, SetFile))
	homes := map[string]string{}
	for _, field := range []check.Field{check.NAValues, check.WAValues} {
		homes[string(field)] = TextFiles[field]
	}
	if !d.read(&written, homes) {
		return Set{}, false
	}
	if d.validate("name", valueset.ValidateName(written.Name)) {
		d.claim(Sets, setID(written.Name), "name")
	}
	selector, err := label.ParseSelector(valueOf(written.Selector))
	// A selector that was lost in an edit must not widen a set to the whole fleet.
	if written.Selector == nil {
		err = errors.New(`selector is needed. For every cluster, write selector: "".`)
	}
	d.validate("selector", err)
	found = Set{Name: written.Name, Folder: folder, Content: valueset.Content{
		Selector: selector, Priority: written.Priority,
		NAValues: valueOf(r.text(folder, check.NAValues)), WAValues: valueOf(r.text(folder, check.WAValues)),
	}}
	d.validate("priority", found.Validate())
	return found, len(r.findings) == before && before < maxFindings
}
