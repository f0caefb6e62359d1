package helmchart

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// schema is the values.schema.json of a chart whose values lie at a path.
type schema struct {
	at       values.Path
	compiled *jsonschema.Schema
}

// addSchema leaves out a schema that refers to another document: the server fetches nothing, and the preflight still applies it.
func (c *Chart) addSchema(text []byte, at values.Path) {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if compiler.AddResource(name, document) != nil {
		return
	}
	if compiled, err := compiler.Compile(name); err == nil {
		c.schemas = append(c.schemas, schema{at, compiled})
	}
}

// Violation is one way in which values break a chart's schema. Its path may go into lists.
type Violation struct {
	Path    values.Path
	Message string
	// OfShape means that the fault is in a key or a type.
	OfShape bool
}

var english = message.NewPrinter(language.English)

// Validate holds effective values to the chart's schemas.
func (c *Chart) Validate(effective values.Tree) (violations []Violation) {
	for _, schema := range c.schemas {
		own, found := schema.at.Lookup(effective)
		if !found || own == nil {
			continue
		}
		if failure, ok := errors.AsType[*jsonschema.ValidationError](schema.compiled.Validate(own)); ok {
			violations = appendViolations(violations, schema.at, failure)
		}
	}
	slices.SortFunc(violations, func(a, b Violation) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return violations
}

func appendViolations(violations []Violation, at values.Path, failure *jsonschema.ValidationError) []Violation {
	path := slices.Concat(at, failure.InstanceLocation)
	switch broken := failure.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, key := range broken.Properties {
			violations = append(violations, Violation{path.Child(key), "it has no such key", true})
		}
		return violations
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			violations = appendViolations(violations, at, cause)
		}
		return violations
	}
	_, ofType := failure.ErrorKind.(*kind.Type)
	return append(violations, Violation{path, failure.ErrorKind.LocalizedString(english), ofType})
}
