package web

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// specification is as much of OpenAPI as the reference shows.
type specification struct {
	Info struct{ Description string }
	Tags []struct{ Name, Description string }
	// Paths is read into Operations.
	Paths      map[string]pathItem
	Components struct {
		Parameters               map[string]parameter
		Schemas                  map[string]*schema
		Responses, RequestBodies map[string]body
	}
	Operations map[string][]operation `json:"-"`
}

type pathItem struct {
	Parameters                    []parameter
	Get, Post, Put, Patch, Delete *operation
}

type operation struct {
	Tags                 []string
	Summary, Description string
	Parameters           []parameter
	RequestBody          body
	Responses            map[string]body

	Method, Path string `json:"-"`
	Reply        body   `json:"-"`
}

type parameter struct {
	Ref                   string `json:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                *schema
}

type body struct {
	Ref         string `json:"$ref"`
	Description string
	Content     map[string]struct{ Schema *schema }
}

type schema struct {
	Ref               string `json:"$ref"`
	Type, Description string
	Enum, Required    []string
	Properties        map[string]*schema
	Items             *schema
	AllOf, AnyOf      []*schema
}

// Name returns the schema that this one refers to, or "".
func (s *schema) Name() string { return refName(s.Ref) }

// Needs reports whether a property is required.
func (s *schema) Needs(property string) bool { return slices.Contains(s.Required, property) }

// Data returns the schema of a body: for a reply, that of the data in its envelope.
func (b body) Data() *schema {
	found := b.Content["application/json"].Schema
	if found != nil && found.Properties["code"] != nil {
		return found.Properties["data"]
	}
	return found
}

// Types lists the body's media types.
func (b body) Types() string { return strings.Join(slices.Sorted(maps.Keys(b.Content)), ", ") }

func refName(ref string) string { return strings.TrimPrefix(path.Base(ref), ".") }

var readSpecification = sync.OnceValues(func() (*specification, error) {
	spec := &specification{Operations: map[string][]operation{}}
	if err := yaml.Unmarshal(api.Specification, spec); err != nil {
		return nil, fmt.Errorf("read the API's specification: %w", err)
	}
	for _, route := range slices.Sorted(maps.Keys(spec.Paths)) {
		item := spec.Paths[route]
		for i, found := range []*operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if found != nil {
				found.Method, found.Path = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}[i], route
				spec.Operations[found.Tags[0]] = append(spec.Operations[found.Tags[0]], spec.resolve(*found, item))
			}
		}
	}
	return spec, nil
})

func (s *specification) resolve(found operation, item pathItem) operation {
	found.Parameters = slices.Concat(item.Parameters, found.Parameters)
	for i, written := range found.Parameters {
		found.Parameters[i] = cmp.Or(s.Components.Parameters[refName(written.Ref)], written)
	}
	if shared, ok := s.Components.RequestBodies[refName(found.RequestBody.Ref)]; ok {
		found.RequestBody = shared
	}
	found.Reply = found.Responses["200"]
	if shared, ok := s.Components.Responses[refName(found.Reply.Ref)]; ok {
		found.Reply = shared
	}
	return found
}

func referencePage(v *visit) error {
	spec, err := readSpecification()
	if err != nil {
		return err
	}
	return v.render("reference", spec)
}

func downloadSpecification(v *visit) error {
	return v.download("openapi.yaml", yamlType, api.Specification, nil)
}
